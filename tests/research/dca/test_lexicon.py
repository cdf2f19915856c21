import numpy as np
import pytest

from obverse.errors import ObverseError
from obverse.research.dca.paradigms import wordnet
from obverse.research.dca.paradigms.candidates import rewrite_uniformly


def test_each_word_takes_one_random_number_to_choose_its_substitute():
    """The published figures of `agc` and `wordnet` depend on this order of the draws."""
    lexicon = {"good": ["bad", "evil", "poor"], "day": ["night", "eve"], "unused": ["word"]}
    sentences = [["a", "good", "day"], [], ["good"]] * 30
    rng = np.random.default_rng(0)
    options = [[lexicon.get(word, [word]) for word in words] for words in sentences]
    expected = [[one[int(rng.random() * len(one))] for one in row] for row in options]
    assert rewrite_uniformly(sentences, lexicon, np.random.default_rng(0)) == expected
    assert {words[0] for words in expected[2::3]} == set(lexicon["good"])


@pytest.mark.skipif(bool(wordnet.missing_packages()), reason="needs NLTK's data")
def test_candidates_follow_the_rules_of_rcda():
    texts = ["this is not a good movie", "the film was bad", "a bad film"]
    lexicon = wordnet.build_lexicon([text.split() for text in texts])
    assert lexicon.keys() == {"good", "bad", "movie", "film"}
    assert (lexicon["good"][0], lexicon["movie"][0]) == ("bad", "film")
    assert max(map(len, lexicon.values())) == 3
    assert not any("film" in word or "_" in word for word in lexicon["film"])


def test_a_failed_download_names_the_way_out(monkeypatch):
    monkeypatch.setattr(wordnet.nltk.data, "path", [])
    monkeypatch.setattr(wordnet.nltk, "download", lambda *_, **__: False)
    monkeypatch.setattr(wordnet.time, "sleep", lambda _: None)
    with pytest.raises(ObverseError, match=r"wordnet.*https://.*NLTK_DATA"):
        wordnet.fetch_packages()
