import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse.errors import ObverseError
from obverse.research.baselines.agc import causal_words, opposing
from obverse.research.baselines.conda import conda
from obverse.research.baselines.rules import dsa, synda
from obverse.research.baselines.translation import back_translate
from obverse.research.baselines.word_weights import word_coefficients
from obverse.research.corpora.public import star_ratings
from obverse.research.corpora.treebank import treebank_words
from obverse.research.dca.paradigms import wordnet
from tests.samples import LEXICON, TINY_BERT, labelled


@given(st.integers(0, 999))
def test_synda_swaps_at_least_one_word_and_only_for_its_synonyms(seed):
    synonyms = {"good": ["fine", "nice"], "film": ["movie"]}
    a, good, film = synda(["a", "good", "film"], synonyms, np.random.default_rng(seed))
    assert (a, good in ("good", "fine", "nice"), film in ("film", "movie")) == ("a", True, True)
    assert (good, film) != ("good", "film")


def test_dsa_drops_a_negator_and_leaves_its_scope():
    words, tags = "not good at all , just dire".split(), "RB JJ IN DT , RB JJ".split()
    assert dsa(words, tags, LEXICON) == "good at all , just superb".split()


@pytest.mark.skipif(bool(wordnet.missing_packages()), reason="needs NLTK's data")
def test_relatives_come_most_frequent_first():
    sentences = [["the", "dog", "poodle", "canine", "wolf"]]
    found = {r: wordnet.related_words(sentences, r) for r in ("hypernym", "hyponym", "sibling")}
    assert [lexicon["dog"][0] for lexicon in found.values()] == ["canine", "poodle", "wolf"]
    assert "the" not in found["sibling"]


def test_agc_calls_a_word_causal_only_if_its_context_recurs_under_the_other_label():
    sentences = [["plot", "good"], ["plot", "bad"], ["cast", "lovely"]]
    weights = {"good": 2, "bad": -2, "lovely": 2, "awful": 0.1, "plot": 0.5}

    def encode(contexts):
        return np.eye(2)[[int(context == "plot") for context in contexts]]

    causal = causal_words(sentences, np.array([1, 0, 1]), weights, encode, 0.95)
    assert causal == {"good", "bad"}
    assert opposing({"good", "lovely"}, weights, LEXICON) == {"good": ["bad"]}


def test_coefficients_leave_a_middle_class_out():
    sentences, labels = labelled(80, 0)
    both = [*sentences, *[["good", "so-so"]] * 40], np.append(4 * labels, [2] * 40)
    assert word_coefficients(*both, 5) == pytest.approx(word_coefficients(sentences, labels, 2))


def test_conda_resamples_about_a_quarter_of_the_words_into_whole_words():
    sentences = [*labelled(60, 0)[0], ["[MASK]", "x"]]
    written = conda(sentences, ["great"] * len(sentences), TINY_BERT)
    words = [
        pair for both in zip(sentences, written, strict=True) for pair in zip(*both, strict=True)
    ]
    assert 0.12 < np.mean([old != new for old, new in words]) < 0.32
    assert all(new.isalpha() for _, new in words)


def test_back_translation_passes_through_each_model():
    model, texts = "google/flan-t5-small", ["The house is very small.", "I like it."]
    prompts = ["translate English to German: ", "translate German to English: "]
    assert "Haus" in back_translate(texts, [model], prompts[:1])[0]
    assert "house" in back_translate(texts, [model] * 2, prompts)[0]


def test_raw_text_is_split_as_the_treebank_is():
    text = "It’s well-made, but I DIDN'T like it..."
    assert treebank_words(text) == "it 's well-made , but i did n't like it ...".split()


@pytest.mark.parametrize("spelling", ["{}", "{}.0", "Review Stars: {}.0"])
@pytest.mark.parametrize("lowest", [0, 1])
def test_ratings_are_split_ten_to_one_to_one(spelling, lowest):
    texts = [f"Review {row}!" for row in range(120)]
    rows = star_ratings(texts, [spelling.format(lowest + row % 5) for row in range(120)], "f")
    assert dict(rows["split"].value_counts().rows()) == {"train": 100, "dev": 10, "test": 10}
    assert all(int(text.split()[1]) % 5 == label for _, label, text in rows.rows())
    with pytest.raises(ObverseError, match="ratings 1 to 5"):
        star_ratings(texts[:2], ["good", "bad"], "f")
