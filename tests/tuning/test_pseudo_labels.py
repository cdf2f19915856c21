"""Unlabelled production rows get the labels that the labelled ones bear out."""

import numpy as np
import pytest

from obverse.api.arguments import as_examples
from obverse.evaluation.huggingface_model import load_classifier
from obverse.io.inputs import Inputs
from obverse.io.production import Production
from obverse.io.questions import Questions
from obverse.spec import TrainSpec
from obverse.tuning.pseudo_labels import pseudo_labels
from tests.tuning.tiny_classifiers import CAUSES, LABELS, accuracy, save_classifier, tickets

ROWS = tickets(90, signed="")
NEW_WORDS = {"billing": "bill", "delivery": "box", "login": "code"}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save_classifier(tmp_path_factory.mktemp("model"), rows=ROWS)


@pytest.mark.parametrize(("causes", "before", "after"), [(NEW_WORDS, 0.7, 0.85), (CAUSES, 1, 0.99)])
def test_the_guesses_follow_production_whether_or_not_it_has_moved(causes, before, after, model):
    (texts, labels), rows = tickets(150, 4, "", causes), as_examples(*ROWS)
    inputs = Inputs(rows, production=Production.of(texts, labels[:45] + [None] * 105, rows))
    found = pseudo_labels(load_classifier(str(model)), Questions(LABELS), TrainSpec(), inputs)
    assert list(found) == texts[45:]
    said = [LABELS[one.argmax()].lower() for one in found.values()]
    assert accuracy(model, texts, labels) <= before
    assert np.mean(np.array(said) == labels[45:]) > after
