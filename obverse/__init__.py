"""Obverse: robust text classifiers from very few counterfactuals."""

from typing import TYPE_CHECKING, Any

from obverse.errors import ObverseError, ObverseWarning

if TYPE_CHECKING:
    from obverse.model.classifier import Classifier

__all__ = ["Classifier", "ObverseError", "ObverseWarning"]


def __getattr__(name: str) -> Any:
    # scikit-learn takes seconds to import, which `obverse --help` must not.
    if name == "Classifier":
        from obverse.model.classifier import Classifier

        return Classifier
    raise AttributeError(f"module 'obverse' has no attribute {name!r}")
