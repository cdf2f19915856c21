"""Many finished runs at once, written straight into the project's run_id MLflow database.

MLflow has no call for that, and takes three transactions for each run.
"""

import sqlite3
import time
import uuid
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

_SECONDS_TO_WAIT = 60


class NewRun(NamedTuple):
    """A finished run to add.

    Attributes:
        name: The name that MLflow shows.
        tags: Its tags.
        parameters: Its parameters.
        metrics: Each is (name, value, step). `insert_runs` takes only finite values.
    """

    name: str
    tags: dict[str, str]
    parameters: dict[str, str]
    metrics: list[tuple[str, float, int]]


def insert_runs(database: Path, like: str, runs: Sequence[NewRun]) -> None:
    """Add the runs in one transaction.

    Args:
        database: MLflow's SQLite file.
        like: The id of a finished run that MLflow itself made. The new runs copy its other fields,
            such as the experiment and the status.
        runs: The runs to add.
    """
    now = int(time.time() * 1000)
    with closing(sqlite3.connect(database, _SECONDS_TO_WAIT)) as connection, connection:
        connection.row_factory = sqlite3.Row
        template_row = dict(
            connection.execute("SELECT * FROM runs WHERE run_uuid = ?", [like]).fetchone()
        )

        def insert(table: str, rows: list[dict[str, Any]]) -> None:
            if rows:
                columns, slots = ", ".join(rows[0]), ", ".join(f":{name}" for name in rows[0])
                connection.executemany(f"INSERT INTO {table} ({columns}) VALUES ({slots})", rows)

        for run in runs:
            run_id = {"run_uuid": uuid.uuid4().hex}
            artifacts = template_row["artifact_uri"].replace(like, run_id["run_uuid"])
            facts = {
                "name": run.name,
                "artifact_uri": artifacts,
                "start_time": now,
                "end_time": now,
            }
            insert("runs", [template_row | run_id | facts])
            tags = run.tags | {"mlflow.runName": run.name}
            for table, values in (("tags", tags), ("params", run.parameters)):
                insert(
                    table, [run_id | {"key": key, "value": value} for key, value in values.items()]
                )
            metrics = [
                run_id
                | {"key": key, "value": value, "step": step, "timestamp": now, "is_nan": False}
                for step, key, value in sorted({(s, k, v) for k, v, s in run.metrics})
            ]
            insert("metrics", metrics)
            insert("latest_metrics", list({row["key"]: row for row in metrics}.values()))
