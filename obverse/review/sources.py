"""The user's own files, which the page reads again when they change, and never writes."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path

import numpy as np

from obverse.errors import ObverseError
from obverse.io.examples import Examples, read_examples
from obverse.io.inputs import Inputs, data_problems, read_inputs, refuse_untrainable
from obverse.io.labels import usual_spellings
from obverse.io.messages import Problem
from obverse.io.names import fold
from obverse.io.options import TableOptions
from obverse.io.paths import split_sheet
from obverse.io.problems import text_key
from obverse.io.production import Production
from obverse.io.questions import each_label
from obverse.review.job import ReviewJob

MOST_ROWS, MOST_UNLABELLED = 5000, 2000
"""The training rows and the unlabelled production rows that the live figures come from."""

_FEWEST_OF_A_LABEL = 5


@dataclass(frozen=True)
class Sources:
    """What the user's files hold.

    Attributes:
        whole: All of it.
        problems: What `check` finds in it.
        rows: The training rows or a sample of them, with their other columns.
        tests: The test files' rows, with their groups if they have any.
        production: Production's labelled rows, and the others or a sample of them.
        to_label: The places of those others, in the random order in which they are offered.
    """

    whole: Inputs
    problems: list[Problem]
    rows: Examples
    tests: list[Examples]
    production: Production | None
    to_label: list[int]

    def grouped_by(self, column: str | None) -> Examples:
        """The `rows`, with the cells of a `column` as their groups if the file has it."""
        others = {fold(name): cells for name, cells in self.rows.others.items()}
        cells = others.get(fold(column), []) if column else []
        usual = usual_spellings(cells)
        return replace(self.rows, groups=[usual[cell] for cell in cells])


def stamp_of(*files: str | Path) -> list[object]:
    """Changes whenever one of the `files` does, even in another program."""
    found: list[object] = []
    for path, _ in map(split_sheet, files):
        with suppress(OSError):
            # In a folder with a subfolder for each label, a corrected row is a moved file.
            for one in (path, *(sorted(path.iterdir()) if path.is_dir() else ())):
                facts = one.stat()
                found.append((one, facts.st_ino, facts.st_mtime_ns, facts.st_size))
    return found


def read_sources(job: ReviewJob) -> Sources:
    """Read and check the files of a `job`."""
    spec, whole = job.spec, read_inputs(job.file, job.spec)
    refuse_untrainable(problems := list(data_problems(whole)))
    saved_as = TableOptions.of_tests(spec).for_task(whole.training.questions)
    columns, rows = whole.training.columns, whole.training.take(_sample(whole.training, spec.seed))

    def cells_of(part: Examples, read: Examples, cells: list[str]) -> list[str]:
        by_number = dict(zip(read.rows, cells, strict=True))
        return [by_number.get(number, "") for number in part.rows]

    as_main = saved_as if spec.tests or spec.production else TableOptions.of(spec)
    read = read_examples(job.file, spec.text_column, spec.label, others=True, saved_as=as_main)
    rows.others = {name: cells_of(rows, read, cells) for name, cells in read.others.items()}
    tests = {test.name: test for test in whole.tests}
    for file in spec.tests if job.group else ():
        with suppress(ObverseError, KeyError):  # it lacks the column, or has no row left to score
            read = read_examples(file, group=job.group, usual=columns, saved_as=saved_as)
            test = tests[read.name]
            tests[read.name] = replace(test, groups=cells_of(test, read, read.groups))
    return Sources(whole, problems, rows, list(tests.values()), *_offered(whole, spec.seed))


def _sample(rows: Examples, seed: int) -> list[int]:
    """The places of about `MOST_ROWS` of the `rows`. A rare label keeps some."""
    kept, counts = list[int](), Counter[object]()
    for at in np.random.default_rng(seed).permutation(len(rows.texts)).tolist():
        labels = each_label(rows.labels[at])
        if len(kept) < MOST_ROWS or any(counts[label] < _FEWEST_OF_A_LABEL for label in labels):
            kept.append(at)
            counts.update(labels)
    return sorted(kept)


def _offered(whole: Inputs, seed: int) -> tuple[Production | None, list[int]]:
    """Production's rows for the page, and the order of those to label.

    It is random, so that any number of labels is a fair sample. It goes by a hash of each text,
    so that it stays when rows are added to the file.
    """
    if not (production := whole.production):
        return None, []
    texts, labels = production.texts, production.labels
    order = sorted(
        (at for at, label in enumerate(labels) if label is None),
        key=lambda at: sha256(f"{seed} {text_key(texts[at])}".encode()).digest(),
    )[:MOST_UNLABELLED]
    kept = {at: place for place, at in enumerate(sorted([*production.labelled, *order]))}
    some = replace(
        production,
        texts=[texts[at] for at in kept],
        labels=[labels[at] for at in kept],
        rows=[production.rows[at] for at in kept],
    )
    return some, [kept[at] for at in order]
