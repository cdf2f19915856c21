"""Whether the model that a study cured may become the champion."""

from collections.abc import Iterator
from pathlib import Path

from obverse.encoding.config_files import read_json
from obverse.io.inputs import read_inputs
from obverse.io.phrases import with_listed_phrases
from obverse.io.production import untrained_rows
from obverse.pipeline.files.champions import StudyModel
from obverse.pipeline.files.gate import verdict_of
from obverse.pipeline.files.settings import CureStudy
from obverse.pipeline.kinds import Cures
from obverse.proof.answers import Answers
from obverse.proof.cured import judge_cure
from obverse.proof.gate import FEWEST_ROWS, failed_tests
from obverse.proof.options import Expectations
from obverse.proof.suite import all_cures, run_suite
from obverse.spec import TrainSpec
from obverse.tuning.cured_model import RECORD
from obverse.tuning.split import split


def judge_cured(
    study: CureStudy, project: Path, candidate: Path, champion: Path | None, in_force: Cures
) -> tuple[list[str], Cures]:
    """As `gate.judge`. The candidate must have passed against its base, and then the champion.

    Args:
        study: Names the files, the cures, the tolerance and the retired tests.
        project: The folder that the files' paths start from.
        candidate: The cured model's folder.
        champion: The champion's folder, if there is a champion.
        in_force: The cures of earlier champions, whose tests have not been retired.
    """
    if not (own := read_json(candidate, RECORD)["verdict"])["passed"]:
        reasons = own["reasons"] or ["the verdict of its cure refuses it"]
        return [f"beside its base model, {reasons[0]}", *reasons[1:]], in_force
    spec = with_listed_phrases(TrainSpec.of(**study.changed), project)
    if not champion:
        return [], all_cures(spec).changed
    inputs = read_inputs(study.data, spec, project, study.group)
    parts, new = split(inputs, spec, study.max_rows), StudyModel.load(candidate, study.device)
    expected = Expectations(tolerance=study.tolerance, seed=study.seed)

    def objections(old: StudyModel, inherited: TrainSpec) -> Iterator[str]:
        own, wanted = (untrained_rows(files, old.trained_on) for files in (parts.own, parts.wanted))
        if sum(len(file.texts) for file in (*own, *wanted)) >= FEWEST_ROWS:
            unseen = parts._replace(own=own, wanted=wanted)
            yield from judge_cure(old.scorer, new.scorer, unseen, expected, spec, inherited).reasons
            return
        # Rows that the champion was trained on make cases, but show no accuracy.
        texts, cures = (
            [text for file in parts.own for text in file.texts],
            all_cures(inherited, spec),
        )
        after, before = (
            run_suite(Answers(one.scorer), texts, None, cures, expected, built_in=False)
            for one in (new, old)
        )
        yield from failed_tests(after, before)

    return verdict_of(study, new, spec, champion, in_force, objections)
