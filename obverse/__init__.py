"""Obverse: robust text classifiers from very few counterfactuals."""

import sys
from typing import TYPE_CHECKING, Any

from obverse.aliases import ReleasedPaths
from obverse.errors import ObverseError, ObverseWarning

if TYPE_CHECKING:
    from obverse.model.classifier import Classifier

__all__ = ["Classifier", "ObverseError", "ObverseWarning"]

sys.meta_path.insert(0, ReleasedPaths())


def __getattr__(name: str) -> Any:
    # scikit-learn takes seconds to import, which `obverse --help` must not.
    if name == "Classifier":
        from obverse.model.classifier import Classifier

        return Classifier
    raise AttributeError(f"module 'obverse' has no attribute {name!r}")
