"""The drafter that needs no language model: it offers a close real row of the target class."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from obverse.editing.drafter import Flip, likeliest_others
from obverse.io.examples import clean
from obverse.io.problems import text_key
from obverse.language.phrases import Phrases
from obverse.model.trained import Model
from obverse.offsets.shift import Vectors
from obverse.records import Example, Record

_ROWS_OF_A_CLASS = 300


class _Pool:
    """Rows of one class. Only those that the judge also gives that class are offered."""

    def __init__(self, places: dict[Record, int], label: int, judge: Model) -> None:
        self._places, self._label = places, label
        self._texts = texts = list(places)
        self._keys = np.array(list(map(text_key, texts)), object)
        self._uses, self.agreed = np.zeros(len(texts), np.int64), np.zeros(len(texts), bool)
        if texts:
            self._vectors = judge.load_features().encode(texts, quiet=True)
            self._probabilities = judge.scores(texts)
            self.agreed = self._probabilities.argmax(axis=1) == label

    def take(self, text: Record, vector: Vectors) -> Flip:
        """The row nearest to a text, among those that were offered least often."""
        if not len(rows := np.flatnonzero(self.agreed & (self._keys != text_key(text)))):
            return Flip("", self._label, 0.0)
        rows = rows[self._uses[rows] == self._uses[rows].min()]
        row = rows[(self._vectors[rows] @ vector).argmax()]
        self._uses[row] += 1
        offered, confidence = self._texts[row], float(self._probabilities[row, self._label])
        return Flip(offered, self._label, confidence, self._places[offered])


class NearestDrafter:
    """Offers a real row of the target class, under the original's suspect phrases.

    The pair then differs in what the texts say, and not in those phrases. No row is offered twice
    until all of its class have been. It works in any language that the encoder reads.

    Args:
        rows: The rows to offer, in random order. The first 300 distinct ones of each class count.
        judge: Scores texts by what the labels mean. Its encoder says how close two texts are.
        suspects: Phrases that go with a label without causing it.
    """

    name = "nearest"

    def __init__(self, rows: Sequence[Example], judge: Model, suspects: Sequence[str]) -> None:
        self._rows, self._judge, self._suspects = rows, judge, Phrases(suspects)
        self._pools: dict[int, _Pool] = {}
        self.faults = Counter[str]()

    def draft(self, examples: Sequence[Example], targets: Sequence[int]) -> list[Flip]:
        """For each of the `examples`, a row of the class at its index in `targets`."""
        texts, flips = list(map(self._bare, examples)), []
        vectors = self._judge.load_features().encode(texts, quiet=True)
        for example, text, vector, target in zip(examples, texts, vectors, targets, strict=True):
            if (flip := self._pool(target).take(text, vector)).revised:
                revised = self._suspects.carry_over(clean(example.text), flip.revised)
                flip = flip._replace(revised=revised)
            else:
                self.faults["the file has no row that clearly has the new label"] += 1
            flips.append(flip)
        return flips

    def likeliest_targets(self, examples: Sequence[Example]) -> list[int]:
        """For each of the `examples`, the likeliest other class among those with rows to offer."""
        if not examples:
            return []
        scores, empty = self._judge.scores(list(map(self._bare, examples))), set[int]()
        while True:
            targets = likeliest_others(scores, examples)
            if not (found := {y for y in set(targets) - empty if not self._pool(y).agreed.any()}):
                return targets
            empty |= found
            scores[:, list(found)] = -1

    def _bare(self, example: Example) -> Record:
        return self._suspects.remove_from(clean(example.text))

    def _pool(self, label: int) -> _Pool:
        if label not in self._pools:
            texts: dict[Record, int] = {}
            for place, row in enumerate(self._rows):
                if row.label == label and len(texts) < _ROWS_OF_A_CLASS and (t := self._bare(row)):
                    texts.setdefault(t, place)
            self._pools[label] = _Pool(texts, label, self._judge)
        return self._pools[label]
