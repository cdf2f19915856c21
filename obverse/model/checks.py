"""Every check of a user's files, for `obverse check` and before training."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING

from obverse.errors import ObverseError
from obverse.io.examples import Examples, read_examples
from obverse.io.labels import label_indices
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


@dataclass(frozen=True)
class Inputs:
    """What a model is trained and tested on."""

    training: Examples
    pairs: Pairs | None = None
    tests: Sequence[Examples] = field(default_factory=tuple)


def read_inputs(
    file: str | Path,
    pairs: str | Path | None = None,
    tests: Sequence[str | Path] = (),
    text: str | None = None,
    label: str | None = None,
) -> Inputs:
    """Read the files. The others are expected, not required, to have the first one's columns."""
    training = read_examples(file, text, label)
    columns, classes = (training.text_column, training.label_column), list(training.counts)
    read_tests = [read_examples(test, usual=columns) for test in dict.fromkeys(tests)]
    if len(classes) < 2 and (pairs or tests):
        refuse_untrainable(list(class_problems(training)))
    for test in read_tests:
        label_indices(test.labels, classes, test.name)
    return Inputs(
        training, None if pairs is None else read_pairs(pairs, classes, columns), read_tests
    )


def data_problems(inputs: Inputs) -> Iterator[Problem]:
    """The problems that need no encoder."""
    yield from row_problems(inputs.training)
    yield from class_problems(inputs.training)
    if inputs.pairs:
        yield from pair_problems(inputs.pairs, inputs.training)
    for test in inputs.tests:
        yield from row_problems(test)
        yield from overlap_problems(test, inputs.training, inputs.pairs)


def cut_problems(inputs: Inputs, encoder: "Encoder") -> Iterator[Problem]:
    """Texts that reach the token limit, and pairs whose whole edit lies past it."""
    limit = encoder.max_tokens
    for examples in (inputs.training, *inputs.tests):
        if rows := list(compress(examples.rows, encoder.is_cut(examples.texts))):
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


def refuse_untrainable(problems: Sequence[Problem]) -> None:
    """Stop at the problems that rule training out."""
    if fatal := [str(problem) for problem in problems if problem.kind == "untrainable"]:
        raise ObverseError("; ".join(fatal) + ".")
