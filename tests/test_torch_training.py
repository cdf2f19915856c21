import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from obverse.torch_training import Adam, seeded, shuffled_batches, train


def run(checkpoint=None, stop_at=None, scores=(1, 3, 2, 0), keep_best=None):
    with seeded(0):
        network = nn.Sequential(nn.Embedding(9, 4, sparse=True), nn.Dropout(), nn.Linear(4, 1))
    optimiser, weights = Adam(network, 0.1), {}

    def epoch(index, rng):
        if index == stop_at:
            raise KeyboardInterrupt
        optimiser.step(network(torch.as_tensor(rng.integers(9, size=5))).square().mean())
        weights[index] = network[0].weight.clone()
        return {"score": scores[index]}

    train(network, optimiser, epoch, len(scores), 7, "test", checkpoint, keep_best)
    return network[0].weight, weights


@pytest.mark.parametrize("keep_best", [None, "score"])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, keep_best):
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "state", stop_at=2, keep_best=keep_best)
    resumed, epochs = run(tmp_path / "state", keep_best=keep_best)
    assert list(epochs) == [2, 3]
    assert torch.equal(resumed, run(keep_best=keep_best)[0])


def test_the_best_epoch_is_kept():
    final, epochs = run(keep_best="score")
    assert torch.equal(final, epochs[1])
    assert not torch.equal(final, epochs[3])


@pytest.mark.parametrize("damage", [lambda b: b[:200], lambda b: b[:300] + b"xx" + b[302:]])
def test_a_damaged_checkpoint_is_trained_again(tmp_path, damage):
    run(tmp_path / "state")
    (tmp_path / "state").write_bytes(damage((tmp_path / "state").read_bytes()))
    assert list(run(tmp_path / "state")[1]) == [0, 1, 2, 3]


def test_training_leaves_the_global_generator_alone():
    before = torch.get_rng_state()
    run()
    assert torch.equal(before, torch.get_rng_state())


@given(st.lists(st.integers(1, 50), min_size=1, max_size=200), st.integers(1, 9))
def test_batches_hold_every_row_once(lengths, size):
    batches = shuffled_batches(lengths, size, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert max(map(len, batches)) <= size
