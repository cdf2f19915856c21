"""The files of one training run: the rows, the pairs and the test files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from obverse.errors import ObverseError
from obverse.io.examples import Examples, read_examples
from obverse.io.labels import label_indices
from obverse.io.messages import Problem
from obverse.io.options import TableOptions
from obverse.io.pairs import Pairs, read_pairs
from obverse.io.problems import class_problems, overlap_problems, pair_problems, row_problems


@dataclass(frozen=True)
class Inputs:
    """What a model is trained and tested on.

    Attributes:
        training: The labelled rows.
        pairs: The pairs, if any were given.
        tests: The rows of each test file.
    """

    training: Examples
    pairs: Pairs | None = None
    tests: Sequence[Examples] = field(default_factory=tuple)

    @property
    def files(self) -> list[str]:
        """The names of the files that these were read from."""
        return [part.name for part in (self.training, self.pairs, *self.tests) if part]


def read_inputs(
    file: str | Path,
    pairs: str | Path | None = None,
    tests: Sequence[str | Path] = (),
    text: str | None = None,
    label: str | None = None,
    balance_by: str | None = None,
    saved_as: TableOptions | None = None,
) -> Inputs:
    """Read a training file with its pairs and test files.

    Args:
        file: The training file.
        pairs: A pairs file.
        tests: Test files. They are first searched for the training file's column names.
        text: The training file's text column. By default it is found by its name or its cells.
        label: Its label column, likewise.
        balance_by: A column of the training file to keep, as `training.groups`.
        saved_as: How the files were saved. With `tests`, a file that plainly has a header keeps it.
    """
    # With test files, `--no-header` may be meant for them alone.
    own = options_for_tests(saved_as) if tests else saved_as
    training = read_examples(file, text, label, balance_by, group_flag="--balance-by", saved_as=own)
    columns, classes = (training.text_column, training.label_column), list(training.counts)
    read_tests = [
        read_examples(test, usual=columns, saved_as=options_for_tests(saved_as))
        for test in dict.fromkeys(tests)
    ]
    if len(classes) < 2 and (pairs or tests):
        refuse_untrainable([*training.problems, *class_problems(training)])
    for test in read_tests:
        label_indices(test.labels, classes, test.name)
    return Inputs(
        training,
        None if pairs is None else read_pairs(pairs, classes, columns, saved_as),
        read_tests,
    )


def options_for_tests(saved_as: TableOptions | None) -> TableOptions | None:
    """How to read a test file. It may have a header even where the training file has none.

    Args:
        saved_as: How the training file is read.
    """
    return replace(saved_as, header=None) if saved_as and not saved_as.header else saved_as


def data_problems(inputs: Inputs) -> Iterator[Problem]:
    """The problems that need no encoder.

    Args:
        inputs: The files that were read.
    """
    yield from row_problems(inputs.training)
    yield from class_problems(inputs.training)
    if inputs.pairs:
        yield from pair_problems(inputs.pairs, inputs.training)
    for test in inputs.tests:
        yield from row_problems(test)
        yield from overlap_problems(test, inputs.training, inputs.pairs)


def refuse_untrainable(problems: Sequence[Problem]) -> None:
    """Raise an `ObverseError` if any problem rules training out.

    Args:
        problems: As `data_problems` gives them.
    """
    # Rows of several labels come first: once they are left out, a class may seem too small.
    for kind in ("multi_label", "untrainable"):
        if fatal := [str(problem) for problem in problems if problem.kind == kind]:
            raise ObverseError("; ".join(fatal) + ".")
