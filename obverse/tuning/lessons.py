"""What the cures ask a network to learn: texts with their labels, and texts that must agree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from obverse.cures.cure import ROWS_EDITED, Cure, Rng, draw
from obverse.cures.registry import cures_of
from obverse.io.inputs import Inputs
from obverse.records import Example, Record, fields_of, record_of
from obverse.spec import TrainSpec
from obverse.tuning.sampling import in_their_shares, weights_of

NO_LABEL = -1

_REPEATS, _FEWEST_REHEARSED = 2, 100


class Lesson(NamedTuple):
    """One term of the loss.

    Attributes:
        text: The text to classify.
        label: The index of its class among the file's, or `NO_LABEL`.
        twin: Another form of the text, which must get the same logits. It may be empty.
        weight: How much the lesson counts.
        row: The training row that it was made from, as that came. It may be empty.
    """

    text: Record
    label: int
    twin: Record = ""
    weight: float = 1.0
    row: Record = ""


def lessons_of(spec: TrainSpec, inputs: Inputs, epochs: int) -> list[list[Lesson]]:
    """The lessons of each of so many `epochs`, from the cures that a `spec` and `inputs` ask for.

    Each epoch has the rows that a cure changes or weighs, and the pairs and production rows twice.
    The other rows are only rehearsed, so that the model does not forget them: each epoch draws as
    many as it has labelled lessons, and a few of every class.
    """
    rng, cures, rows = np.random.default_rng(spec.seed), cures_of(spec, inputs), inputs.training
    labelled = list(map(Example, rows.texts, rows.classes.tolist()))
    weights = weights_of(cures, np.arange(len(labelled))).tolist()
    added, is_weighed = list(_added_rows(cures, labelled, rng)) * _REPEATS, len(set(weights)) > 1

    def epoch() -> list[Lesson]:
        taught = [_with_shortcut_moved(row, cures, rng) for row in added]
        unchanged: list[Lesson] = []
        for row, weight in zip(labelled, weights, strict=True):
            lesson = _with_shortcut_moved(row, cures, rng)._replace(weight=weight, row=row.text)
            (taught if lesson.twin or is_weighed else unchanged).append(lesson)
        classes = np.array([lesson.label for lesson in unchanged])
        rehearsed = in_their_shares(classes, max(len(taught), _FEWEST_REHEARSED), 2, rng)
        return [*taught, *(unchanged[at] for at in rehearsed), *_agreements(cures, rng)]

    return [epoch() for _ in range(epochs)]


def _added_rows(cures: Sequence[Cure], rows: Sequence[Example], rng: Rng) -> Iterator[Example]:
    """The rows that the user added: both sides of each pair, and those from production."""
    for cure in cures:
        for row in () if cure.removes_a_cue else rows:
            for text, label in cure.copies(*row, 1, rng):
                yield from (row, Example(text, row.label if label is None else label))
        yield from cure.last_rows()


def _with_shortcut_moved(row: Example, cures: Sequence[Cure], rng: Rng) -> Lesson:
    """The `row` with its shortcuts drawn anew. Its twin is as it came, or has none, or others."""
    text = other = bare = row.text
    for cure in cures:
        text, other, bare = cure.moved(text, rng), cure.moved(other, rng), cure.bare(bare)
    twins = [one for one in dict.fromkeys([row.text, bare]) if one != text] or [other]
    twin = twins[rng.integers(len(twins))]
    return Lesson(text, row.label, "" if twin == text else twin)


def _agreements(cures: Sequence[Cure], rng: Rng) -> Iterator[Lesson]:
    """The edits that moving a row's shortcut does not make, such as the user's same-label pairs."""
    for cure in cures:
        fields = len(fields_of(cure.inputs.training.text_column))
        for found in cure.edits(rng):
            edits = [e for e in found.edits if not (cure.removes_a_cue and e.label != NO_LABEL)]
            for at in draw(range(len(edits)), ROWS_EDITED, rng):
                # A built-in sentence is one text, even where the rows have two fields.
                text, twin = (record_of(fields_of(side, fields)) for side in edits[at][:2])
                yield Lesson(text, NO_LABEL, twin)
