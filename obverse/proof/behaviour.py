"""One behaviour test: does a classifier's prediction change when it should, and only then?"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from obverse.cures.cure import Case
from obverse.evaluation.failure import Failure
from obverse.evaluation.marks import Classes
from obverse.io.messages import counted
from obverse.io.questions import NONE
from obverse.proof.answers import Answers
from obverse.proof.evidence import LEVEL, beyond_chance, cases_needed, chance_of
from obverse.proof.outcomes import Outcome, failures_by_label
from obverse.records import Record, joined

_EXAMPLES, _LABELS_NAMED = 5, 3

Part = tuple[str, str]
"""Some of a test's cases: their direction and their class in words. An empty one means any."""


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
    cases, and in a class, the excess must be beyond chance. With many labels a row, a case fails
    if any label changes, and the cases that have a label are judged on that one.

    Args:
        answers: The classifier. Its prediction is the likeliest label, however unsure it is.
        name: What is checked, such as `ignore: Sent from my iPhone`.
        gates: Whether the test is required.
        cases: The cases. Those whose edit lies past the token limit do not count.
        labels: The true class of the texts that have one.
        allowed: The share of the cases that may fail.
    """
    read = [case for case in cases if not answers.misses(case.text, case.changed)]
    predicted = answers.likeliest([text for case in read for text in case[:2]]).reshape(-1, 2)
    questions, wrong = answers.questions, _wrong(answers, read, predicted)
    truth = (case.expected[0] if case.expected else labels.get(case.text, NONE) for case in read)
    kinds = {"labelled": answers.marks(truth), "predicted": answers.marks(predicted[:, 0])}
    parts: dict[Part, list[Failure | None]] = defaultdict(list, {("", ""): []})
    for at, (text, changed, expected, direction) in enumerate(read):
        right = expected and list(map(questions.name, expected))
        failure = Failure(text, changed, *map(questions.name, predicted[at]), expected=right)
        fails = {"": wrong[at].any()} | {
            f"{kind} {questions.labels[label]!r}": wrong[at, label if questions.multi_label else 0]
            for kind, marks in kinds.items()
            for label in np.flatnonzero(marks[at])
        }
        for way, kind in dict.fromkeys((way, kind) for kind in fails for way in ("", direction)):
            parts[way, kind].append(failure if fails[kind] else None)

    counts = {part: (sum(map(bool, found)), len(found)) for part, found in parts.items()}
    needed, failing = cases_needed(allowed), next(_failing(counts, allowed), None)
    shown = sorted(filter(None, parts[failing or ("", "")]), key=lambda f: len(joined(f.text)))
    outcome = Outcome(
        name, gates, "passed", len(read), counts["", ""][0], "", needed, shown[:_EXAMPLES]
    )._replace(labels=failures_by_label(questions, wrong))
    if failing:
        (failures, total), where = counts[failing], ", ".join(filter(None, failing))
        reason = f"failed in {failures:,} of {counted(total, 'case')}" + f" ({where})" * bool(where)
        if outcome.labels and not failing[1]:
            most = list(outcome.labels.items())[:_LABELS_NAMED]
            reason += ", most often in " + ", ".join(f"{label!r} ({n:,})" for label, n in most)
        is_narrow = not list(_failing(counts, min(1, 2 * allowed)))
        return outcome._replace(result="failed", reason=reason, narrowly=is_narrow)
    if len(read) >= needed:
        return outcome
    reason = f"has {counted(len(read), 'case')}, and needs {needed:,} to show the allowed rate"
    if unread := len(cases) - len(read):
        reason += f". Not counted: {counted(unread, 'edit')} past the model's token limit"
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


def _failing(counts: Mapping[Part, tuple[int, int]], allowed: float) -> Iterator[Part]:
    """The parts that fail, with the whole before a direction, and that before a class."""
    ordered = sorted(counts, key=lambda part: (bool(part[1]), bool(part[0])))
    directions = sum(not kind for _, kind in counts) - 1
    marks = beyond_chance([counts[part] for part in ordered[1:]], allowed, LEVEL / 5)
    is_whole_sure = chance_of(*counts["", ""], allowed) < LEVEL
    for part, is_sure in zip(ordered, [is_whole_sure, *marks], strict=True):
        failures, total = counts[part]
        # Of many directions, as among many terms, one would pass the rate by chance alone.
        is_main = not part[1] and (not part[0] or directions <= 2)
        has_enough = is_main and total >= cases_needed(allowed)
        if failures / max(1, total) > allowed and (is_sure or has_enough):
            yield part
