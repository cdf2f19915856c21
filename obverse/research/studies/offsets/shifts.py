"""The `offsets` stage: draws each seed's pairs and fits the shifts between the classes."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from obverse.atomic import atomic_folder
from obverse.offsets.shift import Shift, Vectors
from obverse.pipeline.runs import Arm, run_table
from obverse.research.settings.offsets import OffsetStudy
from obverse.research.studies.offsets.geometry import closeness, diversity
from obverse.research.studies.offsets.methods import METHODS, MethodRun, Shifts, method_runs
from obverse.research.studies.offsets.scenarios import Scenario, read_scenarios

_PARTS = ("offset", "read", "write", "keep")


def read_vectors(folder: Path) -> Iterator[tuple[str, Vectors, Vectors]]:
    """Yield each encoder's name, vectors and prior direction from the `embed` stage's `folder`."""
    for encoder in json.loads((folder / "about.json").read_bytes())["encoders"]:
        with np.load(folder / f"{encoder}.npz") as arrays:
            yield encoder, arrays["vectors"], arrays["prior"]


def shifts_file(folder: Path, arm: Arm) -> Path:
    """The file in `folder` that holds an arm's shifts.

    It has one array for each field of `Shift`, indexed by seed and then by source class.
    """
    return folder / ("_".join(map(str, arm)).replace(":", "-") + ".npz")


def read_shifts(path: Path) -> list[Shifts]:
    """Each seed's two shifts, from the `shifts_file` at `path`."""
    with np.load(path) as arrays:
        seeds = zip(*(arrays[part] for part in _PARTS), strict=True)
        both = ([Shift(*parts) for parts in zip(*seed, strict=True)] for seed in seeds)
        return [(up, down) for up, down in both]


def fit_offsets(study: OffsetStudy, vectors_folder: Path, out: Path) -> None:
    """Write each seed's shifts, and if asked how close these come to real revisions.

    Args:
        study: The study's settings.
        vectors_folder: The output of the `embed` stage.
        out: The folder to write.
    """
    scenarios = read_scenarios(vectors_folder, study.data)
    shifting = [name for name in study.methods if METHODS[name].method]
    geometry: list[tuple[Any, ...]] = []
    with atomic_folder(out) as folder:
        for encoder, vectors, prior in read_vectors(vectors_folder):
            for scenario, name in product(scenarios, shifting):
                for seeds in method_runs(study, scenario, name, vectors):
                    arm = Arm.named(encoder, name, len(seeds[0].draw), scenario.variant)
                    fitted = [_fit(name, run, vectors, prior) for run in seeds]
                    _write_shifts(shifts_file(folder, arm), fitted)
                    for run in fitted if study.geometry else ():
                        geometry += arm.records(run.seed, _closeness(run, vectors))
            if study.geometry:
                geometry += _references(encoder, scenarios[0], vectors)
        run_table(geometry).write_parquet(folder / "geometry.parquet")


def _fit(name: str, run: MethodRun, vectors: Vectors, prior: Vectors) -> MethodRun:
    build, labels, train = METHODS[name].method, run.scenario.labels, run.scenario.train
    assert build is not None
    method = build(run.seed, prior).fit(vectors[train], labels[train], run.pairs(vectors))
    return replace(run, shifts=(method.shift(0, 1), method.shift(1, 0)))


def _write_shifts(path: Path, fitted: list[MethodRun]) -> None:
    shifts = [[asdict(shift) for shift in run.shifts or ()] for run in fitted]
    arrays: Mapping[str, Any] = {
        part: np.array([[shift[part] for shift in seed] for seed in shifts]) for part in _PARTS
    }
    np.savez(path, **arrays)


def _closeness(run: MethodRun, vectors: Vectors) -> dict[str, float]:
    """Compare the shifted test originals with their real revisions."""
    tests, labels = run.scenario.tests, run.scenario.labels
    generated = vectors[tests["id"]]
    for label, shift in enumerate(run.shifts or ()):
        rows = labels[tests["id"]] == label
        generated[rows] = shift(generated[rows])
    return closeness(generated, vectors[tests["cad"]])


def _references(encoder: str, scenario: Scenario, vectors: Vectors) -> list[tuple[Any, ...]]:
    """Two points of comparison: the originals with no shift, and the revisions themselves."""
    original, revised = vectors[scenario.tests["id"]], vectors[scenario.tests["cad"]]
    unshifted = Arm(encoder, "unshifted").records(0, closeness(original, revised))
    return unshifted + Arm(encoder, "revisions").records(0, {"diversity": diversity(revised)})
