"""The `train` stage of a study with a `base`: cures that model once for each seed."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import Path as Archive

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import short_name
from obverse.errors import warn
from obverse.hardware import Device
from obverse.io.inputs import Inputs, metric_of_test, read_inputs
from obverse.io.phrases import with_listed_phrases
from obverse.io.production import row_digest
from obverse.pipeline.checkpoints import finished_parts, joined
from obverse.pipeline.files.champions import TRAINED_ON
from obverse.pipeline.files.settings import CureStudy
from obverse.pipeline.runs import Arm, run_table
from obverse.proof.changes import Change
from obverse.proof.gate import Comparison
from obverse.proof.options import Expectations
from obverse.report.comparison import verdict_lines
from obverse.spec import TrainSpec
from obverse.tuning.split import split
from obverse.workflow.curing import Curing, cure_classifier, load_curable

_RUNS, _ABOUT = "runs.parquet", "about.json"


def cure_study(
    study: CureStudy, project: Path, checkpoints: Path, model: Path, scores: Path, device: Device
) -> None:
    """Write each seed's figures, and the first seed's model: the best one's would be biased.

    Args:
        study: The base model, the files and the cures.
        project: The folder that the study's paths start from.
        checkpoints: Keeps each finished seed, and the state of an unfinished one.
        model: The model folder to write.
        scores: The folder to write the runs to.
        device: Where to train.
    """
    shared = with_listed_phrases(TrainSpec(device=device).but(**study.changed), project)
    inputs = read_inputs(study.data, shared, project, study.group)
    base = str(project / study.base) if (project / study.base).exists() else study.base

    def cure(seed: int, part: Path) -> None:
        spec, is_kept = shared.but(seed=seed), seed == study.seed
        expected = Expectations(tolerance=study.tolerance, seed=seed)
        with TemporaryDirectory(dir=part.parent) as unkept:
            out, state = part if is_kept else Path(unkept), checkpoints / f"seed-{seed}.pt"
            job = Curing(base, out, study.tuning, expected, study.rename, state)
            tell = warn if is_kept else lambda _: None
            found = cure_classifier(job, load_curable(job), inputs, spec, tell)
        old, new = (Arm(short_name(study.base), name) for name in ("original", "cured"))
        changes = dict(_metrics(found, inputs))
        records = old.records(seed, {name: 100 * one.old for name, one in changes.items()})
        records += new.records(seed, {name: 100 * one.new for name, one in changes.items()})
        records += new.records(seed, {"passed": 100 * found.passed})
        run_table(records).write_parquet(part / _RUNS)
        lines = [line.removeprefix("- ") for line in verdict_lines(found)]
        (part / _ABOUT).write_text(json.dumps({"design": "files", "verdict": lines}))

    seeds = range(study.seed, study.seed + study.seeds)
    parts = finished_parts(checkpoints, {f"seed-{seed}": partial(cure, seed) for seed in seeds})
    with atomic_folder(model) as folder:
        _unpack(parts[0], folder)
        taught = split(inputs, shared, study.max_rows).taught
        (folder / TRAINED_ON).write_text(json.dumps(_digests(taught)))
    with atomic_folder(scores) as folder:
        joined(parts, "runs").write_parquet(folder / _RUNS)
        (folder / _ABOUT).write_bytes((parts[0] / _ABOUT).read_bytes())


def _metrics(found: Comparison, inputs: Inputs) -> Iterator[tuple[str, Change]]:
    """The changes that were `found`, under names like those of a study with no `base`."""
    own = [metric_of_test(at, test.name) for at, test in enumerate(inputs.tests, 1)] or ["accuracy"]
    for at, file in enumerate(found.files):
        is_pairs = inputs.pairs and file.name.endswith(inputs.pairs.name)
        name = own[at] if at < len(own) else "pairs" if is_pairs else "production"
        yield name, file.as_given.overall
        if file.moved:
            yield f"{name}_moved", file.moved.overall


def _unpack(part: Archive, folder: Path) -> None:
    for file in part.iterdir():
        if file.name not in (_RUNS, _ABOUT):
            with file.open("rb") as source, (folder / file.name).open("wb") as target:
                shutil.copyfileobj(source, target)


def _digests(taught: Inputs) -> list[str]:
    sides = (text for pair in taught.every_pair for text in (pair.text, pair.revised))
    production = taught.production.examples.texts if taught.production else ()
    return sorted(set(map(row_digest, [*taught.training.texts, *sides, *production])))
