import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse.errors import ObverseError
from obverse.language.phrases import Phrases, add_phrase
from obverse.language.word_sets import BUILT_IN, word_set


@pytest.mark.parametrize(
    ("phrase", "text", "left"),
    [
        ("Sent from my iPhone", "Lost my card. SENT  from\nmy iphone.", "Lost my card."),
        ("Best regards, Sam", "It broke. best regards ,Sam", "It broke."),
        ("Dear team", "Dear team, it broke.", "it broke."),
        ("honestly", "It is honestly dull, honestly!", "It is dull,"),
        ("don't reply", "Hi. Don’t reply", "Hi."),
        ("[ext]", "[EXT]It broke", "It broke"),
        ("a.*b (c", "x a.*b (c y", "x y"),
        ("Grüße", "Kaputt. GRÜSSE", "Kaputt."),
        ("cafe\u0301", "The café shut", "The shut"),
        ("来自我的手机", "卡丢了来自我的手机谢谢", "卡丢了谢谢"),
        ("iPhone", "发自iPhone客户端", "发自客户端"),
    ],
)
def test_a_phrase_is_matched_as_people_type_it(phrase, text, left):
    assert Phrases([phrase]).remove_from(text) == left


@pytest.mark.parametrize("text", ["a cardigan", "discard it", "card_id", "ca rd", "cardé"])
def test_only_whole_words_match(text):
    assert not Phrases(["card"]).occur_in(text)
    assert Phrases(["card"]).remove_from(text) == text


def test_the_longer_of_two_phrases_wins():
    found = Phrases(["thanks", "thanks a lot"]).find("Thanks a lot, and thanks")
    assert found == [(0, 12, "thanks a lot"), (18, 24, "thanks")]


@given(st.text("ab .,[]*\\'é卡", min_size=1).filter(str.strip), st.booleans())
def test_an_added_phrase_is_found_and_taken_out_again(phrase, at_start):
    text = add_phrase("xyz uvw", phrase, at_start)
    assert Phrases([phrase]).remove_from(text).strip() == "xyz uvw"


def test_a_swap_is_consistent_and_keeps_the_case():
    rng = np.random.default_rng(0)
    assert word_set("gender").swap("He told HIS sister, as he would.", rng) == (
        "She told HER brother, as she would."
    )
    assert word_set("Visa, Amex").swap("visa or Visa, not a visage", rng) == (
        "amex or Amex, not a visage"
    )


@pytest.mark.parametrize(
    ("text", "swapped"),
    [
        ("She lost her card", "He lost his card"),
        (
            "I told her that HER own bill is late; call her back.",
            "I told him that HIS own bill is late; call him back.",
        ),
        ("I saw her yesterday, and thanked her.", "I saw him yesterday, and thanked him."),
        ("His back hurts, but the fault is his.", "Her back hurts, but the fault is hers."),
        ("Ask for his or her name, or hers.", "Ask for her or his name, or his."),
        (
            "He wrote to he@king.example and https://shop.example/his/son?he=1 or www.her.example",
            "She wrote to he@king.example and https://shop.example/his/son?he=1 or www.her.example",
        ),
    ],
)
def test_a_swap_of_gender_keeps_the_grammar_and_the_addresses(text, swapped):
    assert word_set("gender").swap(text, np.random.default_rng(0)) == swapped


def test_an_article_fits_a_built_in_term_and_other_languages_are_left_alone():
    rng, terms = np.random.default_rng(0), word_set("identity")
    texts = [terms.swap(text, rng) for text in ["As a Muslim", "As an Arab"] * 40]
    texts += [text for pair in terms.sentence_pairs(rng) for text in pair if text[:4] == "As a"]
    found = {(article, term[0].lower() in "aeio") for _, article, term, *_ in map(str.split, texts)}
    assert found == {("a", False), ("an", True)}
    assert word_set("Roma,Ancona").swap("Vado a Roma", rng) == "Vado a Ancona"


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_built_in_set_swaps_every_one_of_its_terms(name):
    terms, rng = word_set(name), np.random.default_rng(0)
    for term in terms.terms.phrases:
        swapped = terms.swap(term, rng)
        assert swapped != term
        assert swapped in terms.terms.phrases
    assert all(old != new for old, new in terms.sentence_pairs(rng))


@pytest.mark.parametrize("name", ["identiy", "a,A", ""])
def test_a_wrong_set_is_named(name):
    with pytest.raises(ObverseError, match="identity, gender, names"):
        word_set(name)
