"""What a study's parent run shows in MLflow, so that two experiments can be compared."""

import json
import re
import time
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from obverse.pipeline.tables import Study
from obverse.pipeline.tracking.bulk import storable
from obverse.pipeline.tracking.store import Tracker


class Summary(NamedTuple):
    """A whole experiment.

    Attributes:
        choices: The parameters that chose its runs, such as the methods.
        metrics: Its means and corrected p-values.
        data_sets: The name and the hash of each.
        files: A folder of its tables and figures.
    """

    choices: dict[str, str]
    metrics: dict[str, float]
    data_sets: list[tuple[str, str]]
    files: Path


def summary_metrics(study: Study) -> dict[str, float]:
    """A `study`'s means as `METRIC/METHOD/kK`, and its tests as `gain/…` and `p/…`."""
    several = study.table["encoder"].n_unique() > 1

    def name(row: dict[str, object]) -> str:
        parts = row["metric"], several and row["encoder"], row["method"], row["variant"]
        words = [*filter(None, parts), *([f"k{row['k']}"] if row["k"] else [])]
        return "/".join(re.sub(r"[^\w.-]|\.\.+", "_", str(word)) for word in words)

    metrics = {name(row): row["mean"] for row in study.table.to_dicts()}
    for row in study.tests.to_dicts():
        metrics |= {f"gain/{name(row)}": row["gain"], f"p/{name(row)}": row["p_holm"]}
    return {key: value for key, value in metrics.items() if value is not None}


def seed_filter(tag: str) -> str:
    """The search that selects the seeds with this `tag`: all those of one experiment."""
    return f"tags.{tag} = 'yes'"


def log_summary(tracker: Tracker, parent: str, tag: str, summary: Summary) -> None:
    """Add a summary to a parent run. Doing so again adds nothing that matters.

    Args:
        tracker: The connection to MLflow.
        parent: The run's id.
        tag: The tag that all its seeds have.
        summary: What to show.
    """
    from mlflow.entities import Dataset, DatasetInput, Metric, Param, RunTag

    link = f"#/experiments/{tracker.experiment}/runs?searchFilter={quote(seed_filter(tag))}"
    note = f"[All its seeds]({link}), with those that earlier runs logged: `{seed_filter(tag)}`"
    now = int(time.time() * 1000)
    tracker.mlflow.log_batch(
        parent,
        [Metric(storable(name), value, now, 0) for name, value in summary.metrics.items()],
        [Param(storable(key), value) for key, value in summary.choices.items()],
        [RunTag("mlflow.note.content", note), RunTag("seeds", seed_filter(tag))],
    )
    sets = (
        Dataset(Path(name).name, digest[:16], "local", json.dumps({"uri": name}))
        for name, digest in summary.data_sets
    )
    tracker.mlflow.log_inputs(parent, list(map(DatasetInput, sets)))
    tracker.mlflow.log_artifacts(parent, str(summary.files))
