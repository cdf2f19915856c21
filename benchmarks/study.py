"""A tenth of the `paper` preset's `imdb` study through `obverse run`, beside a plain script."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks import data
from benchmarks.timing import Records, Runs, cold_cache, compared, interleave, local_environment

_ENCODER = "sentence-transformers/all-distilroberta-v1"
_PRECISION = "int16"  # which counts as equal to the peer's float32 only if the tables agree
_MOST_POINTS = 0.5
# Single runs on files of their own, which would double the text to encode.
_LEFT_OUT = ("wang_culotta", "original/24k")


def _project() -> tuple[Path, list[str]]:
    """A new project that holds every tenth row of each split and label, and the edits to run it."""
    import polars as pl

    from obverse.pipeline.project import create_project
    from obverse.pipeline.settings import read_yaml
    from obverse.research.corpora.public import imdb

    shutil.rmtree(project := data.WORK / "study", ignore_errors=True)
    create_project(project)
    tenth = imdb(data.source).filter(pl.int_range(pl.len()).over("split", "label") % 10 == 0)
    tenth.write_parquet(project / "tenth.parquet")
    methods = read_yaml(project / "presets" / "paper.yaml")["studies"]["offsets"]["imdb"]["methods"]
    changes = {
        "precision": _PRECISION,
        "corpora.imdb.source": "tenth.parquet",
        "studies.offsets.imdb.encoders": [_ENCODER],
        "studies.offsets.imdb.data.extras": ["reviews"],
        "studies.offsets.imdb.methods": [m for m in methods if not m.startswith(_LEFT_OUT)],
    }
    return project, [f"{key}={json.dumps(value)}" for key, value in changes.items()]


def run() -> Records:
    """One run each, from a cold process with no vector, stage or database made.

    The peer logs nothing. So the stage that logs to MLflow is timed again by itself, with a new
    store, and that time is taken from ours.
    """
    import polars as pl

    from obverse.encoding.catalogue import describe, locate
    from obverse.pipeline.runs import ARM

    project, edits = _project()
    locate(describe(_ENCODER))

    def python(*arguments: str, folder: Path = project) -> None:
        variables = local_environment(data.ROOT)
        with (project / "output.log").open("a") as log:
            command = [sys.executable, *arguments]
            subprocess.run(command, cwd=folder, env=variables, stdout=log, check=True)

    flags = ["--preset=paper", "--study=imdb", *(f"--set={edit}" for edit in edits)]
    with cold_cache():
        runs = interleave(
            {
                "ours": lambda _: python("-m", "obverse", "run", *flags),
                "peer": lambda _: python("-m", "benchmarks.plain_study", "paper", *edits),
            },
            rounds=1,
        )
    key = [*ARM, "metric"]
    [table] = project.glob(".obverse/work/*/data/tables/imdb/table.parquet")
    # Outside `obverse run`, the work folder is its own project, and has no store yet.
    record = {"": lambda _: python("-m", "obverse", "stage", "record", folder=table.parents[3])}
    whole, logging = runs["ours"].median, interleave(record, rounds=1)[""].median
    plain = pl.read_parquet(project / "plain.parquet").group_by(key).agg(pl.col("value").mean())
    both = plain.join(pl.read_parquet(table), key)
    gaps = (both["value"] - both["mean"]).abs().to_numpy()
    quality = {
        "cells": len(gaps),
        "mean_gap": float(gaps.mean()),
        "greatest_gap": float(gaps.max()),
        "its_cell": both[key].row(int(gaps.argmax())),
    }
    same = len(both) == len(plain) and gaps.max() <= _MOST_POINTS
    details = {"logging_seconds": logging, "ratio_with_logging": runs["peer"].median / whole}
    return {"study": compared(Runs([whole - logging]), runs["peer"], quality, same, **details)}
