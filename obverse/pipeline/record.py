"""The `record` stage: saves the results in `results/` and logs them to MLflow.

It has no outputs for DVC, so it runs every time, and skips whatever is already recorded.
"""

import hashlib
import json
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from obverse.errors import warn
from obverse.pipeline.champion_scores import failed_tests, held_out_scores
from obverse.pipeline.fingerprints import file_hash
from obverse.pipeline.results import merge_results
from obverse.pipeline.tracking.champion import challenge
from obverse.pipeline.tracking.registry import register_model
from obverse.pipeline.tracking.runs import SeedRun, log_study
from obverse.pipeline.tracking.store import TrackingUnavailable, connect
from obverse.research.studies.runs import ARM
from obverse.settings import Settings

# These settings choose which runs a study has. They do not describe how any one run was made.
_NOT_PARAMETERS = ("encoders", "encoder", "methods", "method", "k", "seeds", "seed", "both_grids")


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
    """
    for name in names:
        tables, results = data / "tables" / name, project / "results"
        table = pl.read_parquet(tables / "table.parquet")
        merge_results(table, settings.preset, results / f"{name}.csv")
        if (tables / "gains.parquet").exists() and len(
            gains := pl.read_parquet(tables / "gains.parquet")
        ):
            rounded = gains.with_columns(
                pl.col("gain", "low", "high").round(2), pl.col("^p(_seeds)?$").round_sig_figs(2)
            )
            merge_results(rounded, settings.preset, results / "gains" / f"{name}.csv")
    try:
        with connect(project) as client:
            for name in names:
                shared = _parameters(settings, name) | _data_hashes(settings, data, name)
                runs = list(_seed_runs(data / "scores" / name, data / "judged" / name))
                parent, count = log_study(client, shared, runs, _commit(project))
                if count:
                    say(f"Logged {count} runs of {name} to MLflow.")
                if name in settings.studies.files:
                    folder = data / "models" / name
                    digest = file_hash(folder / "model.json")
                    if version := register_model(client, parent, name, folder, digest):
                        say(f"Registered models:/{name}/{version}.")
                    study = settings.studies.files[name], inputs or project
                    measure, tests = partial(held_out_scores, *study), partial(failed_tests, *study)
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


def _data_hashes(settings: Settings, data: Path, name: str) -> dict[str, str]:
    """The SHA-256 of the study's data: its corpus and lexicon, pinned files or user's files."""
    if name in settings.studies.files:
        lines = (data / "fingerprints" / "files" / name).read_text(encoding="utf-8").splitlines()
        digests = [line.split()[0] for line in lines]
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
