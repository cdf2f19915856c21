"""Where a new model loses accuracy beyond chance, once a shortcut cannot help the old one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from obverse.cures.cure import Cure, Rng
from obverse.evaluation.marks import Classes
from obverse.io.examples import Examples
from obverse.proof.answers import Answers
from obverse.proof.changes import Change, Changes, changes_on
from obverse.proof.evidence import LEVEL, beyond_chance
from obverse.records import Record

FEWEST_FOUND = 5
"""With many labels a row, a label is lost if it was found in so many rows, and is now in none."""


class FileComparison(NamedTuple):
    """Two models on one file.

    Attributes:
        name: The file's name.
        as_given: On its rows as they came.
        moved: If the new model has a new cure, on its rows with that shortcut moved.
        bare: Then also on its rows with the shortcut taken out.
        seen: How many rows were left out, since they were trained on.
    """

    name: str
    as_given: Changes
    moved: Changes | None
    bare: Changes | None
    seen: int

    @property
    def flattered(self) -> dict[str, Change]:
        """The classes and groups whose loss on the moved rows is no fault, as they are when bare.

        Moving gave them more of the phrases that point to their label, which helps the old model.
        """
        if not (self.moved and self.bare):
            return {}
        given, bare = _parts(self.as_given), _parts(self.bare)
        return {
            name: bare[name]
            for name, moved in _parts(self.moved).items()
            if moved.old > max(given[name].old, moved.new) and bare[name].old < moved.old
        }


def compare_file(
    old: Answers, new: Answers, file: Examples, labels: Classes, cures: Sequence[Cure], rng: Rng
) -> FileComparison:
    """An `old` and a `new` model on a `file` with these `labels`. `rng` moves the `cures`' cues."""
    moved = bare = file.texts
    for cure in cures:
        moved, bare = [cure.moved(text, rng) for text in moved], list(map(cure.bare, bare))
    as_given = changes_on(old, new, file, file.texts, labels)
    if moved == file.texts:
        return FileComparison(file.name, as_given, None, None, file.seen)
    as_moved, as_bare = (changes_on(old, new, file, texts, labels) for texts in (moved, bare))
    return FileComparison(file.name, as_given, as_moved, as_bare, file.seen)


def losses(files: Sequence[FileComparison], tolerance: float) -> Iterator[str]:
    """The losses in the `files` that are beyond both the `tolerance` and chance, by sign tests.

    Half of the risk of a false alarm goes to the files as wholes, and half to all their parts.
    """
    wholes, parts = [], []
    for file in files:
        changes, flattered = file.moved or file.as_given, file.flattered
        where = file.name + " with the shortcut moved" * bool(file.moved)
        wholes.append((changes.overall, where))
        parts += [
            (flattered[name], f"{name} of {file.name} with no phrase to ignore")
            if name in flattered
            else (change, f"{name} of {where}")
            for name, change in _parts(changes).items()
        ]
    for family in (wholes, parts):
        counts = [change.lost for change, _ in family]
        for (change, where), is_sure in zip(
            family, beyond_chance(counts, 0.5, LEVEL / 2), strict=True
        ):
            if is_sure and -change.gain.value > tolerance:
                yield fall(change, where)


def lost_labels(
    old: Answers, new: Answers, texts: Sequence[Record], labels: Classes
) -> Iterator[str]:
    """The labels that the `old` model has and the `new` one has lost, in `texts` with `labels`.

    With many labels a row, one that the new model still lists is lost if it never gives it rightly.
    """
    truth = new.marks(labels)
    before, after = ((truth & one.marks(one.decided(texts))).sum(axis=0) for one in (old, new))
    for at in sorted(set(np.flatnonzero(truth.any(axis=0)).tolist()) & set(old.known)):
        name, is_many = new.labels[at], new.questions.multi_label
        if at not in new.known:
            yield f"the new model lacks the {'label' if is_many else 'class'} {name!r}"
        elif is_many and before[at] >= FEWEST_FOUND and not after[at]:
            found = f"which the old one finds in {before[at]:,} rows"
            yield f"the new model never finds the label {name!r}, {found}"


def fall(change: Change, where: str) -> str:
    """A `change` for the worse in words, with `where` it is."""
    return f"{change.measure} on {where} falls from {change.old:.1%} to {change.new:.1%}"


def _parts(changes: Changes) -> dict[str, Change]:
    return {
        f"the {kind} {one.name!r}": one for kind, parts in changes.parts.items() for one in parts
    }
