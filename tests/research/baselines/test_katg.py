import numpy as np
import pytest
import torch

from obverse.research.baselines.katg import Flow, KeywordAdversary, keyword_bias
from obverse.research.dca.predictors.bert import BertPredictor
from obverse.research.dca.predictors.lstm import LstmPredictor
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.settings.diffusion import BertSettings, KatgSettings, PredictorSettings
from obverse.torch_training import seeded
from tests.samples import TINY_BERT, labelled, needs_cuda

SETTINGS = KatgSettings(size=8, priors=2, mix=0.2, learning_rate=0.02)
SCHEDULE = {"epochs": 6, "batch_size": 16, "learning_rate": 0.03}
# Each class has one sentence with the other's keyword.
SENTENCES = [["plot", "good"]] * 20 + [["plot", "bad"]] * 20 + [["not", "bad"], ["not", "good"]]
TRAIN = SENTENCES, np.array([1] * 20 + [0] * 20 + [1, 0])


def lstm(sentences=SENTENCES):
    vocabulary = Vocabulary(word for words in sentences for word in words)
    return LstmPredictor(vocabulary, 2, PredictorSettings(size=16, **SCHEDULE), 0)


def test_prior_sentences_are_of_the_same_class_and_have_another_class_s_keyword():
    assert np.flatnonzero(keyword_bias(TRAIN, 2)).tolist() == [40, 41]
    with seeded(0):
        priors = KeywordAdversary(TRAIN, lstm(), SETTINGS, 0).draw_priors(torch.tensor([0, 1]))
    assert priors == [["not", "good"]] * 2 + [["not", "bad"]] * 2


@pytest.mark.parametrize("size", [4, 5])
def test_the_flow_gives_the_determinant_of_its_own_map(size):
    with seeded(0):
        flow, vector = Flow(size), torch.randn(size)
    jacobian = torch.autograd.functional.jacobian(lambda one: flow(one[None])[0][0], vector)
    assert flow(vector[None])[1].item() == pytest.approx(jacobian.slogdet()[1].item(), abs=1e-5)


def test_the_generator_learns_to_mislead_and_leaves_no_gradient_in_the_predictor():
    sentences, labels = training = labelled(96, 0)
    predictor = lstm(sentences)
    predictor.fit(training, training)
    adversary = KeywordAdversary(training, predictor, SETTINGS, 0)
    with seeded(0):
        losses = [adversary(predictor, sentences, torch.tensor(labels)).item() for _ in range(20)]
    assert losses[-1] > 1.5 * losses[0]
    assert all(weight.grad is None for weight in predictor.network.parameters())


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_it_trains_a_transformer_too(device):
    schedule = {"epochs": 4, "batch_size": 16, "learning_rate": 0.001}
    settings = BertSettings(frozen_layers=1, decay=True, threshold=0.5, **schedule)
    predictor, training = BertPredictor(TINY_BERT, 2, settings, 0, device), labelled(96, 0)
    adversary = KeywordAdversary(training, predictor, SETTINGS, 0)
    assert predictor.fit(training, labelled(40, 1), objective=adversary)[-1]["dev_accuracy"] > 90
