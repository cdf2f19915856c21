"""The benchmarks' bookkeeping. Nothing here is timed."""

import numpy as np

from benchmarks import solver
from benchmarks.alternatives import summary
from benchmarks.timing import Runs, cold_cache, compared, interleave
from obverse.encoding.cache import cache_folder
from obverse.offsets.shift import Shift
from obverse.research.solver.batched import solve
from obverse.research.solver.training_set import TrainingSet
from tests.samples import shortcut_vectors


def test_rivals_take_turns_at_going_first():
    calls = []
    runs = interleave({name: lambda t, n=name: calls.append(n) or t for name in "ab"}, 3)
    assert "".join(calls) == "abbaab"
    assert runs["b"].results == [0, 1, 2]


def test_the_ratio_is_the_peers_time_over_ours_round_by_round():
    record = compared(Runs([1.0, 2.0, 4.0]), Runs([3.0, 8.0, 8.0]), {"cosine": 1}, np.False_)
    assert (record["ratio"], record["ratio_range"]) == (3, [2, 4])
    assert record["equal_quality"] is False


def test_a_cold_cache_leaves_the_users_own_alone():
    own = cache_folder()
    with cold_cache():
        assert cache_folder() != own
        assert not any(cache_folder().iterdir())
    assert cache_folder() == own


def test_the_solvers_quality_check_fails_weights_that_are_a_little_off():
    (vectors, labels), pairs, _ = shortcut_vectors(0)
    shifts = tuple(Shift.by(pairs.differences[pairs.label == y].mean(axis=0)) for y in (0, 1))
    rows = np.arange(len(labels))
    sets = [TrainingSet(np.tile(rows, 2), None, np.repeat([False, True], len(rows)), shifts)]
    weights, _, cs = solve(vectors, labels, sets, solver.CS).best()
    right, wrong = (solver.error(vectors, labels, sets, w, cs) for w in (weights, 1.003 * weights))
    assert right < solver.MOST_ERROR < wrong


def test_a_peer_is_reported_by_its_best_way_on_average_and_not_seed_by_seed():
    seeds = [{"a": {"score": 9}, "b": {"score": 6}}, {"a": {"score": 1}, "b": {"score": 8}}]
    assert summary(seeds, "score") == {"way": "b", "seeds": 2, "first_seed": 6, "score": 7}
