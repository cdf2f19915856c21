"""`--balance`: traits of the texts, such as their length, that should say nothing of the label."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from obverse.cures.cure import Cure
from obverse.io.messages import Problem
from obverse.language.phrases import Phrases
from obverse.language.properties import PROPERTIES
from obverse.records import joined

_QUARTILES = 0.25, 0.5, 0.75
_MOST_WEIGHT = 10.0  # or a few odd rows, which are often mislabelled, would decide the model


class Traits(Cure):
    """Weighs the rows so that each trait is as common in each class as in the whole file.

    This is the reweighing of Kamiran and Calders (2012), for one trait after another.
    """

    name, given_as = "traits", "--balance"

    def is_asked_for(self) -> bool:
        return bool(self.spec.balance)

    def weights(self, rows: NDArray[np.int64], labels: NDArray[np.int64]) -> NDArray[np.float64]:
        """Weights with a mean of 1 in each class."""
        weights = np.ones(len(rows))
        for groups in (every[rows] for every in self._groups.values()):
            cells = groups * (labels.max() + 1) + labels
            in_group, in_class, in_both = (
                np.bincount(x, weights)[x] for x in (groups, labels, cells)
            )
            weights = (weights * in_group * in_class / (in_both * weights.sum())).clip(
                max=_MOST_WEIGHT
            )
        return weights * np.bincount(labels)[labels] / np.bincount(labels, weights)[labels]

    def problems(self) -> Iterator[Problem]:
        """The traits that do not vary."""
        for trait in (trait for trait, groups in self._groups.items() if not np.ptp(groups)):
            message = (
                f"--balance {trait!r} changes nothing, as the rows do not differ in it. Give a "
                f"phrase that some rows hold, or one of: {', '.join(PROPERTIES)}"
            )
            yield Problem("small_group", self.inputs.training.name, message)

    @cached_property
    def _groups(self) -> dict[str, NDArray[np.int64]]:
        """For each property, each row's quartile. For each phrase, whether a row holds it."""
        lines, groups = list(map(joined, self.texts)), {}
        for trait in self.spec.balance:
            if measure := PROPERTIES.get(trait):
                values = np.array(list(map(measure, lines)))
                groups[trait] = np.searchsorted(np.quantile(values, _QUARTILES), values)
            else:
                groups[trait] = np.array(list(map(Phrases([trait]).occur_in, lines)), np.int64)
        return groups
