"""Every check of a user's files, for `obverse check` and before training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

from obverse.encoding.catalogue import MULTILINGUAL_ENCODER
from obverse.errors import ObverseError
from obverse.io.examples import Examples, read_examples
from obverse.io.labels import label_indices
from obverse.io.options import Reading
from obverse.io.pairs import Pairs, read_pairs
from obverse.io.problems import (
    Problem,
    class_problems,
    counted,
    overlap_problems,
    pair_problems,
    row_problems,
)

if TYPE_CHECKING:
    from obverse.encoding.encoder import Encoder
    from obverse.encoding.features import Features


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
    reading: Reading | None = None,
) -> Inputs:
    """Read a training file with its pairs and test files.

    Args:
        file: The training file.
        pairs: A pairs file.
        tests: Test files. They are first searched for the training file's column names.
        text: The training file's text column. By default it is found by its name or its cells.
        label: Its label column, likewise.
        balance_by: A column of the training file to keep, as `training.groups`.
        reading: How the files were saved. With `tests`, a file that plainly has a header keeps it.
    """
    # With test files, `--no-header` may be meant for them alone.
    own = reading_for_tests(reading) if tests else reading
    training = read_examples(file, text, label, balance_by, group_flag="--balance-by", reading=own)
    columns, classes = (training.text_column, training.label_column), list(training.counts)
    read_tests = [
        read_examples(test, usual=columns, reading=reading_for_tests(reading))
        for test in dict.fromkeys(tests)
    ]
    if len(classes) < 2 and (pairs or tests):
        refuse_untrainable([*training.problems, *class_problems(training)])
    for test in read_tests:
        label_indices(test.labels, classes, test.name)
    return Inputs(
        training,
        None if pairs is None else read_pairs(pairs, classes, columns, reading),
        read_tests,
    )


def reading_for_tests(reading: Reading | None) -> Reading | None:
    """How to read a test file. It may have a header even where the training file has none.

    Args:
        reading: How the training file is read.
    """
    return replace(reading, header=None) if reading and not reading.header else reading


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


def cut_problems(inputs: Inputs, encoder: "Encoder | Features") -> Iterator[Problem]:
    """What the encoder cannot see: text past its limit or outside its vocabulary, and edits there.

    Args:
        inputs: The files that were read.
        encoder: The encoder that is to read them.
    """
    limit = encoder.max_tokens
    for examples in (inputs.training, *inputs.tests):
        found = list(encoder.inspect(examples.texts))
        if rows := list(compress(examples.rows, (text.unreadable for text in found))):
            message = f"{counted(len(rows), 'text')} {unreadable_advice(encoder)}"
            yield Problem("unreadable_text", examples.name, message, rows)
        if rows := list(compress(examples.rows, (text.cut for text in found))):
            message = f"{counted(len(rows), 'text')} cut at the encoder's limit of {limit} tokens"
            yield Problem("cut_text", examples.name, message, rows)
    if inputs.pairs:
        pairs = inputs.pairs.both_kinds
        old, new = (
            encoder.tokenise([p.text for p in pairs]),
            encoder.tokenise([p.revised for p in pairs]),
        )
        if rows := [pair.row for pair, a, b in zip(pairs, old, new, strict=True) if a == b]:
            message = (
                f"{counted(len(rows), 'pair')} whose edit the encoder cannot see: it lies past the "
                f"cut at {limit} tokens, or changes only case, spacing or unknown symbols"
            )
            yield Problem("cut_edit", inputs.pairs.name, message, rows)
        sides = (
            encoder.unreadable([p.text for p in pairs]),
            encoder.unreadable([p.revised for p in pairs]),
        )
        if rows := [pair.row for pair, a, b in zip(pairs, *sides, strict=True) if a or b]:
            message = f"{counted(len(rows), 'pair')} {unreadable_advice(encoder)}"
            yield Problem("unreadable_text", inputs.pairs.name, message, rows)


def unreadable_advice(encoder: "Encoder | Features") -> str:
    """What to say after a count of texts that an encoder cannot read.

    Args:
        encoder: That encoder.
    """
    advice = f"For other scripts and for emoji, train with --encoder {MULTILINGUAL_ENCODER}"
    if encoder.spec.name == MULTILINGUAL_ENCODER:
        advice = "Check the file's --encoding, or train with an --encoder made for this script"
    return f"that the encoder cannot read, as its vocabulary lacks much of the text. {advice}"


def refuse_untrainable(problems: Sequence[Problem]) -> None:
    """Raise an `ObverseError` if any problem rules training out.

    Args:
        problems: As `data_problems` gives them.
    """
    # Rows of several labels come first: once they are left out, a class may seem too small.
    for kind in ("multi_label", "untrainable"):
        if fatal := [str(problem) for problem in problems if problem.kind == kind]:
            raise ObverseError("; ".join(fatal) + ".")
