"""The release gate: may a new model replace the old one?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from obverse.audit.production_accuracy import held_out_answers
from obverse.cures.cure import Cure
from obverse.cures.registry import cures_of
from obverse.errors import ObverseError
from obverse.evaluation.intervals import takes_half_the_lead
from obverse.evaluation.marks import Classes, as_classes
from obverse.evaluation.predictions import classes_in_file
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.labels import label_key
from obverse.io.pairs import Pairs
from obverse.io.production import untrained_rows
from obverse.io.questions import NONE, Questions
from obverse.model.trained import spec_of
from obverse.proof.answers import Answers
from obverse.proof.evidence import LEVEL, chance_of
from obverse.proof.losses import FileComparison, compare_file, fall, losses, lost_labels
from obverse.proof.options import Expectations
from obverse.proof.outcomes import Outcomes
from obverse.proof.suite import all_cures, run_suite, without_cures
from obverse.records import Record
from obverse.spec import TrainSpec

FEWEST_ROWS = 10
"""On fewer labelled rows, hardly any loss could be told from chance."""


@dataclass(frozen=True)
class Comparison:
    """The gate's verdict, with its evidence.

    Attributes:
        reasons: Why the new model may not replace the old one. There is none if it may.
        files: Both models' figures on each file.
        old_tests: How the old model did in the behaviour tests.
        new_tests: How the new one did in the same tests.
        tolerance: The points of accuracy that it was allowed to lose.
        notes: What to know of the files, such as that their rows were trained on.
    """

    reasons: list[str]
    files: list[FileComparison]
    old_tests: Outcomes
    new_tests: Outcomes
    tolerance: float
    notes: list[str]

    @property
    def passed(self) -> bool:
        """Whether the new model may replace the old one."""
        return not self.reasons


def answers_of(scorers: Sequence[Scorer], files: Sequence[Examples]) -> list[Answers]:
    """The `scorers`' answers among all their classes. One must know each label of the `files`."""
    wanted = {label_key(label): label for file in files for label in file.counts}
    origin, spelled = " or ".join(file.name for file in files), []
    for scorer in scorers:
        # A model may lack a class, and is then wrong on it. One that has none is misnamed.
        own = scorer.labels
        if wanted.keys().isdisjoint(map(label_key, own)):
            own = classes_in_file(scorer, wanted.values(), origin)
        spelled.append(own)
    labels: list[Any] = list({label_key(y): y for own in spelled for y in own}.values())
    for scorer, own in zip(scorers, spelled, strict=True):
        others = {label_key(y) for other in spelled if other is not own for y in other}
        lacking = [label for key, label in wanted.items() if key not in map(label_key, own)]
        strange = [y for y in own if label_key(y) not in (*wanted, *others)]
        if lacking and strange:
            raise ObverseError(
                f"The {'old' if scorer is scorers[0] else 'new'} model lacks the labels "
                f"{lacking[:10]} of {origin}, and has {strange[:10]}. If they mean the same, use "
                "--rename OLD=NEW."
            )
    if unknown := [wanted[key] for key in sorted(wanted.keys() - map(label_key, labels))]:
        raise ObverseError(
            f"{origin} has the labels {unknown[:10]}, which neither model knows. Theirs are "
            f"{labels[:20]}. If they mean the same, use --rename OLD=NEW."
        )
    # A model of one label a row may give way to one of many. Its answer is then a set of one.
    tasks = [*map(questions_of, scorers), *(file.questions for file in files)]
    questions = Questions(labels, any(task.multi_label for task in tasks))
    return [Answers(one, questions, own) for one, own in zip(scorers, spelled, strict=True)]


def compare(
    old: Answers,
    new: Answers,
    files: Sequence[Examples],
    expected: Expectations,
    added: TrainSpec,
    inherited: TrainSpec,
    pairs: Pairs | None = None,
) -> Comparison:
    """Decide whether a new model may replace the old one.

    Args:
        old: The old model, from `answers_of`.
        new: The new one.
        files: Labelled rows that neither was trained on, with their groups if they have any.
        expected: What the new model must do.
        added: Cures of the new model that it does not record itself.
        inherited: The cures whose tests are in force, such as the old model's.
        pairs: Pairs of either kind to test both on.
    """
    own = all_cures(spec_of(new.scorer), added)
    files = untrained_rows(files, {*held_out_answers(old.scorer), *held_out_answers(new.scorer)})
    texts = [text for file in files for text in file.texts]
    questions = new.questions
    labels = [as_classes(questions, questions.indices(one.labels, one.name)) for one in files]
    if len(texts) < FEWEST_ROWS:
        raise ObverseError(
            f"Too little evidence: a comparison needs {FEWEST_ROWS} labelled rows, and there are "
            f"{len(texts)} that neither model is known to have been trained on."
        )
    moving = [one for one in new_cures(own, spec_of(old.scorer), texts) if one.removes_a_cue]
    rng, compared, reasons = np.random.default_rng(expected.seed), [], list[str]()
    for file, truth in zip(files, labels, strict=True):
        compared.append(found := compare_file(old, new, file, truth, moving, rng))
        right, after, before = (
            questions.answers(classes).ravel()
            for classes in (truth, _leanings(new, file.texts), _leanings(old, file.texts))
        )
        if found.moved and takes_half_the_lead(after == right, before == right, right):
            reasons.append(
                f"{fall(found.as_given.overall, file.name)}, over half of its lead on chance, so "
                "what the new model ignores or swaps seems to cause the label"
            )
    every_label = np.concatenate(labels)
    reasons += lost_labels(old, new, texts, every_label)
    reasons += losses(compared, expected.tolerance / 100)
    cures = all_cures(inherited, own)
    tests = [
        run_suite(one, texts, every_label, cures, expected, pairs, False) for one in (old, new)
    ]
    notes = [str(one) for file in files for one in file.problems if one.kind == "overlap"]
    reasons = [*failed_tests(tests[1], tests[0]), *reasons]
    return Comparison(reasons, compared, tests[0], tests[1], expected.tolerance, notes)


def failed_tests(new: Outcomes, old: Outcomes | None) -> Iterator[str]:
    """The failures among the `new` outcomes that refuse the model, beside any `old` ones.

    A narrow failure does so only if the old model surely does better. Otherwise a model that is
    nearly cured could never replace one that is not cured at all.
    """
    before = {test.name: test.failures for test in old.tests} if old else {}
    for test in new.failed:
        is_excused = test.narrowly and test.name in before
        if (
            not is_excused
            or chance_of(test.failures, test.failures + before[test.name], 0.5) < LEVEL
        ):
            yield f"the test {test.sentence}"


def new_cures(new: TrainSpec, old: TrainSpec, texts: list[Record]) -> list[Cure]:
    """The cures, for these `texts`, that a `new` spec has and an `old` one lacks."""
    known = all_cures(old).changed.items()
    names = [name for name, value in known if not isinstance(value, list)]
    names += [f"{name}: {one}" for name, value in known if isinstance(value, list) for one in value]
    return cures_of(without_cures(new, names), Inputs(Examples("the texts", texts)))


def _leanings(answers: Answers, texts: Sequence[Record]) -> Classes:
    """The decisions, or where there is none the likeliest class: abstaining shows no cause."""
    decided = answers.decided(texts)
    return np.where(decided == NONE, answers.likeliest(texts), decided)
