"""Each term of DCA's loss, alone, must move its generator the way that the paper means it to."""

import copy
from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from obverse.research.dca.diffusion.generator import Generator
from obverse.research.dca.diffusion.loss import denoise
from obverse.research.dca.joint import policy_loss, train_jointly, triplet_loss
from obverse.research.dca.paradigms.candidates import candidate_table, draw_uniformly
from obverse.research.dca.paradigms.substitution import Substituter
from obverse.research.dca.predictors.lstm import LstmPredictor
from obverse.research.dca.rcda import reinforce
from obverse.research.dca.reward import Discriminator, advantages, reward
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.kinds import Settings
from obverse.torch_training import Adam, seeded
from tests.samples import LEXICON, ROOT, labelled, needs_cuda

STUDY = Settings.load(ROOT / "params.yaml").studies.diffusion["sst2"]
TRAIN, DEV = labelled(128, 0), labelled(40, 1)
# Each adjective may become its opposite or a word of its own side, so only half the swaps flip.
SIDES = [["good", "lovely", "superb", "pleasant"], ["bad", "awful", "dire", "dreary"]]
MIXED = {word: [*LEXICON[word], side[i - 1]] for side in SIDES for i, word in enumerate(side)}
VOCABULARY = Vocabulary(word for words in TRAIN[0] for word in words)
DEVICES = ["cpu", pytest.param("cuda", marks=needs_cuda)]


def changed(settings, **changes):
    return settings.model_copy(update=changes)


def lstm(device="cpu"):
    settings = changed(STUDY.predictor, size=16, epochs=8, batch_size=16, learning_rate=0.03)
    return LstmPredictor(VOCABULARY, 2, settings, 0, device)


@pytest.fixture(scope="module")
def original():
    predictor = lstm()
    predictor.fit(TRAIN, DEV)
    return predictor.network


@pytest.fixture
def discriminator(original):
    def make(device="cpu"):
        return Discriminator(copy.deepcopy(original).to(device), lstm(device).network, 0.03)

    return make


def generator(device="cpu", epochs=10):
    sizes = {"embedding_size": 32, "width": 32, "feedforward": 32, "layers": 1, "batch_size": 16}
    rest = {"learning_rate": 0.01, "epochs": epochs, "snap_to": "candidates"}
    made = Generator(VOCABULARY, MIXED, 12, changed(STUDY.generator, **sizes, **rest), 0, device)
    made.fit(TRAIN[0])
    return made


def flipped(written):
    return np.mean([bool({*words} & {*SIDES[y]}) for words, y in zip(written, DEV[1], strict=True)])


def test_the_reward_moves_from_leaving_the_label_to_reaching_its_opposite():
    first, second = torch.tensor([[0.7, 0.2, 0.1]] * 2), torch.tensor([[0.1, 0.3, 0.6]] * 2)
    rewards = partial(reward, first, second, torch.tensor([0, 1]))
    assert rewards(0).tolist() == pytest.approx([0.3, 0.2])  # a neutral sentence should stay so
    assert rewards(1).tolist() == pytest.approx([0.6, 0.3])
    assert rewards(0.5).tolist() == pytest.approx([0.45, 0.25])


@given(st.lists(st.floats(0, 1, width=32), min_size=2, max_size=32))
def test_only_samples_above_the_mean_have_an_advantage(rewards):
    advantage = advantages(torch.tensor([rewards]))[0].numpy()
    assert advantage == pytest.approx(np.maximum(rewards - np.mean(rewards), 0), abs=1e-6)


def test_uniform_paradigms_use_every_candidate_and_nothing_else():
    source = VOCABULARY.encode([["the", "good"], ["bad"]] * 100)
    with seeded(0):
        drawn = draw_uniformly(candidate_table(VOCABULARY, MIXED), source)
    assert {tuple(VOCABULARY.decode(row, ["the", "good"])) for row in drawn[::2].tolist()} == {
        ("the", word) for word in MIXED["good"]
    }
    assert not drawn[1::2, 1].any()


