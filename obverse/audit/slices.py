"""Slices: groups of rows on which a classifier does badly, each with a readable name."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from scipy.sparse import csr_array

from obverse.audit.cues import Candidate, has_words, matches
from obverse.audit.statistics import column_groups
from obverse.evaluation.intervals import Estimate, accuracy_interval
from obverse.io.questions import Questions, each_label
from obverse.language.english import FUNCTION_WORDS, plain
from obverse.language.properties import PROPERTIES
from obverse.language.segments import LETTER
from obverse.records import Record, joined

_WORD = regex.compile(rf"[#@]?{LETTER}+(?:['’]{LETTER}+)*|\w\w", regex.V1)
_FEWEST_ROWS, _FEWEST_ERRORS = 10, 4
_EXTREME = 0.2  # the share of rows that are called short, or long
_CHANCE = 0.05  # of listing any slice, if the errors fall at random
_MOST_SLICES, _EXAMPLES = 5, 3


Trait = tuple[str, str]
"""A `Cue`; or `column`, `word`, `property` or `label`, and its name."""


class Answer(NamedTuple):
    """A `text` with its `label` and the classifier's `prediction`. Each may be a `LabelSet`."""

    text: Record
    label: Any
    prediction: Any


class Slice(NamedTuple):
    """Rows that the classifier gets wrong more often than others.

    Attributes:
        name: What they have in common.
        rows: How many there are, among those that were scored.
        accuracy: The classifier's accuracy on them.
        accuracy_elsewhere: That on the other rows: of the same label, if the name has one.
        examples: A few of its mistakes.
        trait: What they have in common, for a program.
        places: Their places among the rows that were scored.
        label: With many labels a row, the one that they are judged on.
    """

    name: str
    rows: int
    accuracy: Estimate
    accuracy_elsewhere: float
    examples: list[Answer]
    trait: Trait
    places: list[int]
    label: Any = None


def find_slices(
    answers: Sequence[Answer],
    questions: Questions,
    columns: Mapping[str, Sequence[str]],
    cues: Sequence[Candidate],
) -> list[Slice]:
    """The worst slices, the surest first. One that mostly repeats another's errors is left out.

    A slice is the rows with one trait, among all the rows or among those of one label. Its errors
    must pass Fisher's exact test, with Bonferroni's correction for the number of slices tried.
    With many labels a row, the rows with a label and those without it are judged on that one.

    Args:
        answers: Rows with the classifier's predictions, the right ones too.
        questions: The classifier's.
        columns: The cells of those rows in each other column, by its name.
        cues: Phrases and patterns, whose presence and absence are traits too.
    """
    from scipy.stats import hypergeom

    among = dict(_groups(answers, questions))
    if sum(one.label != one.prediction for one in answers) < _FEWEST_ERRORS:
        return []
    traits = {
        name: (trait, np.asarray(rows))
        for name, trait, rows in _traits(answers, columns, cues)
        if len(rows) >= _FEWEST_ROWS
    }
    names, places = list(traits), [rows for _, rows in traits.values()]
    if not names:
        return []
    starts = np.cumsum([0, *map(len, places)])
    has = csr_array(
        (np.ones(starts[-1]), np.concatenate(places), starts), (len(names), len(answers))
    )
    tried, likely = 0, []
    for group, (chosen, wrong, _) in among.items():
        sizes, errors = has @ chosen, has @ (chosen & wrong)
        tried += int((sizes >= _FEWEST_ROWS).sum())
        at = np.flatnonzero((sizes >= _FEWEST_ROWS) & (errors >= _FEWEST_ERRORS))
        chances = hypergeom.sf(errors[at] - 1, chosen.sum(), wrong[chosen].sum(), sizes[at])
        likely += [(chance, trait, group) for chance, trait in zip(chances, at, strict=True)]
    found, explained = list[Slice](), np.zeros(len(answers), bool)
    for chance, trait, group in sorted(likely):
        if chance * tried > _CHANCE or len(found) == _MOST_SLICES:
            break
        chosen, wrong, label = among[group]
        rows = places[trait][chosen[places[trait]]]
        mistakes = rows[wrong[rows]]
        if explained[mistakes].mean() < 0.5:
            explained[mistakes] = True
            others = np.setdiff1d(np.flatnonzero(chosen), rows)
            shortest = sorted((answers[r] for r in mistakes), key=lambda one: len(joined(one.text)))
            accuracy = accuracy_interval(len(rows) - len(mistakes), len(rows))
            name, elsewhere = f"{group} {names[trait]}", float(1 - wrong[others].mean())
            shared = traits[names[trait]][0], rows.tolist(), label
            found.append(Slice(name, len(rows), accuracy, elsewhere, shortest[:_EXAMPLES], *shared))
    return found


class _Group(NamedTuple):
    """Where to look for slices: which rows are `chosen`, and which are `wrong` about a `label`."""

    chosen: NDArray[np.bool_]
    wrong: NDArray[np.bool_]
    label: Any = None


def _groups(answers: Sequence[Answer], questions: Questions) -> Iterator[tuple[str, _Group]]:
    _, labels, predictions = zip(*answers, strict=True)
    truth, said = (questions.answers(questions.indices(y, "")) for y in (labels, predictions))
    if not questions.multi_label:  # with many, a row would be wrong just for having more labels
        yield "rows", _Group(np.ones(len(truth), bool), (truth != said)[:, 0])
    for question, right, given in zip(questions, truth.T, said.T, strict=True):
        for answer in np.unique(right):
            group = _Group(right == answer, right != given, question.label)
            yield f"{question.answers[answer]!r} rows", group


def _traits(
    answers: Sequence[Answer], columns: Mapping[str, Sequence[str]], cues: Sequence[Candidate]
) -> Iterator[tuple[str, Trait, Any]]:
    """Each trait's name, the trait, and the rows that have it. The best names come first."""
    lines, groups = [joined(one.text) for one in answers], defaultdict(list)
    for cue in cues:
        holds = np.array([bool(matches(cue.cue, one.text)) for one in answers])
        name = f"the {cue.kind} {' '.join(cue.phrase.split())[:40]!r}" if cue.fixed else cue.kind
        yield f"with {name}", cue.cue, np.flatnonzero(holds)
        yield f"without {name}", cue.cue, np.flatnonzero(~holds)
    for row, one in enumerate(answers):
        for label in each_label(one.label):
            groups[f"labelled {label!r}", ("label", str(label))].append(row)
    for column, cells in columns.items():
        for row, value in enumerate(column_groups(cells)):
            groups[f"whose {column} is {value or 'empty'}", ("column", column)].append(row)
    for row, line in enumerate(lines):
        for word in dict.fromkeys(map(plain, _WORD.findall(line))):
            if has_words(word) and word not in FUNCTION_WORDS:
                groups[f"with {word!r}", ("word", word)].append(row)
    yield from ((*named, rows) for named, rows in groups.items())
    for name, measure in PROPERTIES.items():
        trait, values = ("property", name), np.array(list(map(measure, lines)))
        low, high = np.quantile(values, [_EXTREME, 1 - _EXTREME], method="lower")
        if name == "length":
            yield f"of up to {low:,} characters", trait, np.flatnonzero(values <= low)
            yield f"of over {high:,} characters", trait, np.flatnonzero(values > high)
        else:
            yield f"{'rich in' if high else 'with'} {name}", trait, np.flatnonzero(values > high)
