import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse.cures.pairs import boilerplate
from obverse.language.edits import mark_edits
from obverse.language.phrases import Phrases, add_phrase
from obverse.language.segments import count_words, word_spans
from obverse.language.sentences import split_sentences


@pytest.mark.parametrize(
    ("text", "words"),
    [("Die Größe stimmt.", 3), ("我的iPhone坏了", 5), ("안녕하세요 여러분", 2), ("", 0)],
)
def test_words_are_counted_in_any_script(text, words):
    assert count_words(text) == words


@given(st.text(st.characters(exclude_categories=["Cc", "Cs"])))
def test_words_and_sentences_lose_nothing(text):
    assert "".join(text[a:b] for a, b in word_spans(text)) == "".join(text.split())
    assert "".join(split_sentences(text * 30)) == text * 30


@pytest.mark.parametrize(
    "sentence", ["我的包裹一直没有送到。", "यह किताब बहुत अच्छी है। ", "هل وصل الطرد؟ "]
)
def test_a_long_text_is_split_at_its_own_scripts_marks(sentence):
    assert split_sentences(sentence * 20) == [sentence] * 20


@pytest.mark.parametrize(
    ("text", "phrase", "typed"),
    [
        ("包裹丢了。", "发自我的手机", "发自 我的手机"),
        ("Es fehlt.", "Viele Grüße", "VIELE GRÜSSE"),
        ("No llegó.", "¡Un saludo!", "¡un SALUDO!"),
    ],
)
def test_a_phrase_is_added_and_removed_as_it_is_typed(text, phrase, typed):
    signed = add_phrase(text, phrase)
    assert (" " in signed) == (" " in text)
    assert Phrases([typed]).remove_from(signed) == text
    assert boilerplate(signed, text) == phrase


def test_an_edit_is_marked_inside_a_text_with_no_spaces():
    assert mark_edits("菜很好吃", "菜很难吃") == [("菜很", "菜很"), ("好", "难"), ("吃", "吃")]
