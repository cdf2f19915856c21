from collections import Counter

import numpy as np
import pytest

from obverse.errors import ObverseError
from obverse.research.dca.paradigms import wordnet
from obverse.research.dca.paradigms.lexicon import draw_paradigm


def test_a_paradigm_swaps_each_word_that_can_be_swapped():
    rng, lexicon = np.random.default_rng(0), {"good": ["bad", "evil"]}
    drawn = Counter(" ".join(draw_paradigm(["a", "good", "day"], lexicon, rng)) for _ in range(200))
    assert drawn.keys() == {"a bad day", "a evil day"}
    assert min(drawn.values()) > 70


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
