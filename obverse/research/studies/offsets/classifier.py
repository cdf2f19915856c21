"""The `classifier` stage: trains and scores the logistic regressions of an offsets study."""

import json
import shutil
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from obverse.atomic import atomic_folder
from obverse.encoding.cores import on_each_core
from obverse.offsets.shift import Vectors
from obverse.pipeline.runs import ARM, Arm, run_table
from obverse.progress import progress
from obverse.research.settings.offsets import OffsetStudy, SolverSettings
from obverse.research.solver.batched import solve
from obverse.research.studies.offsets.dial import at_chosen_strength
from obverse.research.studies.offsets.methods import METHODS, MethodRun, StudyMethod, method_runs
from obverse.research.studies.offsets.scenarios import read_scenarios
from obverse.research.studies.offsets.shifts import read_shifts, read_vectors, shifts_file

Row = tuple[Any, ...]


def train_classifiers(
    study: OffsetStudy,
    solver: SolverSettings,
    vectors_folder: Path,
    offsets_folder: Path,
    out: Path,
    device: str,
) -> None:
    """Write every seed's accuracies, and for each test row the share of seeds that got it right.

    Args:
        study: The study's settings.
        solver: The folds and the values of C to cross-validate.
        vectors_folder: The output of the `embed` stage.
        offsets_folder: The output of the `offsets` stage.
        out: The folder to write.
        device: Where the solver runs.
    """

    def fit(
        encoder: str, vectors: Vectors, prior: Vectors, job: tuple[str, list[MethodRun]]
    ) -> tuple[list[Row], list[Row]]:
        """The records and the answers of one method's seeds at one k."""
        name, runs = job
        method, scenario, k = METHODS[name], runs[0].scenario, len(runs[0].draw)
        arm = partial(Arm.named, encoder, name, k, scenario.variant)
        if method.method:
            stored = read_shifts(shifts_file(offsets_folder, arm()))
            runs = [replace(run, shifts=two) for run, two in zip(runs, stored, strict=True)]
        grids = _grids(method, solver, study.both_grids, len(scenario.train), k)
        sets, cs = list(map(method.rows, runs)), [c for grid in grids.values() for c in grid]
        path = solve(vectors, scenario.labels, sets, cs, solver.folds, device)
        records, answers = list[Row](), list[Row]()
        for variant, grid in grids.items():
            weights, biases, chosen = path.best(grid)
            if method.dial:
                weights, biases = at_chosen_strength(runs, vectors, prior, weights, biases)
            right = {
                test: (weights @ vectors[rows].T + biases[:, None] > 0) == scenario.labels[rows]
                for test, rows in scenario.tests.items()
            }
            answers += [(*arm(variant), test, right[test].mean(axis=0).tolist()) for test in right]
            for seed, c in enumerate(chosen):
                accuracy = {test: 100 * right[test][seed].mean() for test in right}
                records += arm(variant).records(seed, _metrics(accuracy) | {"c": c})
        return records, answers

    about = json.loads((vectors_folder / "about.json").read_bytes())
    # The stand-in for the extra reviews has 2,000 of them, which is no 24k baseline.
    names = [n for n in study.methods if n != "original/24k" or "extra" not in about["stand_ins"]]
    scenarios = read_scenarios(vectors_folder, study.data)
    records, answers = list[Row](), list[Row]()
    for encoder, vectors, prior in read_vectors(vectors_folder):
        jobs = [
            (name, runs)
            for scenario, name in product(scenarios, names)
            for runs in method_runs(study, scenario, name, vectors)
        ]
        # A job on each core keeps them busier than sharing out the seeds of one job does.
        work, threads = partial(fit, encoder, vectors, prior), None if device == "cpu" else 1
        title = f"Training classifiers on {encoder}"
        with threadpool_limits(1, "blas"), progress(title, len(jobs), "jobs") as counter:
            for its_records, its_answers in on_each_core(work, jobs, threads):
                records += its_records
                answers += its_answers
                counter.update()
    geometry = pl.read_parquet(offsets_folder / "geometry.parquet")
    with atomic_folder(out) as folder:
        pl.concat([run_table(records), geometry]).write_parquet(folder / "runs.parquet")
        table = pl.DataFrame(answers, [*ARM, "test", "right"], orient="row")
        table.write_parquet(folder / "answers.parquet")
        shutil.copyfile(vectors_folder / "about.json", folder / "about.json")


def _grids(
    method: StudyMethod, solver: SolverSettings, both: bool, rows: int, k: int
) -> dict[str, list[float]]:
    """The values of C by variant. The method's own grid is the variant with no name."""
    if callable(method.grid):
        return {"": [method.grid(rows, k)]}
    grids: dict[str, list[float]] = {"free": solver.free, "strong": solver.strong}
    own = grids.pop(method.grid)
    return {"": own, **(grids if both else {})}


def _metrics(accuracy: dict[str, float]) -> dict[str, float]:
    """The headline metrics, followed by each test set's accuracy."""
    values = list(accuracy.values())
    if "id" not in accuracy:
        return {"accuracy": float(np.mean(values)), "worst_group": min(values)} | accuracy
    if "cad" not in accuracy or len(values) == 2:
        return accuracy
    original, revised, *others = values
    ood = float(np.mean(others))
    headline = {"id": original, "cad": revised, "ood": ood, "avg": (original + revised + ood) / 3}
    return headline | accuracy
