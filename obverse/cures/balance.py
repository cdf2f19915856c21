"""`--balance-by`: groups that should count alike within each class."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from obverse.cures.cure import Cure
from obverse.errors import ObverseError
from obverse.io.messages import Problem, some_of
from obverse.io.questions import each_label

_FEWEST_IN_A_GROUP = 5


class Balance(Cure):
    """Weighs the rows, so that the group tells nothing about the label."""

    name, given_as = "balance", "--balance-by"

    def is_asked_for(self) -> bool:
        return bool(self.inputs.training.groups)

    def weights(self, rows: NDArray[np.int64], labels: NDArray[np.int64]) -> NDArray[np.float64]:
        """Weights with a mean of 1 in each class, under which its groups count alike."""
        keys = self._groups[rows] * (labels.max() + 1) + labels
        _, cell, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        weights = 1 / sizes[cell]
        return weights * np.bincount(labels)[labels] / np.bincount(labels, weights)[labels]

    def problems(self) -> Iterator[Problem]:
        """The groups that weights cannot help. Groups of one row each are refused."""
        training = self.inputs.training
        groups, name = sorted(set(training.groups)), training.name
        if len(groups) > max(2, len(training.texts) / _FEWEST_IN_A_GROUP):
            raise ObverseError(
                f"The column to balance by has {len(groups):,} values in {len(self.texts):,} rows. "
                "It must name a few groups, such as a source or a topic."
            )
        if len(groups) == 1:
            yield Problem("small_group", name, "the column to balance by has one value only")
        rows = zip(training.groups, training.labels, strict=False)
        sizes = Counter((group, label) for group, labels in rows for label in each_label(labels))
        cells = [(sizes[g, y], f"{y!r} in {g!r}") for g in groups for y in training.counts]
        if empty := [cell for size, cell in cells if not size]:
            message = (
                f"no row has the label {some_of(empty)}, and weights cannot make up for rows "
                "that are missing. Add some, or write pairs"
            )
            yield Problem("small_group", name, message)
        if small := [cell for size, cell in cells if 0 < size < _FEWEST_IN_A_GROUP]:
            message = (
                f"very few rows have the label {some_of(small)}, so each of them weighs heavily"
            )
            yield Problem("small_group", name, message)

    @cached_property
    def _groups(self) -> NDArray[np.int64]:
        """The place of each row's group. Every fold of every label needs them."""
        return np.unique(np.array(self.inputs.training.groups, object), return_inverse=True)[1]
