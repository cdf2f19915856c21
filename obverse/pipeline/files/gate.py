"""Whether a `files` study's new model may become the champion, by the gate of `obverse compare`."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from obverse.errors import ObverseError
from obverse.evaluation.scorer import questions_of
from obverse.io.inputs import Inputs, read_inputs
from obverse.io.production import untrained_rows
from obverse.model.trained import Model, spec_of
from obverse.pipeline.files.champions import StudyModel
from obverse.pipeline.files.production import production_gain
from obverse.pipeline.files.settings import FileStudy
from obverse.pipeline.kinds import Cures
from obverse.proof.answers import Answers
from obverse.proof.gate import FEWEST_ROWS, answers_of, compare, failed_tests
from obverse.proof.held_out import held_out_objections, lacking_classes
from obverse.proof.options import Expectations
from obverse.proof.suite import all_cures, run_suite, without_cures
from obverse.spec import TrainSpec


def judge(
    study: FileStudy, project: Path, candidate: Path, champion: Path | None, in_force: Cures
) -> tuple[list[str], Cures]:
    """The reasons to refuse a candidate, and the tests that are in force if it is promoted.

    Args:
        study: Names the files, the tolerance and the retired tests.
        project: The folder that the files' paths start from.
        candidate: The new model's folder.
        champion: The champion's folder, if there is a champion.
        in_force: The cures of earlier champions, whose tests have not been retired.
    """
    inputs = read_inputs(study.data, study, project, study.group)
    new = StudyModel.load(candidate)
    spec, objections = spec_of(new.scorer), partial(_objections, study, inputs, new)
    if not champion:
        return list(objections(None, TrainSpec())), all_cures(spec).changed
    return verdict_of(study, new, spec, champion, in_force, objections)


def verdict_of(
    study: FileStudy,
    new: StudyModel,
    cures: TrainSpec,
    champion: Path,
    in_force: Cures,
    objections: Callable[[StudyModel, TrainSpec], Iterable[str]],
) -> tuple[list[str], Cures]:
    """What `judge` gives where there is a champion.

    Args:
        study: Names the retired tests.
        new: The candidate.
        cures: Its cures.
        champion: The champion's folder.
        in_force: The cures of earlier champions.
        objections: Takes the champion and the cures whose tests are still in force.
    """
    try:
        old = StudyModel.load(champion)
        earlier = all_cures(TrainSpec.of(**in_force), spec_of(old.scorer))
        inherited = without_cures(earlier, study.retire)
        reasons = list(objections(old, inherited))
    except ObverseError as error:
        said = str(error).partition(". If they mean the same")[0].rstrip(".")
        return [f"they cannot be compared ({said}), so give the study a new name"], in_force
    for name in sorted(old.untestable - new.untestable - set(study.retire)):
        reasons.append(
            f"it lacks the champion's {name!r}, which the study's `retire` does not name"
        )
    outlived = tuple(
        f"the test {f'{kind}: {one}'!r}"
        for kind, given in inherited.changed.items()
        for one in (given if isinstance(given, list) else ())
        if one not in getattr(cures, kind)
    )
    if reasons and reasons[0].startswith(outlived):
        reasons[0] += ", and stays in force until you add its name to the study's `retire`"
    return reasons, all_cures(inherited, cures).changed


def _objections(
    study: FileStudy,
    inputs: Inputs,
    candidate: StudyModel,
    champion: StudyModel | None,
    inherited: TrainSpec,
) -> Iterator[str]:
    old, new = champion.scorer if champion else None, candidate.scorer
    if not isinstance(old, Model | None) or not isinstance(new, Model):
        raise ObverseError("the champion is a cured `base` model")
    expected = Expectations(tolerance=study.tolerance)
    tests = untrained_rows(
        inputs.tests, {*candidate.trained_on, *(champion.trained_on if champion else ())}
    )
    texts, cures = [text for test in tests for text in test.texts], all_cures(inherited, new.spec)
    if old and old.fields != new.fields:
        raise ObverseError("they read different numbers of text fields")
    gain = old and inputs.production and production_gain(old, new, inputs.production, study.seed)
    if gain and gain.is_loss(study.tolerance):
        yield gain.sentence
    if len(texts) < FEWEST_ROWS:  # training rows make cases, but show no accuracy
        texts += inputs.training.texts
        after, before = (
            run_suite(Answers(one), texts, None, cures, expected, built_in=False) if one else None
            for one in (new, old)
        )
        assert after
        yield from failed_tests(after, before)
        # What it gains in production, it may lose on rows like its training file's.
        tolerance = max(study.tolerance, 100 * (gain.new - gain.old) if gain else 0)
        yield from held_out_objections(old, new, tolerance, study.retire)
    elif old:
        if new.multi_label:  # the test files were read without the labels that it lacks
            yield from lacking_classes(old, new, study.retire)
        answers = answers_of([old, new], tests)
        yield from compare(answers[0], answers[1], tests, expected, TrainSpec(), inherited).reasons
    else:
        labels = [y for one in tests for y in questions_of(new).indices(one.labels, one.name)]
        found = run_suite(Answers(new), texts, labels, cures, expected, built_in=False)
        yield from failed_tests(found, None)
