"""An offsets study as a plain script: `encode`, scikit-learn on every core, and no logging.

Only the choice of rows, the offsets and their strength are Obverse's, so that both tables come from
the same methods and draws.
Run in a project as `python -m benchmarks.plain_study PRESET EDIT ...`, it writes `plain.parquet`.
"""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from sklearn.utils.parallel import Parallel, delayed

from benchmarks import logistic
from obverse.encoding.catalogue import describe, locate, short_name
from obverse.offsets.prior import encode_prior
from obverse.offsets.shift import Vectors
from obverse.pipeline.runs import Arm, run_table
from obverse.pipeline.workspace import resolve
from obverse.research.kinds import Settings
from obverse.research.settings.offsets import SolverSettings
from obverse.research.studies.offsets.dial import at_chosen_strength
from obverse.research.studies.offsets.methods import METHODS, MethodRun, method_runs
from obverse.research.studies.offsets.scenarios import scenarios_of, select_rows

_BATCH_SIZE = 4
_TOLERANCE = 1e-6


def _scores(
    encoder: str,
    name: str,
    run: MethodRun,
    vectors: Vectors,
    prior: Vectors,
    solver: SolverSettings,
) -> list[tuple[Any, ...]]:
    recipe, scenario, k = METHODS[name], run.scenario, len(run.draw)
    labels, train = scenario.labels, scenario.train
    if recipe.method:
        pairs = run.pairs(vectors)
        method = recipe.method(run.seed, prior).fit(vectors[train], labels[train], pairs)
        run = replace(run, shifts=(method.shift(0, 1), method.shift(1, 0)))
    one = recipe.rows(run)
    rows, wanted = logistic.built(vectors, labels, one)
    if callable(recipe.grid):
        models = {
            "": logistic.fitted(rows, wanted, recipe.grid(len(train), k), _TOLERANCE, one.weights)
        }
    else:
        # The strong grid is the start of the free one, so one search serves both. Ties go to the
        # smallest C, where scikit-learn leaves them to rounding.
        search = logistic.validated(rows, wanted, solver.free, _TOLERANCE, one.weights)
        accuracy = search.scores_.mean(axis=0).ravel().round(9)
        free, strong = (cs[accuracy[: len(cs)].argmax()] for cs in (solver.free, solver.strong))
        fits = {
            c: search
            if c == search.C_
            else logistic.fitted(rows, wanted, c, _TOLERANCE, one.weights)
            for c in {free, strong}
        }
        grids = {"free": fits[free], "strong": fits[strong]}
        models = {"" if grid == recipe.grid else grid: model for grid, model in grids.items()}
    records = []
    for variant, model in models.items():
        weights, intercepts = model.coef_, model.intercept_
        if recipe.dial:
            as_stored = vectors.astype("float32")
            weights, intercepts = at_chosen_strength([run], as_stored, prior, weights, intercepts)
        right = (vectors @ weights[0] + intercepts > 0) == labels
        scores = {test: 100 * right[at].mean() for test, at in scenario.tests.items()}
        records += Arm.named(encoder, name, k, variant).records(run.seed, scores)
    return records


def main(preset: str, *edits: str) -> None:
    from sentence_transformers import SentenceTransformer

    settings, _ = resolve(Settings, Path.cwd(), preset, edits)
    study = settings.studies.offsets["imdb"]
    rows = select_rows(pl.read_parquet(settings.corpora["imdb"].source), study.data)
    [scenario], [name] = scenarios_of(rows, study.data), study.encoders
    model = SentenceTransformer(str(locate(describe(name))[1]))

    def encode(texts: Any) -> Any:
        return model.encode(list(texts), batch_size=_BATCH_SIZE, normalize_embeddings=True)

    # In float32, scikit-learn stops so early at a small C that its table is off by up to 3 points.
    shared = encode(rows["text"]).astype(float), encode_prior(encode), settings.solver
    scores = Parallel(-1)(
        delayed(_scores)(short_name(name), method, run, *shared)
        for method in study.methods
        for seeds in method_runs(study, scenario, method, shared[0])
        for run in seeds
    )
    run_table([record for part in scores for record in part]).write_parquet("plain.parquet")


if __name__ == "__main__":
    main(*sys.argv[1:])
