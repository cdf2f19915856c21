"""Obverse: robust text classifiers from very few counterfactuals."""

from typing import TYPE_CHECKING, Any

from obverse.errors import ObverseError, ObverseWarning
from obverse.version import __version__

if TYPE_CHECKING:
    from obverse.api.classifier import Classifier
    from obverse.api.curing import cure_model
    from obverse.api.functions import (
        audit_model,
        augment_rows,
        compare_models,
        evaluate_model,
        run_tests,
    )
    from obverse.api.scorers import load_scorer


__all__ = [
    "Classifier",
    "ObverseError",
    "ObverseWarning",
    "__version__",
    "audit_model",
    "augment_rows",
    "compare_models",
    "cure_model",
    "evaluate_model",
    "load_scorer",
    "run_tests",
]


def __getattr__(name: str) -> Any:
    # scikit-learn takes seconds to import, which `obverse --help` must not.
    # Each is imported by name, since that is how a stage's fingerprint finds its module.
    if name == "Classifier":
        from obverse.api.classifier import Classifier

        return Classifier
    if name == "cure_model":
        from obverse.api.curing import cure_model

        return cure_model
    if name == "load_scorer":
        from obverse.api.scorers import load_scorer

        return load_scorer
    if name in __all__:
        from obverse.api.functions import (
            audit_model,
            augment_rows,
            compare_models,
            evaluate_model,
            run_tests,
        )

        functions = (
            audit_model,
            augment_rows,
            compare_models,
            evaluate_model,
            run_tests,
        )
        return next(function for function in functions if function.__name__ == name)
    raise AttributeError(f"module 'obverse' has no attribute {name!r}")
