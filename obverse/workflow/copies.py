"""Counterfactual copies of a text, as its cures make them."""

from collections.abc import Iterator

import numpy as np

from obverse.cures.registry import cures_of
from obverse.io.inputs import Inputs
from obverse.io.phrases import with_listed_phrases
from obverse.records import Record
from obverse.spec import TrainSpec


class Copier:
    """Writes rows to train any model on.

    Args:
        spec: Names the cures, and seeds their draws.
        inputs: Some of the user's texts, and the pairs.
        most: The most phrases to copy one text under. Of more, each text draws its own.

    Attributes:
        problems: What seems wrong with what is to be ignored, for those texts.
    """

    def __init__(self, spec: TrainSpec, inputs: Inputs, most: int) -> None:
        self.cures, self._most = cures_of(with_listed_phrases(spec), inputs), most
        self.problems = [one for cure in self.cures if cure.cleaning for one in cure.problems()]
        self._rng = np.random.default_rng(spec.seed)

    def copies_of(self, text: Record, label: int) -> Iterator[tuple[Record, int | None, str]]:
        """Each copy of a `text` of the class `label`: its text, any class of its own, its cure."""
        seen = {text}
        for cure in self.cures:
            for new, new_label in cure.copies(text, label, self._most, self._rng):
                if new_label is not None or new not in seen:
                    seen.add(new)
                    yield new, new_label, cure.name
