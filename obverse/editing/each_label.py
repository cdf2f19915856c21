"""Drafts for many labels a row: each one adds a label to its text, or takes one away."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from obverse.editing.drafter import Drafter, Flip
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.records import Example


class EachLabel:
    """Hands each text to a drafter of two classes, for the label that is to change.

    Args:
        name: What `--drafter` calls those drafters.
        model: The classifier. It says which label of a text is nearest to changing.
        drafter_of: Makes the drafter for the label at a place, when that is first needed.
        classes: The class of each row that those drafters may offer as a draft.
    """

    def __init__(
        self,
        name: str,
        model: Scorer,
        drafter_of: Callable[[int], Drafter],
        classes: Sequence[int],
    ) -> None:
        self.name, self._model, self._drafter_of, self._classes = name, model, drafter_of, classes
        self._questions, self._drafters = questions_of(model), dict[int, Drafter]()
        self.faults = Counter[str]()

    def draft(self, examples: Sequence[Example], targets: Sequence[int]) -> list[Flip]:
        """For each of the `examples`, an attempt at the first label in which its target differs.

        An edit is taken to keep the text's other labels. A real row comes with all its own.
        """
        rows, flips = defaultdict(list), [Flip("", target, 0.0) for target in targets]
        for row, (example, target) in enumerate(zip(examples, targets, strict=True)):
            if changes := example.label ^ target:
                rows[(changes & -changes).bit_length() - 1].append(row)
        for at, some in rows.items():
            if at not in self._drafters:
                self._drafters[at] = self._drafter_of(at)
            asked = [Example(examples[row].text, examples[row].label >> at & 1) for row in some]
            found = self._drafters[at].draft(asked, [1 - one.label for one in asked])
            for row, flip in zip(some, found, strict=True):
                edited = examples[row].label ^ 1 << at
                flips[row] = flip._replace(
                    target=edited if flip.row is None else self._classes[flip.row]
                )
        self.faults = sum((one.faults for one in self._drafters.values()), Counter())
        return flips

    def likeliest_targets(self, examples: Sequence[Example]) -> list[int]:
        """For each of the `examples`, its class with the least certain label changed."""
        if not examples:
            return []
        own = self._questions.answers(one.label for one in examples)
        doubts = np.abs(own - self._model.scores([one.text for one in examples]))
        if self.name == "nearest":  # it can give only an answer that some row has
            offered = self._questions.answers(set(self._classes))
            doubts -= np.where(own, offered.all(axis=0), ~offered.any(axis=0))
        places = doubts.argmax(axis=1).tolist()
        return [one.label ^ 1 << at for one, at in zip(examples, places, strict=True)]
