"""`--features words`: the counts, their sparse fits, and the folder that holds them."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer

from obverse import Classifier
from obverse.cures.penalty import SameLabelPairs
from obverse.encoding.sparse import SparseVectors
from obverse.encoding.words import Vocabulary
from obverse.errors import ObverseError
from obverse.io.examples import read_examples
from obverse.model import trained
from obverse.model.heads import Encoded, fit_heads
from obverse.model.subspace import Subspace
from obverse.offsets.shift import VectorPairs
from obverse.spec import TrainSpec
from tests.samples import shortcut_vectors

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXTS = ["The parcel never came", "my parcel is late late", "Charged twice", "a card was charged"]
LABELS = ["delivery", "delivery", "billing", "billing"]


@pytest.fixture(autouse=True)
def _no_encoder(monkeypatch):
    monkeypatch.setattr(trained, "_load_encoder", lambda *_: pytest.fail("loaded an encoder"))


def sparse(vectors, width=3):
    return SparseVectors(vectors[:, :width], csr_array(vectors[:, width:]))


def test_the_words_are_weighed_as_scikit_learn_weighs_them():
    vocabulary = Vocabulary.fit(TEXTS)
    peer = TfidfVectorizer(token_pattern=r"\w+", ngram_range=(1, 2), sublinear_tf=True)
    expected = peer.fit_transform(TEXTS).toarray()
    places = [vocabulary.words.index(term) for term in peer.get_feature_names_out()]
    found = vocabulary.encode(TEXTS).toarray()
    np.testing.assert_allclose(found[:, places] * 2**0.5, expected, atol=1e-6)
    np.testing.assert_allclose(np.linalg.norm(found, axis=1), 1, atol=1e-6)


@given(st.lists(st.text(max_size=30), max_size=6))
def test_a_text_has_one_vector_whatever_it_comes_with(texts):
    vocabulary = Vocabulary.fit([*TEXTS, *texts[:2]])
    together = vocabulary.encode(texts).toarray()
    for text, row in zip(texts, together, strict=True):
        np.testing.assert_allclose(vocabulary.encode([text]).toarray()[0], row, atol=1e-6)
        assert np.linalg.norm(row) < 1 + 1e-5


@pytest.mark.parametrize(
    ("rows", "new"),
    [
        (["我的包裹没有到", "包裹太慢了", "信用卡被扣了两次", "扣款不对"],
         ["包裹在哪里", "为什么扣钱"]),
        (["พัสดุยังไม่มาถึง", "พัสดุมาช้ามาก", "ถูกเก็บเงินสองครั้ง", "เก็บเงินผิด"], ["พัสดุหาย", "ขอคืนเงิน"]),
        (["посылка не пришла", "посылку задержали", "списали дважды", "списание неверно"],
         ["ПОСЫЛКИ нет", "списано лишнее"]),
        (["📦📦", "📦🐌", "💳💳", "💳😡"], ["😡📦", "🐌💳💳"]),
    ],
)  # fmt: skip
def test_any_script_is_learned_with_or_without_spaces(rows, new):
    model = Classifier(features="words").fit(rows, LABELS)
    assert model.predict(new).tolist() == ["delivery", "billing"]


@pytest.mark.parametrize("method", ["weighted", "full_offsets"])
@pytest.mark.parametrize("classes", [2, 4])
def test_sparse_vectors_train_as_dense_ones_do(method, classes):
    (vectors, labels), pairs, _ = shortcut_vectors(0, classes)
    same = SameLabelPairs(vectors[:9], vectors[9:18], labels[:9], np.full(9, 3.0))
    heads = []
    for form in (np.asarray, sparse):
        changing = VectorPairs(form(pairs[0]), pairs[1], form(pairs[2]), pairs[3])
        keeping = SameLabelPairs(*map(form, same[:2]), *same[2:])
        data = Encoded(form(vectors), labels, classes, changing, np.ones(16, bool), None, keeping)
        heads += fit_heads(method, data, [0.5], "balanced", 0)
    first, second = (trained.softmax(head.logits(vectors)) for head in heads)
    np.testing.assert_allclose(first, second, atol=2e-3)


def test_the_correction_s_subspace_keeps_the_old_head_s_logits():
    rng = np.random.default_rng(0)
    rows = sparse((rng.random((40, 900)) < 0.02).astype(np.float32))
    weights = rng.normal(size=(2, 900)).astype(np.float32)
    space = Subspace(rows[:20], 5, weights)
    logits = space.reduced(rows) @ space.reduced(weights).T
    np.testing.assert_allclose(logits, rows @ weights.T, atol=1e-3)
    np.testing.assert_allclose(space.expanded(space.reduced(weights)), weights, atol=1e-3)


def test_the_folder_holds_the_vocabulary_and_notices_damage_to_it(tmp_path):
    fitted = Classifier(features="words").fit(TEXTS, LABELS)
    fitted.save(tmp_path)
    assert json.loads((tmp_path / "model.json").read_text())["format"] == 3
    assert "parcel never" in json.loads((tmp_path / "vocabulary.json").read_text())["words"]
    again = Classifier.load(tmp_path).predict_proba(["late parcel", "unheard of"])
    np.testing.assert_array_equal(again, fitted.predict_proba(["late parcel", "unheard of"]))
    (tmp_path / "vocabulary.json").write_text('{"words": [], "runs": []}')
    with pytest.raises(ObverseError, match=r"vocabulary\.json is damaged"):
        Classifier.load(tmp_path)


def test_the_vocabulary_does_not_spell_the_rows_out_and_can_be_searched():
    rows = ["Zoë Müller owes 40", *TEXTS]
    stored = Vocabulary.fit(rows).as_json()
    assert stored == Vocabulary.fit(rows[::-1]).as_json()
    assert "müller" in stored.decode()


def test_the_limit_on_terms_does_not_favour_the_first_rows(monkeypatch):
    monkeypatch.setattr("obverse.encoding.words.MOST_TERMS", 100)
    kept = Vocabulary.fit([f"{side}{at}" for side in "az" for at in range(200)]).words
    assert 30 < sum(word.startswith("z") for word in kept) < 70


def test_features_have_one_spelling():
    spelled = ["Words, encoder", ["reader", "encoder"], "both,words"]
    found = [TrainSpec.of(features=one).features for one in spelled]
    assert found == ["encoder,words", "both", "encoder,words,reader"]
    with pytest.raises(ObverseError, match="not one of 'encoder', 'words'"):
        TrainSpec.of(features="word")


def test_signatures_of_a_small_file_are_not_taken_for_the_cause():
    rows, signatures = read_examples(EXAMPLES / "tickets.csv"), EXAMPLES / "signatures.txt"
    fitted = Classifier(features="words", ignore_file=signatures).fit(rows.texts, rows.labels)
    assert "seems to cause" not in fitted.verdict_[0]