def test_the_substitution_network_learns_its_targets_and_ignores_padding():
    substituter = Substituter(VOCABULARY, MIXED, changed(STUDY.substitution, epochs=10), 0)
    curve = substituter.fit(TRAIN[0])
    assert curve[-1]["loss"] < curve[0]["loss"] / 2
    short, long = ["the", "plot", "was", "good"], ["was"] * 9
    alone, together = (substituter.network(VOCABULARY.encode(s)) for s in ([short], [short, long]))
    torch.testing.assert_close(alone[0], together[0, :4])


@pytest.mark.parametrize("device", DEVICES)
def test_the_reward_teaches_the_substitution_network_to_flip(discriminator, device):
    rewarded = changed(STUDY.substitution.reward, batch_size=16, alpha_after=3)
    settings = changed(STUDY.substitution, reward=rewarded)
    substituter = Substituter(VOCABULARY, MIXED, settings, 0, device)
    substituter.fit(TRAIN[0])
    before, critics = flipped(substituter.generate(DEV[0])), discriminator(device)
    frozen = copy.deepcopy(critics.original.state_dict())
    reinforce(substituter, critics, TRAIN)
    assert before < 0.8 < 0.95 < flipped(substituter.generate(DEV[0]))
    torch.testing.assert_close(critics.original.state_dict(), frozen)


def test_the_policy_loss_draws_the_generator_to_the_sample_with_the_advantage():
    start, words = generator(), ["the", "plot", "was", "good"]
    source = start.indices([words] * 8)
    options = VOCABULARY.encode([[*words[:3], word] for word in MIXED["good"]]).expand(8, -1, -1)
    for favoured, word in enumerate(MIXED["good"]):
        model, advantage = copy.deepcopy(start), torch.eye(2)[favoured].expand(8, -1)
        optimiser = Adam(model.denoiser, 0.01)
        with seeded(0):
            for _ in range(15):
                optimiser.step(policy_loss(model, source, options, advantage))
        assert {written[3] for written in model.generate([words] * 20, 3)} == {word}
    assert policy_loss(start, source, options, torch.zeros(8, 2)) == 0


def test_the_triplet_loss_draws_the_generator_from_the_original_to_the_paradigm(discriminator):
    model, reader = generator(epochs=1), discriminator().original
    source = model.indices(DEV[0])
    paradigm = candidate_table(VOCABULARY, LEXICON)[source, 0]

    def loss(predicted):
        return triplet_loss(model.denoiser, reader, predicted, source, paradigm, 1.0)

    def guess():
        return denoise(model.denoiser, source, paradigm, torch.full((len(source),), 2000)).predicted

    assert loss(model.denoiser.embedding(source)).item() == pytest.approx(1, abs=0.01)
    assert loss(model.denoiser.embedding(paradigm)) < 0.1
    optimiser = Adam(model.denoiser, 0.01)
    with seeded(0):
        before = loss(guess()).item()
        for _ in range(30):
            optimiser.step(loss(guess()))
        assert loss(guess()) < before - 0.3


@pytest.mark.parametrize("device", DEVICES)
def test_joint_training_flips_more_with_the_reward_than_without(discriminator, device):
    start, rates = generator(device), {}
    for weight in (0.0, 100.0):
        model = copy.deepcopy(start)
        changes = {"epochs": 3, "share": 1.0, "batch_size": 16, "learning_rate": 0.01}
        settings = changed(STUDY.joint, reward_weight=weight, triplet_weight=0.0, **changes)
        draw = partial(draw_uniformly, model.candidates)
        train_jointly(model, discriminator(device), draw, TRAIN, settings)
        rates[weight] = flipped(model.generate(DEV[0], 5))
    assert rates[100.0] > rates[0.0] + 0.15


@pytest.mark.parametrize("alpha", [0, 0.3, 1])
def test_repeated_samples_are_each_rewarded_by_their_own_row_s_label(discriminator, alpha):
    judges, labels = discriminator(), torch.tensor([0, 1])
    samples = VOCABULARY.encode(DEV[0][:3])[torch.tensor([[2, 0, 2, 1], [0, 2, 1, 1]])]
    networks = judges.original, judges.antonymous.eval()
    with torch.no_grad():
        opinions = [network(samples.flatten(0, 1)).softmax(dim=-1) for network in networks]
    expected = reward(*opinions, labels.repeat_interleave(4), alpha).view(2, 4)
    torch.testing.assert_close(judges.rewards(samples, labels, alpha), expected)
