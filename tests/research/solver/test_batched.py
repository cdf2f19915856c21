import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import StratifiedKFold

from obverse.encoding.fast import kernels
from obverse.research.solver import batched as solver
from obverse.research.solver.batched import solve, stratified_folds
from obverse.research.studies.offsets.methods import METHODS, MethodRun
from obverse.research.studies.offsets.scenarios import Scenario
from tests.samples import needs_cuda

CS = [1e-3, 0.1, 1.0, 10.0, 1000.0]
N, SIZE = 90, 20


def problem(name, seeds=3, size=SIZE):
    """Unit vectors with a large common mean, as sentence vectors are, and one recipe's sets."""
    rng = np.random.default_rng(0)
    labels = (rng.random(N) < 0.45).astype(int)
    labels = np.concatenate([labels, 1 - labels, labels])
    noise = np.tile(rng.standard_normal((N, size)), (3, 1)) + rng.standard_normal((3 * N, size))
    vectors = 3 + noise * np.geomspace(2, 0.1, size) + 0.3 * labels[:, None]
    vectors = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    rows = np.arange(N)
    scenario = Scenario("", labels, rows, rows, N + rows, {}, {"extra": 2 * N + rows})
    recipe, sets = METHODS[name], []
    for seed in range(seeds):
        run = MethodRun(scenario, seed, scenario.draw(16, seed))
        if recipe.method:
            pairs = [
                part[side] for side in (run.original, run.revised) for part in (vectors, labels)
            ]
            method = recipe.method(seed, None).fit(vectors[rows], labels[rows], pairs)
            run = MethodRun(scenario, seed, run.draw, (method.shift(0, 1), method.shift(1, 0)))
        sets.append(recipe.rows(run))
    return vectors, labels, sets


def build(one, vectors, labels):
    """The rows that the solver never builds."""
    rows = vectors[one.rows].astype(float)
    for label, shift in enumerate(one.shifts or ()):
        moved = one.shifted & (labels[one.rows] == label)
        rows[moved] = shift(rows[moved])
    return rows, one.labels(labels)


@pytest.mark.parametrize(
    "name",
    [
        *("original", "paired", "weighted", "added", "recommended"),
        *("mean_offset", "mean_offset/manual", "mean_offset_regression", "linear_regression"),
    ],
)
def test_every_fit_is_the_tight_optimum_of_scikit_learn(name):
    vectors, labels, sets = problem(name)
    path = solve(vectors, labels, sets, CS)
    for index, one in enumerate(sets):
        rows, targets = build(one, vectors, labels)
        for at, c in enumerate(CS):
            exact = LogisticRegression(C=c, tol=1e-10, solver="newton-cholesky")
            exact.fit(rows, targets, one.weights)
            ours = np.append(path.weights[index, at], path.intercepts[index, at])
            theirs = np.append(exact.coef_, exact.intercept_)
            assert np.linalg.norm(ours - theirs) < 1e-3 * np.linalg.norm(theirs) + 1e-6


@pytest.mark.parametrize(
    ("name", "seeds", "size"),
    [
        # Fewer rows than features, so that the solver works in their span.
        *((name, 2, 200) for name in ("paired", "random_offset", "linear_regression")),
        # So many seeds that a row which only one has drawn is not shared.
        *((name, 12, SIZE) for name in ("paired", "mean_offset/manual")),
    ],
)
def test_the_ways_to_save_work_change_no_fit(name, seeds, size):
    vectors, labels, sets = problem(name, seeds, size)
    path = solve(vectors, labels, sets, [10.0])
    exact = LogisticRegression(C=10, tol=1e-10, solver="newton-cholesky")
    theirs = exact.fit(*build(sets[-1], vectors, labels)).coef_[0]
    assert np.linalg.norm(path.weights[-1, 0] - theirs) < 1e-3 * np.linalg.norm(theirs)


@pytest.mark.parametrize("name", ["original", "paired", "mean_offset"])
def test_cross_validation_agrees_with_scikit_learn(name):
    vectors, labels, sets = problem(name)
    path = solve(vectors, labels, sets, CS[1:])
    for index, one in enumerate(sets):
        exact = LogisticRegressionCV(
            Cs=CS[1:],
            cv=4,
            tol=1e-10,
            solver="newton-cholesky",
            scoring="accuracy",
            l1_ratios=(0,),
            use_legacy_attributes=False,
        ).fit(*build(one, vectors, labels))
        np.testing.assert_allclose(path.accuracy[index], exact.scores_.mean(axis=(0, 1)))
        assert path.best()[2][index] == exact.C_
        assert path.best([0.1, 1.0])[2][index] <= 1


@given(st.lists(st.booleans(), max_size=60), st.integers(2, 5))
def test_the_folds_are_those_of_scikit_learn(start, count):
    labels = np.array(start + [True, False] * count, int)
    folds = stratified_folds(labels, count)
    for fold, (_, held_out) in enumerate(StratifiedKFold(count).split(labels, labels)):
        np.testing.assert_array_equal(np.flatnonzero(folds == fold), held_out)


@needs_cuda
def test_cuda_agrees_with_the_cpu():
    data = problem("mean_offset_regression")
    on_gpu, on_cpu = (solve(*data, CS, device=device).weights for device in ("cuda", "cpu"))
    assert np.linalg.norm(on_gpu - on_cpu) < 1e-3 * np.linalg.norm(on_cpu)


@pytest.mark.parametrize("name", ["paired", "mean_offset_regression", "recommended"])
def test_the_kernels_on_several_cores_agree_with_torch_alone(name, monkeypatch):
    data = problem(name, seeds=5)
    monkeypatch.setattr(solver, "_WORK_PER_THREAD", 1)
    cores = torch.get_num_threads()
    torch.set_num_threads(2)
    shared = solve(*data, CS[:4])
    torch.set_num_threads(cores)
    monkeypatch.setattr(kernels, "_library", lambda: None)
    plain = solve(*data, CS[:4])
    assert np.linalg.norm(shared.weights - plain.weights) < 1e-3 * np.linalg.norm(plain.weights)
    np.testing.assert_allclose(shared.accuracy, plain.accuracy, atol=0.01)


@pytest.mark.parametrize("dtype", [np.int64, np.float16])
def test_vectors_of_any_type_are_centred_exactly(dtype):
    vectors, labels, sets = problem("original", seeds=1)
    counts = (100 * vectors).round()
    found, exact = (solve(counts.astype(t), labels, sets, [0.01]).weights for t in (dtype, float))
    np.testing.assert_array_equal(found, exact)
