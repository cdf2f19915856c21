"""The files of one training run: the rows, the pairs, the test files and production's rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from obverse.errors import ObverseError
from obverse.io.examples import Examples, read_examples
from obverse.io.messages import Problem
from obverse.io.options import TableOptions
from obverse.io.pairs import Pairs, read_pairs
from obverse.io.problems import (
    class_problems,
    learnable,
    pair_problems,
    row_problems,
    without_seen_rows,
)
from obverse.io.production import Production, read_production
from obverse.records import Pair, fields_of
from obverse.spec import TrainSpec


@dataclass(frozen=True)
class Inputs:
    """What a model is trained and tested on.

    Attributes:
        training: The labelled rows.
        pairs: The pairs, if any were given.
        tests: The rows of each test file that are not trained on.
        production: The rows from production, if any were given.
    """

    training: Examples
    pairs: Pairs | None = None
    tests: Sequence[Examples] = field(default_factory=tuple)
    production: Production | None = None

    @property
    def files(self) -> list[str]:
        """The names of the files that these were read from."""
        production = self.production.files if self.production else ()
        return [part.name for part in (self.training, self.pairs, *self.tests, *production) if part]

    @property
    def every_pair(self) -> list[Pair]:
        """The pairs that change the label and those that keep it, in their file's order."""
        return self.pairs.both_kinds if self.pairs else []

    def with_tests(self, tests: Sequence[Examples]) -> "Inputs":
        """The same with these `tests`, less their rows that are trained on."""
        training, unseen = self.training, []
        for test in tests:
            if len(fields_of(test.text_column)) != len(fields_of(training.text_column)):
                raise ObverseError(f"{test.name} must have as many text fields as {training.name}.")
            training.questions.indices(test.labels, test.name)  # which refuses an unknown label
            test = without_seen_rows(test, training, self.pairs)
            if self.production:
                test = without_seen_rows(test, self.production.examples)
            unseen.append(test)
        # A test file with no row left is not scored, but the user must still hear why.
        unheard = [problem for test in unseen if not test.texts for problem in test.problems]
        training = replace(training, problems=[*training.problems, *unheard])
        return replace(self, training=training, tests=[test for test in unseen if test.texts])


def metric_of_test(number: int, file: str | Path) -> str:
    """The name under which a study records its accuracy on the test `file` of this `number`."""
    return re.sub(r"\W", "_", f"test{number}_{Path(file).stem}")


def read_inputs(
    file: str | Path, spec: TrainSpec, folder: Path | None = None, group: str | None = None
) -> Inputs:
    """Read a training file with its pairs, test files and production files.

    Args:
        file: The training file.
        spec: Names the other files and the columns, and says how the files were saved.
        folder: Where the paths start from, if not from the current folder.
        group: A column of the test files to keep, as their `groups`.
    """

    def found(path: str | Path) -> str | Path:
        return folder / path if folder else path

    # With test or production files, `--no-header` may be meant for them alone.
    of_tests = TableOptions.of_tests(spec)
    training = read_examples(
        found(file),
        spec.text_column,
        spec.label,
        spec.balance_by,
        group_flag="--balance-by",
        saved_as=of_tests if spec.tests or spec.production else TableOptions.of(spec),
    )
    training = learnable(training)
    columns, questions = training.columns, training.questions
    if spec.pairs or spec.tests or spec.production:
        if len(questions.labels) < 2 or any(one.kind == "multi_label" for one in training.problems):
            refuse_untrainable([*training.problems, *class_problems(training)])
        of_tests = of_tests.for_task(questions)
    tests = [
        read_examples(found(test), group=group, usual=columns, saved_as=of_tests)
        for test in dict.fromkeys(spec.tests)
    ]
    pairs = (
        None if spec.pairs is None else read_pairs(found(spec.pairs), questions, columns, of_tests)
    )
    production = None
    if spec.production:
        production = read_production(map(found, spec.production), training, of_tests)
    return Inputs(training, pairs, production=production).with_tests(tests)


def data_problems(inputs: Inputs) -> Iterator[Problem]:
    """The problems of the `inputs` that need no encoder."""
    yield from row_problems(inputs.training)
    yield from class_problems(inputs.training)
    if inputs.pairs:
        yield from pair_problems(inputs.pairs, inputs.training)
    for test in inputs.tests:
        yield from row_problems(test)
    if inputs.production:
        yield from inputs.production.problems


def refuse_untrainable(problems: Sequence[Problem]) -> None:
    """Raise an `ObverseError` if any of the `problems` rules training out."""
    # Rows of several labels come first: once they are left out, a class may seem too small.
    for kind in ("multi_label", "placeholder_label", "untrainable"):
        if fatal := [str(problem) for problem in problems if problem.kind == kind]:
            raise ObverseError("; ".join(fatal) + ".")
