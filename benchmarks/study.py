"""A tenth of the `paper` preset's `imdb` study through `obverse run`, beside a plain script."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks import data
from benchmarks.timing import Records, cold_cache, compared, interleave

_ENCODER = "sentence-transformers/all-distilroberta-v1"
_MOST_POINTS = 0.5
# Single runs on files of their own, which would double the text to encode.
_LEFT_OUT = ("wang_culotta", "original/24k")


def _project() -> tuple[Path, list[str]]:
    """A new project that holds every tenth row of each split and label, and the edits to run it."""
    import polars as pl

    from obverse.pipeline.project import create_project
    from obverse.research.corpora.public import imdb
    from obverse.settings import read_yaml

    shutil.rmtree(project := data.WORK / "study", ignore_errors=True)
    create_project(project)
    tenth = imdb(data.source).filter(pl.int_range(pl.len()).over("split", "label") % 10 == 0)
    tenth.write_parquet(project / "tenth.parquet")
    methods = read_yaml(project / "presets" / "paper.yaml")["studies"]["offsets"]["imdb"]["methods"]
    changes = {
        "corpora.imdb.source": "tenth.parquet",
        "studies.offsets.imdb.encoders": [_ENCODER],
        "studies.offsets.imdb.data.extras": ["reviews"],
        "studies.offsets.imdb.methods": [m for m in methods if not m.startswith(_LEFT_OUT)],
    }
    return project, [f"{key}={json.dumps(value)}" for key, value in changes.items()]


def run() -> Records:
    """One run each, from a cold process with no vector, stage or database made."""
    import polars as pl

    from obverse.encoding.catalogue import describe, locate
    from obverse.research.studies.runs import ARM

    project, edits = _project()
    locate(describe(_ENCODER))
    own = ("MLFLOW_TRACKING_URI", "PREFECT_API_URL", "PREFECT_HOME", "OBVERSE_DASK")

    def python(*arguments: str) -> None:
        variables = {name: value for name, value in os.environ.items() if name not in own}
        variables["PYTHONPATH"] = str(data.ROOT)
        with (project / f"{arguments[0]}.log").open("w") as log:
            command = [sys.executable, "-m", *arguments]
            subprocess.run(command, cwd=project, env=variables, stdout=log, check=True)

    flags = ["--preset=paper", "--study=imdb", *(f"--set={edit}" for edit in edits)]
    with cold_cache():
        runs = interleave(
            {
                "ours": lambda _: python("obverse", "run", *flags),
                "peer": lambda _: python("benchmarks.plain_study", "paper", *edits),
            },
            rounds=1,
        )
    key = [*ARM, "metric"]
    [table] = project.glob(".obverse/work/*/data/tables/imdb/table.parquet")
    plain = pl.read_parquet(project / "plain.parquet").group_by(key).agg(pl.col("value").mean())
    both = plain.join(pl.read_parquet(table), key)
    gaps = (both["value"] - both["mean"]).abs().to_numpy()
    quality = {
        "cells": len(gaps),
        "mean_gap": float(gaps.mean()),
        "greatest_gap": float(gaps.max()),
    }
    same = len(both) == len(plain) and gaps.max() <= _MOST_POINTS
    return {"study": compared(runs["ours"], runs["peer"], quality, same)}
