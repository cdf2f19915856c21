"""The `record` stage: saves the results in `results/` and logs them to MLflow.

It has no outputs for DVC, so it runs every time, and skips whatever is already recorded.
"""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from obverse.errors import warn
from obverse.pipeline.files.champion_scores import failed_tests, held_out_scores
from obverse.pipeline.fingerprints import file_hash
from obverse.pipeline.latest import keep_latest
from obverse.pipeline.results import save_results
from obverse.pipeline.settings import Settings
from obverse.pipeline.stage import home_of
from obverse.pipeline.tracking.champion import challenge
from obverse.pipeline.tracking.failures import TrackingUnavailable
from obverse.pipeline.tracking.registry import register_model
from obverse.pipeline.tracking.runs import SeedRun, log_study
from obverse.pipeline.tracking.store import connect
from obverse.pipeline.tracking.summary import Summary, summary_metrics
from obverse.research.report.tables import Study
from obverse.research.studies.runs import ARM

# These settings choose which runs a study has. They do not describe how any one run was made.
_NOT_PARAMETERS = (
    "encoders encoder methods method k seeds seeds_at_once seed both_grids baseline".split()
)


def record(
    settings: Settings,
    project: Path,
    data: Path,
    names: list[str],
    say: Callable[[str], object] = print,
    inputs: Path | None = None,
) -> str | None:
    """Merge each study's table into `results/`, then log its runs and register its model.

    The files are written first, so the results survive if MLflow is down.

    Args:
        settings: The parameters of the run.
        project: The folder that holds `results/` and the local MLflow store.
        data: The folder of the stages' outputs.
        names: The studies to record.
        say: Receives each message for the user.
        inputs: The folder that the paths of users' files start from, if it is not `project`.

    Returns:
        The MLflow experiment, or None if MLflow could not be reached.

    Raises:
        TrackingRefused: If MLflow refuses, as it does with an old schema or a wrong password.
    """
    home, summaries = home_of(project), {}
    for name in names:
        study, hashes = (
            Study.read(tables := data / "tables" / name),
            _data_hashes(settings, data, name),
        )
        shared = _parameters(settings, name) | hashes
        setting = hashlib.sha256(json.dumps(shared, sort_keys=True).encode()).hexdigest()[:12]
        save_results(study, settings.preset, setting, project / "results")
        paper = keep_latest(tables, home)
        (data / "figures").mkdir(exist_ok=True)
        for figure in paper.glob("figure.*"):
            shutil.copyfile(figure, data / "figures" / f"{name}{figure.suffix}")
        sets = _data_sets(settings, data, name, hashes["data_sha256"])
        summaries[name] = (
            shared,
            Summary(_choices(settings, data, name), summary_metrics(study), sets, paper),
        )
    try:
        with connect(home) as client:
            for name, (shared, summary) in summaries.items():
                runs = list(_seed_runs(data / "scores" / name, data / "judged" / name))
                parent, count = log_study(client, shared, runs, _commit(home), summary)
                if count:
                    say(f"Logged {count} runs of {name} to MLflow.")
                if name in settings.studies.files:
                    folder = data / "models" / name
                    digest = file_hash(folder / "model.json")
                    if version := register_model(client, parent, name, folder, digest):
                        say(f"Registered models:/{name}/{version}.")
                    own = settings.studies.files[name], inputs or project
                    measure, tests = partial(held_out_scores, *own), partial(failed_tests, *own)
                    if verdict := challenge(client, name, folder, measure, tests):
                        say(verdict)
            return client.experiment
    except TrackingUnavailable as error:
        warn(f"{error} The results are saved; the next run logs them.")
        return None


def _flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, str(value)


def _parameters(settings: Settings, name: str) -> dict[str, str]:
    own = settings.studies[name].model_dump(exclude=set(_NOT_PARAMETERS))
    if name in settings.studies.offsets:
        own["solver"] = settings.solver.model_dump()
    general = {"study": name, "preset": settings.preset, "precision": settings.precision}
    return general | dict(_flatten(own))


def _choices(settings: Settings, data: Path, name: str) -> dict[str, str]:
    """The settings that choose which runs the study has, and its outside methods' source."""
    chosen = settings.studies[name].model_dump(include=set(_NOT_PARAMETERS))
    methods = data / "fingerprints" / "methods" / name
    sources = json.loads(methods.read_bytes()) if methods.exists() else {}
    chosen |= {f"source.{one.replace(':', '.')}": digest[:12] for one, digest in sources.items()}
    return {f"study.{key}": str(value) for key, value in chosen.items()}


def _file_digests(settings: Settings, data: Path, name: str) -> list[list[str]]:
    """The SHA-256 and the name of each of the user's files in the study, with its data first."""
    study = settings.studies.files.get(name) or settings.studies.comparisons.get(name)
    if not study or not study.data:
        return []
    lines = (data / "fingerprints" / "files" / name).read_text(encoding="utf-8").splitlines()
    return [line.split(maxsplit=1) for line in lines]


def _data_sets(settings: Settings, data: Path, name: str, digest: str) -> list[tuple[str, str]]:
    """The name and the hash of each data set. `digest` is that of a corpus or a suite."""
    if files := _file_digests(settings, data, name):
        return list(dict.fromkeys((file, one) for one, file in files))
    comparison = settings.studies.comparisons.get(name)
    return [(str(comparison.suite if comparison else settings.studies.corpus_of(name)), digest)]


def _data_hashes(settings: Settings, data: Path, name: str) -> dict[str, str]:
    """The SHA-256 of the study's data: its corpus and lexicon, pinned files or user's files."""
    if digests := [digest for digest, _ in _file_digests(settings, data, name)]:
        rest = hashlib.sha256("".join(digests[1:]).encode()).hexdigest()
        return {"data_sha256": digests[0], "pairs_and_tests_sha256": rest}
    if name in settings.studies.comparisons:
        pinned = json.loads((data / "scores" / name / "about.json").read_bytes())["sources_sha256"]
        return {"data_sha256": hashlib.sha256("".join(pinned).encode()).hexdigest()}
    files = {"data_sha256": data / "corpora" / f"{settings.studies.corpus_of(name)}.parquet"}
    if name in settings.studies.diffusion:
        files["lexicon_sha256"] = data / "lexicons" / f"{name}.parquet"
    return {key: file_hash(path) for key, path in files.items()}


def _commit(project: Path) -> str:
    command = ["git", "-C", str(project), "rev-parse", "HEAD"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return "none"


def _seed_runs(scores: Path, judged: Path) -> Iterator[SeedRun]:
    tables = (pl.read_parquet(one / "runs.parquet") for one in (scores, judged) if one.exists())
    rows = pl.concat(tables).with_columns(step=0)
    if (scores / "curves.parquet").exists():
        rows = pl.concat([rows, pl.read_parquet(scores / "curves.parquet")])
    key = [*ARM, "seed"]
    grouped = rows.group_by(key, maintain_order=True).agg("metric", "value", "step")
    for *values, metrics, numbers, steps in grouped.rows():
        parameters = dict(zip(key, map(str, values), strict=True))
        yield SeedRun(parameters, list(zip(metrics, numbers, steps, strict=True)))
