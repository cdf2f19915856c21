"""All the tests that a model faces: its cures', the built-in ones, and those of its accuracy."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from obverse.cures.cure import changed_cases
from obverse.cures.registry import cures_of
from obverse.errors import ObverseError
from obverse.evaluation.marks import Classes, as_classes, turns
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.pairs import Pairs
from obverse.io.questions import NONE
from obverse.proof.accuracy import answers_vary, beats_chance, labels_never_found, reaches_accuracy
from obverse.proof.answers import Answers
from obverse.proof.behaviour import run_test
from obverse.proof.options import Expectations
from obverse.proof.outcomes import Outcomes
from obverse.proof.perturbations import BUILT_IN, perturbed
from obverse.records import Record
from obverse.spec import TrainSpec, names_of

_ROWS_SCORED = 2000


def all_cures(*specs: TrainSpec) -> TrainSpec:
    """A spec with the cures of all the `specs`, whose files of phrases must have been read."""
    found = TrainSpec().model_dump(include=set(names_of("cure", but=names_of("table"))))
    for spec in specs:
        for name in found.keys() & spec.changed.keys():
            value = getattr(spec, name)
            found[name] = (
                [*dict.fromkeys(found[name] + value)] if isinstance(value, list) else value
            )
    return TrainSpec.of(**found)


def without_cures(spec: TrainSpec, names: Iterable[str]) -> TrainSpec:
    """The cures of a `spec`, less those whose test or phrase is among `names`, in any case."""
    gone, kept = {name.casefold() for name in names}, all_cures(spec).changed
    for name, value in list(kept.items()):
        if isinstance(value, list):
            kept[name] = [v for v in value if not gone & {v.casefold(), f"{name}: {v}".casefold()}]
        elif name in gone:
            del kept[name]
    return TrainSpec.of(**kept)


def run_suite(
    answers: Answers,
    texts: Sequence[Record],
    labels: Sequence[int] | Classes | None,
    cures: TrainSpec,
    expected: Expectations,
    pairs: Pairs | None = None,
    built_in: bool = True,
) -> Outcomes:
    """Test a classifier.

    Args:
        answers: The classifier.
        texts: The texts to make cases from.
        labels: The class of each, with `NONE` for one that has no label; or None if none has.
        cures: Names the cures to test.
        expected: What the classifier must do.
        pairs: Pairs of either kind to test.
        built_in: Whether to run the built-in tests even if they cannot change the verdict.
    """
    truth = [NONE] * len(texts) if labels is None else map(int, labels)
    rows = [(text, label) for text, label in zip(texts, truth, strict=True) if text]
    known = {text: label for text, label in rows if label != NONE}
    if not rows:
        raise ObverseError("There is no text to make test cases from.")
    if expected.min_accuracy is not None and not known:
        raise ObverseError("--min-accuracy needs labels. Name their column with --label.")
    rng = np.random.default_rng(expected.seed)
    distinct = list(dict.fromkeys(text for text, _ in rows))
    distinct = [distinct[at] for at in rng.permutation(len(distinct))]
    # Classes take turns, so that a rare one has its cases too.
    some = distinct if known else distinct[:_ROWS_SCORED]
    classes = [known.get(text, NONE) for text in some] if known else answers.likeliest(some)
    ordered = [some[at] for at in turns(answers.marks(classes))] + distinct[len(some) :]

    tests = [
        (name, True, cases)
        for cure in cures_of(cures, Inputs(Examples("the texts", distinct), pairs))
        for name, cases in cure.tests(ordered, expected.rows, expected.seed).items()
    ]
    for name, change in BUILT_IN.items() if expected.strict or built_in else ():
        cases = list(changed_cases(ordered[: expected.rows], partial(perturbed, change, rng)))
        tests.append((name, expected.strict and bool(cases), cases))  # some scripts have no case
    outcomes = [run_test(answers, *test, known, expected.max_failures) for test in tests]

    scored = ordered[:_ROWS_SCORED]
    decided = answers.decided(scored)
    right = as_classes(answers.questions, (known.get(text, NONE) for text in scored))
    outcomes.append(answers_vary(decided, right))
    if expected.min_accuracy is not None:
        labelled = [row for row in rows if row[1] != NONE]
        decided = answers.decided([text for text, _ in labelled])
        right = as_classes(answers.questions, (label for _, label in labelled))
        outcomes.append(reaches_accuracy(answers, decided, right, expected.min_accuracy))
    elif known:
        has = right != NONE
        outcomes.append(beats_chance(answers, decided[has], right[has]))
    return Outcomes(
        outcomes, expected.max_failures, list(labels_never_found(answers, decided, right))
    )
