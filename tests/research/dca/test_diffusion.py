from itertools import pairwise

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from obverse.research.dca.diffusion.generator import Generator
from obverse.research.dca.diffusion.loss import denoise
from obverse.research.dca.diffusion.sampler import ddim_step, snap, word_radii
from obverse.research.dca.diffusion.schedule import draw_steps, sampling_steps, sqrt_schedule
from obverse.research.dca.quality import paradigm_fidelity
from obverse.research.dca.vocabulary import PADDING, Vocabulary
from obverse.research.kinds import Settings
from obverse.torch_training import seeded
from tests.samples import LEXICON, ROOT, needs_cuda, sentences

TRAIN, DEV = ([words for words, _ in sentences(count, seed)] for count, seed in ((128, 0), (40, 1)))
DEFAULTS = Settings.load(ROOT / "params.yaml").studies.diffusion["sst2"].generator
SMALL = {"embedding_size": 32, "width": 32, "feedforward": 32, "layers": 1, "batch_size": 16}
PAPER = {"aligned": False, "learn_embeddings": True, "late_share": 0.0, "swap_weight": 1.0}


def generator(device="cpu", **changes):
    settings = DEFAULTS.model_copy(update=SMALL | {"learning_rate": 0.01} | changes)
    vocabulary = Vocabulary(word for words in TRAIN for word in words)
    return Generator(vocabulary, LEXICON, 12, settings, 0, device)


def test_the_schedule_has_the_reference_values():
    alpha_bar = sqrt_schedule(2000)
    assert 1 - alpha_bar[1] == pytest.approx(0.01464, abs=1e-5)
    assert alpha_bar[1000] == pytest.approx(0.2958, abs=1e-4)
    assert (alpha_bar[0], len(alpha_bar)) == (1, 2001)


def test_late_steps_get_their_share():
    with seeded(0):
        steps = draw_steps(20_000, 2000, 30, 0.8)
    assert (steps > 1970).float().mean() == pytest.approx(0.803, abs=0.01)
    assert 1 <= steps.min() < steps.max() == 2000


@given(st.integers(1, 2000))
def test_sampling_steps_fall_from_the_last_to_zero(count):
    steps = sampling_steps(count, 2000)
    assert (steps[0], steps[-1], len(steps)) == (2000, 0, count + 1)
    assert all(earlier > later for earlier, later in pairwise(steps))


def test_a_ddim_step_keeps_the_noise_direction():
    clean, noise = torch.tensor([1.0, 2.0]), torch.tensor([3.0, -1.0])
    moved = ddim_step(0.6 * clean + 0.8 * noise, clean, torch.tensor(0.36), torch.tensor(0.64))
    torch.testing.assert_close(moved, 0.8 * clean + 0.6 * noise)


@given(st.integers(0, 99), st.floats(0, 2))
def test_snapping_finds_the_nearest_word(seed, spread):
    with seeded(seed):
        table, guess = torch.randn(300, 6), torch.randint(300, (50,))
        vectors = table[guess] + spread * torch.randn(50, 6)
    nearest = (vectors[:, None] - table).norm(dim=-1).argmin(dim=1)
    assert torch.equal(snap(vectors, guess, table, word_radii(table)), nearest)


@pytest.mark.parametrize("changes", [{}, PAPER])
def test_padding_changes_no_prediction(changes):
    denoiser, source = generator(**changes).denoiser, torch.tensor([[4, 5, 6, PADDING]])
    noisy, step = torch.randn(1, 4, 32), torch.tensor([1990])
    padded = denoiser(noisy, step, source)[:, :3]
    torch.testing.assert_close(padded, denoiser(noisy[:, :3], step, source[:, :3]))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_it_learns_to_keep_and_to_swap(device):
    model = generator(device, epochs=20)
    before = paradigm_fidelity(DEV, model.generate(DEV, 5), LEXICON)
    model.fit(TRAIN)
    after = paradigm_fidelity(DEV, model.generate(DEV, 5), LEXICON)
    assert before["valid_swaps"] < 20
    assert after["kept_words"] >= 98
    assert after["valid_swaps"] >= 90
    written = model.generate([["the", "zeppelin", "was", "good"], ["was"] * 12 + ["good"]], 5)
    assert written[0] == ["the", "zeppelin", "was", "bad"]
    assert written[1][12:] == ["good"]


@needs_cuda
def test_replayed_layers_give_the_gradients_of_plain_ones(monkeypatch):
    monkeypatch.setenv("OBVERSE_FAST_CUDA", "1")
    model = generator("cuda")

    def gradients(rows):
        source = model.indices(rows)
        with seeded(0):
            denoise(model.denoiser, source, source, model.draw_steps(len(rows))).loss.backward()
        found = torch.cat([weight.grad.flatten() for weight in model.denoiser.layers.parameters()])
        model.denoiser.zero_grad()
        return found

    batches = [TRAIN[:4], [words[:3] for words in TRAIN[:4]], TRAIN[4:8], TRAIN[:4]]
    plain = list(map(gradients, batches))
    with model.denoiser.stepping():
        for rows, wanted in zip(batches, plain, strict=True):
            assert (gradients(rows) - wanted).norm() < 0.05 * wanted.norm()


def test_the_papers_layout_trains_its_embeddings():
    model = generator(epochs=6, **PAPER)
    start = model.denoiser.embedding.weight.clone()
    curve = model.fit(TRAIN)
    assert curve[-1]["loss"] < 0.6 * curve[0]["loss"]
    assert not torch.equal(start, model.denoiser.embedding.weight)


def test_swapped_words_weigh_more():
    denoiser, source, target = generator().denoiser, torch.tensor([[4, 5]]), torch.tensor([[4, 6]])

    def loss(weight):
        with seeded(0):
            return denoise(denoiser, source, target, torch.tensor([2000]), weight).loss.item()

    kept, swapped = loss(1e-9), loss(1e9)
    assert loss(3) == pytest.approx((kept + 3 * swapped) / 4)
    assert swapped > kept


def test_one_seed_gives_one_result():
    first, second = generator(epochs=1), generator(epochs=1)
    assert first.fit(TRAIN) == second.fit(TRAIN)
    assert first.generate(DEV, 3) == second.generate(DEV, 3)
