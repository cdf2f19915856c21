import numpy as np
import pytest

from obverse.research.dca.dual_rule import dual_predict, opposite
from obverse.research.dca.predictors.lstm import LstmPredictor
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.settings.diffusion import PredictorSettings
from tests.samples import labelled, needs_cuda


def test_the_second_predictor_decides_only_where_the_first_is_less_sure():
    first = np.array([[0.9, 0.1], [0.6, 0.4], [0.7, 0.3]])
    second = np.array([[0.99, 0.01], [0.75, 0.25], [0.65, 0.35]])
    joint, overridden = dual_predict(first, second, 0.8)
    assert joint.tolist() == [[0.9, 0.1], [0.25, 0.75], [0.7, 0.3]]
    assert overridden.tolist() == [False, True, False]


def test_neutral_stays_neutral():
    assert opposite(np.arange(5), 5).tolist() == [4, 3, 2, 1, 0]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_lstm_learns_and_ignores_padding(device):
    training, (words, labels) = labelled(128, 0), labelled(40, 2)
    vocabulary = Vocabulary(word for sentence in training[0] for word in sentence)
    settings = PredictorSettings(size=16, epochs=8, batch_size=16, learning_rate=0.03)
    predictor = LstmPredictor(vocabulary, 2, settings, 0, device)
    predictor.fit(training, labelled(40, 1))
    together = predictor.predict_proba(words)
    assert (together.argmax(axis=1) == labels).mean() > 0.95
    alone = [predictor.predict_proba([sentence])[0] for sentence in words]
    np.testing.assert_allclose(together, alone, atol=1e-3)
