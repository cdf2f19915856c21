import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from obverse.errors import ObverseError
from obverse.research.baselines.adversarial import LexicalAdversary, VirtualAdversary
from obverse.research.baselines.katg import KeywordAdversary
from obverse.research.dca.predictors.bert import BertPredictor
from obverse.research.dca.predictors.lstm import LstmPredictor
from obverse.research.dca.predictors.predictor import Objective
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.settings.dca_methods import RELATIONS
from obverse.research.settings.diffusion import (
    BertSettings,
    KatgSettings,
    LexicalSettings,
    PredictorSettings,
)
from obverse.research.studies.dca.selection import selected_on_test
from obverse.torch_training import seeded
from tests.samples import LEXICON, TINY_BERT, labelled, needs_cuda

TRAIN, DEV = labelled(96, 0), labelled(40, 1)
VOCABULARY = Vocabulary(word for words in TRAIN[0] for word in words)
BERT = {"epochs": 4, "batch_size": 16, "learning_rate": 0.001, "decay": True, "threshold": 0.5}


def lstm(epochs=8, learning_rate=0.03, **more):
    settings = PredictorSettings(
        size=16, epochs=epochs, batch_size=16, learning_rate=learning_rate, **more
    )
    return LstmPredictor(VOCABULARY, 2, settings, 0)


def adversary():
    """Only the move `hypernym` misleads: it writes the opposite adjective."""
    relatives = {name: LEXICON if name == "hypernym" else {} for name in RELATIONS}
    settings = LexicalSettings(size=8, learning_rate=0.05, warm_up_steps=24)
    return LexicalAdversary(VOCABULARY, relatives, settings, 0)


def keyword_adversary():
    settings = KatgSettings(size=4, priors=2, mix=0.1, learning_rate=0.01)
    return KeywordAdversary(TRAIN, lstm(), settings, 0)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_bert_learns_and_leaves_its_frozen_layers(device):
    predictor = BertPredictor(TINY_BERT, 2, BertSettings(frozen_layers=1, **BERT), 0, device)
    before = {name: weight.clone() for name, weight in predictor.network.named_parameters()}
    predictor.fit(TRAIN, DEV)
    assert (predictor.predict_proba(DEV[0]).argmax(axis=1) == DEV[1]).mean() > 0.9
    moved = {n for n, w in predictor.network.named_parameters() if not torch.equal(w, before[n])}
    assert any("layer.1." in name for name in moved)
    assert not any("layer.0." in name or "embeddings" in name for name in moved)


def test_a_wrong_model_or_depth_is_named(tmp_path):
    with pytest.raises(ObverseError, match="exceeds the 2 layers"):
        BertPredictor(TINY_BERT, 2, BertSettings(frozen_layers=3, **BERT), 0)
    with pytest.raises(ObverseError, match="cannot be loaded"):
        BertPredictor(str(tmp_path), 2, BertSettings(frozen_layers=0, **BERT), 0)


@pytest.mark.parametrize(
    ("make", "objective"),
    [
        (lambda: BertPredictor(TINY_BERT, 2, BertSettings(frozen_layers=1, **BERT), 0), Objective),
        (lambda: lstm(10), adversary),
        (lambda: lstm(4, rcda_embeddings=True), keyword_adversary),
    ],
)
def test_interrupted_training_resumes_to_the_same_result(tmp_path, make, objective):
    def run(checkpoint, stop_at=None):
        predictor, criterion, steps = make(), objective(), iter(range(1, 999))

        def count(*_):
            if next(steps) == stop_at:
                raise KeyboardInterrupt

        criterion.register_forward_pre_hook(count)
        curve = predictor.fit(TRAIN, DEV, checkpoint, objective=criterion, watched=TRAIN[0][:4])
        return (curve, predictor.records.stack().tolist()), next(steps)

    whole, steps = run(None)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "state", stop_at=steps - 8)
    assert run(tmp_path / "state") == (whole, 13)  # two epochs of six batches were left


def test_watched_sentences_are_recorded_at_each_dev_record_and_change_nothing():
    plain, watching = lstm(learning_rate=0.005), lstm(learning_rate=0.005)
    curve = watching.fit(TRAIN, DEV, watched=DEV[0])
    assert curve == plain.fit(TRAIN, DEV)
    bests = np.unique(np.maximum.accumulate([epoch["dev_accuracy"] for epoch in curve]))
    records = watching.records.stack()
    assert 1 < len(records) < len(curve)
    np.testing.assert_allclose(100 * (records.argmax(axis=2) == DEV[1]).mean(axis=1), bests)
    np.testing.assert_array_equal(records[-1], plain.predict_proba(DEV[0]))


@given(st.lists(st.lists(st.booleans(), min_size=5, max_size=5), min_size=1, max_size=6))
def test_selection_on_test_keeps_a_record_only_if_the_test_score_rose(rights):
    labels, best, kept = np.array([0, 1, 1, 0, 1]), -1, None
    records = np.eye(2)[np.where(rights, labels, 1 - labels)]
    for record, right in zip(records, rights, strict=True):
        if sum(right) > best:
            best, kept = sum(right), record
    np.testing.assert_array_equal(selected_on_test(records, labels), kept)


def test_vat_finds_a_perturbation_that_is_worse_than_a_random_one():
    predictor = lstm(epochs=2)
    predictor.fit(TRAIN, DEV)
    labels = torch.as_tensor(DEV[1])
    with seeded(0):
        penalty = VirtualAdversary(0.5)(predictor, DEV[0], labels)
        penalty -= Objective()(predictor, DEV[0], labels)
        embedded, real = predictor.embed(DEV[0])
        noise = 0.5 * torch.nn.functional.normalize(torch.randn_like(embedded), dim=(1, 2))
        clean, moved = (
            predictor.classify(x, real).log_softmax(-1) for x in (embedded, embedded + noise)
        )
    assert penalty > 5 * (clean.exp() * (clean - moved)).sum(dim=1).mean() > 0


def test_lexical_at_learns_which_move_misleads():
    objective, predictor = adversary(), lstm()
    predictor.fit(TRAIN, DEV)
    objective.steps.fill_(24)  # the classifier has warmed up
    with seeded(0):
        for _ in range(20):
            objective(predictor, TRAIN[0][:32], torch.as_tensor(TRAIN[1][:32]))
    moves = objective.policy.eval()(VOCABULARY.encode([["the", "plot", "was", "good"]]))
    assert RELATIONS[moves[0, 3].argmax() - 1] == "hypernym"


def test_the_epochs_take_the_copies_in_turn():
    seen, objective = [], Objective()
    objective.register_forward_pre_hook(lambda _, given: seen.append(given[1][0][0]))
    lstm(epochs=3).fit(([["the"]], np.array([0])), DEV, None, [[["plot"]]], objective)
    assert seen == ["the", "plot", "the"]
