"""The `record` stage: saves the results in `results/` and logs them to MLflow.

It has no outputs for DVC, so it runs every time, and skips whatever is already recorded.
"""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from obverse.errors import warn
from obverse.pipeline.kinds import StudyKind
from obverse.pipeline.latest import WritePaperFiles, keep_latest
from obverse.pipeline.publishing import digest_of, model_folder, publish, publish_champion
from obverse.pipeline.results import save_results
from obverse.pipeline.runs import ARM
from obverse.pipeline.settings import ProjectSettings
from obverse.pipeline.stage import home_of
from obverse.pipeline.tables import Study
from obverse.pipeline.tracking.champion import challenge
from obverse.pipeline.tracking.failures import TrackingUnavailable
from obverse.pipeline.tracking.readings import log_reading
from obverse.pipeline.tracking.registry import register_model
from obverse.pipeline.tracking.runs import SeedRun, closing_runs, log_study
from obverse.pipeline.tracking.store import connect
from obverse.pipeline.tracking.summary import Summary, summary_metrics

# These settings choose which runs a study has. They do not describe how any one run was made.
_NOT_PARAMETERS = (
    "encoders encoder methods method k seeds seeds_at_once seed both_grids baseline".split()
)


class Recorded(NamedTuple):
    """What became of a run's results.

    Attributes:
        experiment: The MLflow experiment, or None if MLflow could not be reached.
        refusals: Why a study's new model did not become the champion, by the study's name.
        alerts: What has moved in production, by the study's name.
    """

    experiment: str | None
    refusals: dict[str, str]
    alerts: dict[str, str]


def record(
    settings: ProjectSettings,
    project: Path,
    data: Path,
    names: list[str],
    write_paper_files: WritePaperFiles,
    say: Callable[[str], object] = print,
    inputs: Path | None = None,
) -> Recorded:
    """Merge each study's table into `results/`, log its runs, and register and watch its model.

    The files are written first, so the results survive if MLflow is down. Those of a study that
    makes a model wait for the gate, since they are always the champion's.

    Args:
        settings: The parameters of the run.
        project: The folder that holds `results/` and the local MLflow store.
        data: The folder of the stages' outputs.
        names: The studies to record.
        write_paper_files: Writes a study's tables and figures, for MLflow and `data/figures`.
        say: Receives each message for the user.
        inputs: The folder that the paths of users' files start from, if it is not `project`.

    Raises:
        TrackingRefused: If MLflow refuses, as it does with an old schema or a wrong password.
    """
    home, studies, summaries = home_of(project), settings.studies.by_name, {}
    candidates, refusals, alerts = {}, dict[str, str](), dict[str, str]()
    for name in names:
        study = Study.read(tables := data / "tables" / name)
        hashes = studies[name].data_hashes(name, data)
        shared = _parameters(settings, name) | hashes.parameters
        setting = hashlib.sha256(json.dumps(shared, sort_keys=True).encode()).hexdigest()[:12]
        if gate := studies[name].gate(inputs or project):
            results = {
                "preset": settings.preset,
                "setting": setting,
                "rows": study.table.to_dicts(),
            }
            candidates[name] = gate, data / "candidates" / name, results
        else:
            save_results(study, settings.preset, setting, project / "results")
        paper = keep_latest(tables, home, write_paper_files)
        (data / "figures").mkdir(exist_ok=True)
        for figure in paper.glob("figure.*"):
            shutil.copyfile(figure, data / "figures" / f"{name}{figure.suffix}")
        choices = _choices(studies[name], data / "fingerprints" / "methods" / name)
        summaries[name] = shared, Summary(choices, summary_metrics(study), hashes.data_sets, paper)
    try:
        with connect(home) as client:
            for name, (shared, summary) in summaries.items():
                runs = list(_seed_runs(data / "scores" / name, data / "judged" / name))
                with closing_runs(client, name):
                    parent, count = log_study(client, shared, runs, _commit(home), summary)
                if count:
                    say(f"Logged {count} runs of {name} to MLflow.")
                if name not in candidates:
                    continue
                gate, folder, results = candidates[name]
                if version := register_model(client, parent, name, folder, str(digest_of(folder))):
                    say(f"Registered models:/{name}/{version}.")
                if verdict := challenge(client, name, folder, gate):
                    say(verdict.sentence)
                    refusals |= {} if verdict.promoted else {name: verdict.sentence}
                for place in dict.fromkeys([project, home]):
                    publish_champion(client, name, place, (folder, results))
                watch = studies[name].watch(inputs or project)
                if watch and (
                    reading := log_reading(client, name, model_folder(project, name), watch)
                ):
                    say(f"{name}: {reading.summary}")
                    if reading.moves:
                        alerts[name] = f"In the study {name}, {', and '.join(reading.moves)}."
                        say(alerts[name])
            return Recorded(client.experiment, refusals, alerts)
    except TrackingUnavailable as error:
        warn(f"{error} Nothing is lost: the next run logs these results, and judges any new model.")
    for name, (gate, folder, results) in candidates.items():
        # A first model needs no comparison, so it need not wait for MLflow.
        if model_folder(home, name).exists() or (project / "results" / f"{name}.csv").exists():
            continue
        if reasons := gate(folder, None, {})[0]:
            say(refusals.setdefault(name, f"The first model of {name} is refused: {reasons[0]}."))
        else:
            publish(project, name, folder, results)
    return Recorded(None, refusals, alerts)


def watched_files(settings: ProjectSettings, project: Path) -> list[Path]:
    """The user's files in `project` on which `record` watches the champions of these `settings`."""
    watches = (study.watch(project) for study in settings.studies.by_name.values())
    return [file for watch in watches if watch for file in watch.files]


def _flatten(tree: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, str(value)


def _parameters(settings: ProjectSettings, name: str) -> dict[str, str]:
    study = settings.studies.by_name[name]
    own = study.model_dump(exclude=set(_NOT_PARAMETERS))
    if study.parameter_order:
        changed = study.model_dump(exclude_defaults=True)
        own = {key: own[key] for key in (*study.parameter_order, *changed) if key in own}
    own |= settings.model_dump(include=set(study.shared_sections))
    general = {"study": name, "preset": settings.preset, "precision": settings.precision}
    return general | dict(_flatten(own))


def _choices(study: StudyKind, methods: Path) -> dict[str, str]:
    """The settings that choose which runs the study has, and its outside methods' source."""
    chosen = study.model_dump(include=set(_NOT_PARAMETERS))
    sources = json.loads(methods.read_bytes()) if methods.exists() else {}
    chosen |= {f"source.{one.replace(':', '.')}": digest[:12] for one, digest in sources.items()}
    return {f"study.{key}": str(value) for key, value in chosen.items()}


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
