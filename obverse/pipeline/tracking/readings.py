"""Readings of a champion in production, each as a run in MLflow. They hold figures, and no rows."""

import hashlib
import json
from pathlib import Path

from obverse.pipeline.fingerprints import file_hash
from obverse.pipeline.kinds import Reading, Watch
from obverse.pipeline.tracking.bulk import NewRun, start_run
from obverse.pipeline.tracking.champion import champion_of
from obverse.pipeline.tracking.runs import KEY
from obverse.pipeline.tracking.store import Tracker

_WATCHED, _BASELINE = "obverse_watch", "obverse_baseline"


def log_reading(tracker: Tracker, name: str, folder: Path, watch: Watch) -> Reading | None:
    """Take a reading and log it, unless the last one was of the same champion and files.

    Args:
        tracker: The connection to MLflow.
        name: The study, and its registered model.
        folder: The champion's folder.
        watch: Takes the reading.

    Returns:
        The reading, or None if there is no new one, or no champion.
    """
    if not (champion := champion_of(tracker, name)):
        return None
    version = str(champion.version)
    key = hashlib.sha256(repr([version, *map(file_hash, watch.files)]).encode()).hexdigest()
    earlier = tracker.mlflow.search_runs(
        [tracker.experiment],
        f"tags.{_WATCHED} = '{name}' AND attributes.status = 'FINISHED'",
        max_results=1,
        order_by=["attributes.start_time DESC"],
    )
    last = earlier[0].data.tags if earlier else {}
    if last.get(KEY) == key:
        return None
    reading = watch.read(folder, json.loads(last.get(_BASELINE, "null")))
    tags = {_WATCHED: name, KEY: key, _BASELINE: json.dumps(reading.baseline)}
    tags |= {"moved": "; ".join(reading.moves)} if reading.moves else {}
    metrics = [(metric, value, 0) for metric, value in reading.metrics.items()]
    run = NewRun(f"{name} in production", tags, {"champion": version}, metrics)
    tracker.mlflow.set_terminated(start_run(tracker.mlflow, tracker.experiment, run))
    return reading
