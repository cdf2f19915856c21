"""One behaviour test: does a classifier's prediction change when it should, and only then?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.cures.cure import Case
from obverse.evaluation.failure import Failure
from obverse.evaluation.marks import Classes
from obverse.io.messages import counted
from obverse.io.questions import NONE, Questions
from obverse.proof.answers import Answers
from obverse.proof.evidence import LEVEL, beyond_chance, cases_needed, chance_of
from obverse.proof.outcomes import Outcome, failures_by_label
from obverse.records import Record, joined

_EXAMPLES = 5


class Part(NamedTuple):
    """Some of a test's cases, judged on one question. An empty `direction` or `kind` means any.

    Attributes:
        question: The question's index.
        direction: Which way their edits go.
        kind: Their class, in words.
    """

    question: int
    direction: str = ""
    kind: str = ""


def run_test(
    answers: Answers,
    name: str,
    gates: bool,
    cases: Sequence[Case],
    labels: Mapping[Record, int],
    allowed: float,
) -> Outcome:
    """Judge a test as a whole, and each direction and class of it by itself.

    The whole, or a direction, fails if it has enough cases and too many of them fail. With fewer
    cases, and in a class, the excess must be beyond chance. With many labels a row, each label is
    such a test, so that the close calls of many do not add up. The worst one is reported.

    Args:
        answers: The classifier. Its prediction is the likeliest label, however unsure it is.
        name: What is checked, such as `ignore: Sent from my iPhone`.
        gates: Whether the test is required.
        cases: The cases. Those whose edit is truncated unread do not count.
        labels: The true class of the texts that have one.
        allowed: The share of the cases that may fail.
    """
    read = [case for case in cases if not answers.misses(case.text, case.changed)]
    predicted = answers.likeliest([text for case in read for text in case[:2]]).reshape(-1, 2)
    questions, wrong = answers.questions, _wrong(answers, read, predicted)
    parts = _parts(answers, read, predicted, labels)
    counts = {part: (int(wrong[at, part.question].sum()), len(at)) for part, at in parts.items()}
    needed, failing = cases_needed(allowed), next(_failing(counts, allowed), None)
    shown = failing or Part(int(wrong.sum(axis=0).argmax()))
    examples = [
        _failure(questions, read[at], *predicted[at])
        for at in parts[shown]
        if wrong[at, shown.question]
    ]
    examples.sort(key=lambda failure: len(joined(failure.text)))
    worst = int(wrong.sum(axis=0).max())
    outcome = Outcome(name, gates, "passed", len(read), worst, "", needed, examples[:_EXAMPLES])
    outcome = outcome._replace(labels=failures_by_label(questions, wrong))
    if failing:
        (failures, total), where = counts[failing], ", ".join(filter(None, failing[1:]))
        label = f" for the label {questions.labels[failing.question]!r}" * questions.multi_label
        reason = f"failed{label} in {failures:,} of {counted(total, 'case')}"
        reason += f" ({where})" * bool(where)
        is_narrow = not list(_failing(counts, min(1, 2 * allowed)))
        return outcome._replace(result="failed", reason=reason, narrowly=is_narrow)
    if len(read) >= needed:
        return outcome
    reason = f"has {counted(len(read), 'case')}, and needs {needed:,} to show the allowed rate"
    if unread := len(cases) - len(read):
        reason += f". Not counted: {counted(unread, 'edit')} past where the model truncates"
    return outcome._replace(result="too little evidence", reason=reason)


def _wrong(answers: Answers, cases: Sequence[Case], predicted: Classes) -> NDArray[np.bool_]:
    """Whether each case fails each question. A change of labels is judged on what it changes."""
    ask, sides = answers.questions.answers, predicted.tolist()
    wanted = [case.expected or (old, old) for case, (old, _) in zip(cases, sides, strict=True)]
    old, new, should_old, should_new = (
        ask(pair[side] for pair in pairs) for pairs in (sides, wanted) for side in (0, 1)
    )
    changes = should_old != should_new
    is_asked = changes | ~changes.any(axis=1, keepdims=True)
    return is_asked & ((old != should_old) | (new != should_new))


def _failure(questions: Questions, case: Case, old: int, new: int) -> Failure:
    right = case.expected and list(map(questions.name, case.expected))
    return Failure(case.text, case.changed, questions.name(old), questions.name(new), right)


def _parts(
    answers: Answers, cases: Sequence[Case], predicted: Classes, labels: Mapping[Record, int]
) -> dict[Part, list[int]]:
    """The places of the cases in each part."""
    questions = answers.questions
    truth = (case.expected[0] if case.expected else labels.get(case.text, NONE) for case in cases)
    kinds = {"labelled": answers.marks(truth), "predicted": answers.marks(predicted[:, 0])}
    wholes = [(question, "") for question in range(len(questions))]
    parts = defaultdict[Part, list[int]](list, {Part(question): [] for question, _ in wholes})
    for at, case in enumerate(cases):
        classes = [
            (label if questions.multi_label else 0, f"{kind} {questions.labels[label]!r}")
            for kind, marks in kinds.items()
            for label in np.flatnonzero(marks[at]).tolist()
        ]
        for (question, kind), way in product(wholes + classes, dict.fromkeys(("", case.direction))):
            parts[Part(question, way, kind)].append(at)
    return parts


def _failing(counts: Mapping[Part, tuple[int, int]], allowed: float) -> Iterator[Part]:
    """The parts that fail, with a whole before a direction, and that before a class."""
    wholes = {part.question: counts[part][0] for part in counts if part == Part(part.question)}
    ordered = sorted(
        counts, key=lambda one: (bool(one.kind), bool(one.direction), -wholes[one.question])
    )
    directions, tests = len({part.direction for part in counts}) - 1, len(wholes)
    marks = [chance_of(*counts[part], allowed) < LEVEL / tests for part in ordered[:tests]]
    marks += beyond_chance([counts[part] for part in ordered[tests:]], allowed, LEVEL / 5)
    for part, is_sure in zip(ordered, marks, strict=True):
        failures, total = counts[part]
        # Of many directions, as among many terms, one would pass the rate by chance alone.
        is_main = not part.kind and (not part.direction or directions <= 2)
        has_enough = is_main and total >= cases_needed(allowed, tests)
        if failures / max(1, total) > allowed and (is_sure or has_enough):
            yield part
