"""What the cures ask a network to learn: texts with their labels, and texts that must agree."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from obverse.cures.cure import ROWS_EDITED, Cure, Rng, draw, weights_of
from obverse.cures.registry import cures_of
from obverse.io.inputs import Inputs
from obverse.io.questions import NONE
from obverse.model.validation import strata
from obverse.records import Example, Record, fields_of, record_of
from obverse.spec import TrainSpec
from obverse.tuning.sampling import in_their_shares

_REPEATS, _FEWEST_REHEARSED = 2, 100


class Lesson(NamedTuple):
    """One term of the loss.

    Attributes:
        text: The text to classify.
        label: Its label or `LabelSet`, or None.
        twin: Another form of the text, which must get the same logits. It may be empty.
        weight: How much the lesson counts.
        row: The training row that it was made from, as that came. It may be empty.
    """

    text: Record
    label: Any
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
    questions, kinds = rows.questions, strata(rows.answers())
    labelled = list(map(Example, rows.texts, questions.indices(rows.labels, rows.name)))
    weights = weights_of(cures, np.arange(len(labelled)), kinds).tolist()
    added, is_weighed = list(_added_rows(cures, labelled, rng)) * _REPEATS, len(set(weights)) > 1

    def lesson(text: Record, label: Any, weight: float = 1.0, row: Record = "") -> Lesson:
        moved, twin = _with_shortcut_moved(text, cures, rng)
        return Lesson(moved, label, twin, weight, row)

    def epoch() -> list[Lesson]:
        taught = [lesson(text, questions.name(label)) for text, label in added]
        own = list(map(lesson, rows.texts, rows.labels, weights, rows.texts))
        taught += [one for one in own if one.twin or is_weighed]
        others = np.flatnonzero([not (one.twin or is_weighed) for one in own])
        rehearsed = in_their_shares(kinds[others], max(len(taught), _FEWEST_REHEARSED), 2, rng)
        return [*taught, *(own[at] for at in others[rehearsed]), *_agreements(cures, rng)]

    return [epoch() for _ in range(epochs)]


def without_shortcuts(text: Record, cures: Sequence[Cure]) -> Record:
    """The `text` less what any of the `cures` can take out."""
    return reduce(lambda rest, cure: cure.bare(rest), cures, text)


def _added_rows(cures: Sequence[Cure], rows: Sequence[Example], rng: Rng) -> Iterator[Example]:
    """The rows that the user added: both sides of each pair, and those from production."""
    for cure in cures:
        for row in () if cure.removes_a_cue else rows:
            for text, label in cure.copies(*row, 1, rng):
                yield from (row, Example(text, row.label if label is None else label))
        yield from cure.last_rows()


def _with_shortcut_moved(text: Record, cures: Sequence[Cure], rng: Rng) -> tuple[Record, Record]:
    """The `text` with its shortcuts drawn anew, and a twin: as it came, with none, or others."""
    moved = other = text
    for cure in cures:
        moved, other = cure.moved(moved, rng), cure.moved(other, rng)
    forms = dict.fromkeys([text, without_shortcuts(text, cures)])
    twins = [one for one in forms if one != moved] or [other]
    twin = twins[rng.integers(len(twins))]
    return moved, "" if twin == moved else twin


def _agreements(cures: Sequence[Cure], rng: Rng) -> Iterator[Lesson]:
    """The edits that moving a row's shortcut does not make, such as the user's same-label pairs."""
    for cure in cures:
        fields = len(fields_of(cure.inputs.training.text_column))
        for found in cure.edits(rng):
            edits = [e for e in found.edits if not (cure.removes_a_cue and e.label != NONE)]
            for at in draw(range(len(edits)), ROWS_EDITED, rng):
                # A built-in sentence is one text, even where the rows have two fields.
                text, twin = (record_of(fields_of(side, fields)) for side in edits[at][:2])
                yield Lesson(text, None, twin)
