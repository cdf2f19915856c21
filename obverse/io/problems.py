"""What is wrong with labelled data. Problems are reported, and no row is dropped for them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from obverse.io.examples import Examples
from obverse.io.label_lists import label_cell
from obverse.io.labels import SEPARATORS, label_key, several_hint
from obverse.io.messages import Problem, counted, joined_rows, quoted
from obverse.io.pairs import Pairs
from obverse.io.questions import LabelSet, each_label
from obverse.records import Record, joined

FEWEST_ROWS = 2

_RARE_ROWS = 10
_RARE_SHARE_OF_LARGEST = 0.1


def text_key(text: Record) -> str:
    """What a `text` shares with those that differ from it only in case or spacing."""
    return " ".join(joined(text).casefold().split())


def reading_problems(examples: Examples, pairs: Pairs | None = None) -> Iterator[Problem]:
    """What was noticed while `examples` and any `pairs` were read, and every row left out."""
    yield from examples.problems
    if rows := examples.skipped:
        message = f"skipped {counted(len(rows), 'row')} with an empty text or label"
        if taken := list(examples.placeholders.skipped):
            message += f". That includes {taken}: to keep as a class, add --placeholder-labels keep"
        yield Problem("empty", examples.name, message, rows)
    if pairs:
        yield from _skipped_pairs(pairs)


def _skipped_pairs(pairs: Pairs) -> Iterator[Problem]:
    yield from pairs.problems
    for fault, rows in pairs.skipped.items():
        kind = "unwritten_pair" if fault == "not yet revised" else "malformed_pair"
        yield Problem(kind, pairs.name, f"skipped {counted(len(rows), 'pair')} {fault}", rows)


def row_problems(examples: Examples) -> Iterator[Problem]:
    """What reading noticed in `examples`, rows that ran together, duplicates and conflicts."""
    yield from reading_problems(examples)
    # A table that was saved again after a stray quote shows it only by the labels in the text.
    told = {row for found in examples.problems if found.kind == "joined_rows" for row in found.rows}
    ends = tuple(f"{separator}{label}" for label in examples.counts for separator in ",;")
    lines = (joined(text).split("\n")[:-1] for text in examples.texts)
    if rows := [
        row
        for row, inner in zip(examples.rows, lines, strict=True)
        if inner and row not in told and all(line.endswith(ends) for line in inner)
    ]:
        yield joined_rows(examples.name, rows)
    copies = defaultdict(list)
    for text, label, row in zip(examples.texts, examples.labels, examples.rows, strict=True):
        copies[text_key(text)].append((row, label))
    repeated = [same for same in copies.values() if len(same) > 1]
    for kind, conflicting, message in (
        ("duplicate", False, "with duplicates"),
        ("conflict", True, "with conflicting labels"),
    ):
        texts = [
            same for same in repeated if (len({label for _, label in same}) > 1) == conflicting
        ]
        if texts:
            rows = [row for same in texts for row, _ in same]
            yield Problem(kind, examples.name, f"{counted(len(texts), 'text')} {message}", rows)


def learnable(examples: Examples) -> Examples:
    """Training `examples` less the labels that too few rows have, or too few lack.

    Most files of many labels a row have a long tail of them, so they are no reason to refuse one.
    """
    counts = examples.counts
    left_out = {y: counts[y] for y in _too_few(examples) if examples.multi_label}
    if not left_out or len(left_out) == len(counts):
        return examples
    problems = []
    for kind, which, is_rare in (("rare_label", "have", True), ("constant_label", "lack", False)):
        if labels := [y for y, count in left_out.items() if (count < FEWEST_ROWS) == is_rare]:
            message = (
                f"left out {counted(len(labels), 'label')} that fewer than {FEWEST_ROWS} rows "
                f"{which}, which is too few to learn from: {quoted(labels)}"
            )
            rows = _rows_with(examples, labels) if is_rare else ()
            problems.append(Problem(kind, examples.name, message, rows))
    kept = {row: LabelSet(y for y in row if y not in left_out) for row in set(examples.labels)}
    return replace(
        examples,
        labels=[kept[row] for row in examples.labels],
        problems=[*examples.problems, *problems],
        left_out=left_out,
    )


def class_problems(examples: Examples) -> Iterator[Problem]:
    """Too few classes or rows in `examples`, rare classes, and labels that may be mistakes."""
    counts, name = examples.counts, examples.name
    if examples.multi_label and not counts:
        yield Problem("untrainable", name, "no row has a label")
    if not examples.multi_label and len(counts) < 2:
        found = f"the only label is {list(counts)}" if counts else "no row has just one label"
        yield Problem("untrainable", name, f"{found}, and training needs at least two classes")
    yield from _placeholder_problems(examples)
    if few := _too_few(examples):
        need = "with each label and without it" if examples.multi_label else "of each class"
        message = f"too few rows of {quoted(few)}: training needs at least {FEWEST_ROWS} {need}."
        message += several_hint(few, examples.multi_label)
        yield Problem("untrainable", name, message[:-1], _rows_with(examples, few))
    yield from _rare_classes(examples)
    yield from _similar_labels(examples)


def _too_few(examples: Examples) -> list[Any]:
    most = len(examples.labels) - FEWEST_ROWS * examples.multi_label
    return [label for label, count in examples.counts.items() if not FEWEST_ROWS <= count <= most]


def _rows_with(examples: Examples, labels: Iterable[Any]) -> list[int]:
    wanted, labelled = set(labels), zip(examples.rows, examples.labels, strict=True)
    return [row for row, label in labelled if not wanted.isdisjoint(each_label(label))]


def _placeholder_problems(examples: Examples) -> Iterator[Problem]:
    keys, name = {label: label_key(label) for label in examples.counts}, examples.name
    # With 1 alone, -1 is the usual name of the negative class.
    if {"-1"} <= (known := set(keys.values())) <= {"-1", "0", "1"} and known != {"-1", "1"}:
        rows = _rows_with(examples, (label for label, key in keys.items() if key == "-1"))
        message = (
            f"{counted(len(rows), 'row')} with the label -1, a class as in a scale of -1, 0 and 1. "
            "If it means unlabelled, add --placeholder-labels skip"
        )
        yield Problem("minus_one", name, message, rows)
    if unsure := [label for label in keys if label in examples.placeholders.doubtful]:
        rows = _rows_with(examples, unsure)
        message = (
            f"{counted(len(rows), 'row')} with the label {' or '.join(map(repr, unsure))}, which "
            "often means unlabelled. If it does, add --placeholder-labels skip. If it is a class, "
            "add --placeholder-labels keep"
        )
        yield Problem("placeholder_label", name, message, rows)


def _rare_classes(examples: Examples) -> Iterator[Problem]:
    counts, name, advice = examples.counts, examples.name, "More of them would help the most"
    largest = max(counts.values(), default=0)
    usable = {label: count for label, count in counts.items() if count >= FEWEST_ROWS}
    scarce = [label for label, count in usable.items() if count < min(_RARE_ROWS, largest / 2)]
    if examples.multi_label:  # where a label of a small share of the rows is the rule
        if scarce:
            message = f"{counted(len(scarce), 'rare label')}, of under {_RARE_ROWS} rows: "
            yield Problem("rare_class", name, f"{message}{quoted(scarce)}. {advice}")
        return
    for label, count in usable.items():
        if label in scarce or count < _RARE_SHARE_OF_LARGEST * largest:
            message = f"the class {label!r} is rare: {count} of {len(examples.labels):,} rows."
            yield Problem("rare_class", name, f"{message} {advice}")


def _similar_labels(examples: Examples) -> Iterator[Problem]:
    labels, name = list(examples.counts), examples.name
    for short, long in pairwise(sorted(labels, key=label_key)):
        both = label_key(short) + label_key(long)
        if both.isalpha() and label_key(long).startswith(label_key(short)):
            message = f"{short!r} and {long!r} are two classes; if they mean one, spell them alike"
            yield Problem("similar_labels", name, message)
    # What is not split at a mark may be split at a space or a slash, which are never guessed.
    marks = r"[\s/+&]" if examples.multi_label else f"[{SEPARATORS}]"
    parts = {y: set(map(label_key, re.split(marks, str(y)))) - {""} for y in labels}
    several = [label for label in labels if len(parts[label]) > 1]
    if examples.multi_label:
        is_split = any(len(row) > 1 for row in examples.labels)
        found = [y for y in several if not is_split and parts[y] <= set(map(label_key, labels))]
        advice = "say what stands between them with --label-separator"
    else:
        shared = Counter(part for label in labels for part in parts[label])
        found = [label for label in several if any(shared[part] > 1 for part in parts[label])]
        advice = "add --multi-label"
    if found:
        message = f"{found[0]!r} is read as one label; if it is several, {advice}"
        yield Problem("similar_labels", name, message)


def pair_problems(pairs: Pairs, training: Examples) -> Iterator[Problem]:
    """Skipped, assumed, repeated or conflicting `pairs`, and `training` classes that have none."""
    questions, every = training.questions, pairs.both_kinds
    yield from _skipped_pairs(pairs)
    if not every:
        faults = "; ".join(f"{len(rows)} {fault}" for fault, rows in pairs.skipped.items())
        yield Problem("untrainable", pairs.name, f"no usable pair ({faults or 'no rows'})")
    if pairs.assumed:

        def shown(index: int) -> Any:
            label = questions.name(index)
            return label_cell(label) if questions.multi_label else label

        changes = Counter((pair.label, pair.revised_label) for pair in pairs.assumed)
        listed = " and ".join(
            f"{count:,} from {shown(old)!r} to {shown(new)!r}"
            for (old, new), count in changes.items()
        )
        message = (
            f"assumed that {counted(len(pairs.assumed), 'pair')} with no `revised_label` changed "
            f"the label: {listed}. For a pair that keeps its label, repeat that label in a column "
            "`revised_label`"
        )
        yield Problem("assumed_label", pairs.name, message, [pair.row for pair in pairs.assumed])
    yield from _repeated_pairs(pairs)
    known = defaultdict(set)
    for text, label in zip(training.texts, training.labels, strict=True):
        known[text_key(text)].add(label)
    rows = [
        pair.row
        for pair in every
        if any(
            text_key(text) in known and questions.name(label) not in known[text_key(text)]
            for text, label in ((pair.text, pair.label), (pair.revised, pair.revised_label))
        )
    ]
    if rows:
        message = f"{counted(len(rows), 'pair')} with labels that conflict with {training.name}"
        yield Problem("conflict", pairs.name, message, rows)
    touched: set[Any] = set()
    for pair in pairs.usable:
        old, new = (set(each_label(questions.name(y))) for y in (pair.label, pair.revised_label))
        touched |= old ^ new
    if touched and (left := [label for label in questions.labels if label not in touched]):
        message = (
            f"no pair changes a label from or to {quoted(left)}, so offsets leave those rows as "
            "they are"
        )
        yield Problem("unpaired_class", pairs.name, message)


def _repeated_pairs(pairs: Pairs) -> Iterator[Problem]:
    """Pairs whose two texts are an earlier pair's, in either direction."""
    first: dict[frozenset[Record], dict[Record, int]] = {}
    repeats: dict[str, list[int]] = {"duplicate": [], "conflict": []}
    for pair in pairs.both_kinds:
        sides = {pair.text: pair.label, pair.revised: pair.revised_label}
        if (earlier := first.setdefault(frozenset(sides), sides)) is not sides:
            repeats["duplicate" if earlier == sides else "conflict"].append(pair.row)
    if rows := repeats["duplicate"]:
        yield Problem("duplicate", pairs.name, counted(len(rows), "duplicate pair"), rows)
    if rows := repeats["conflict"]:
        message = f"{counted(len(rows), 'pair')} with an earlier pair's texts but other labels"
        yield Problem("conflict", pairs.name, message, rows)


def without_seen_rows(test: Examples, training: Examples, pairs: Pairs | None = None) -> Examples:
    """A `test` file less its rows that are in `training` or in `pairs`, with a problem for them."""
    paired = [text for p in pairs.both_kinds for text in (p.text, p.revised)] if pairs else []
    seen = set(map(text_key, [*training.texts, *paired]))
    is_new = [text_key(text) not in seen for text in test.texts]
    if not (rows := [row for row, new in zip(test.rows, is_new, strict=True) if not new]):
        return test
    source = " or ".join(part.name for part in (training, pairs) if part)
    message = f"overlap of {counted(len(rows), 'row')} with {source}: left out of the scores"
    test = test.take([at for at, new in enumerate(is_new) if new])
    problem = Problem("overlap", test.name, message, rows)
    return replace(test, seen=test.seen + len(rows), problems=[*test.problems, problem])
