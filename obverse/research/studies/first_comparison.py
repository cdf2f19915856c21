"""The comparison that a new project starts with."""

from typing import Any

from obverse.errors import ObverseError
from obverse.io.inputs import Inputs
from obverse.research.settings.comparisons import ComparisonStudy
from obverse.research.studies.comparisons.files import pool_of
from obverse.research.studies.comparisons.suite import parse_method

_USUAL_K = 16


def first_comparison(files: dict[str, Any], inputs: Inputs, methods: list[str]) -> ComparisonStudy:
    """The study that `obverse init --compare` writes.

    Args:
        files: The settings that name the files, their columns and the encoder.
        inputs: Those files, as they were read.
        methods: What to compare besides `original`, `added` and `recommended`.
    """
    for name in methods:
        parse_method(name)
    if not (pairs := len(pool_of(inputs))):
        raise ObverseError(f"{files['pairs']} has no usable pair, so there is nothing to compare.")
    every = list(dict.fromkeys(["original", "added", "recommended", *methods]))
    k = min(_USUAL_K, pairs)
    return ComparisonStudy(**files, methods=every, k=[k], seeds=10, baseline="original")
