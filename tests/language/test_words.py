"""The editor's handling of text, which needs no model."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse.editing.masked.editor import MaskedEditor
from obverse.editing.masked.masking import Masking
from obverse.language.english import affirmed, negations
from obverse.language.sentences import split_sentences
from obverse.language.words import Draft

PIECES = ["Good", "isn't", "not", " ", "  ", "\r\n", ". ", "<br />", "é", "😀", "a@b.c", "’", "-"]
TEXTS = st.text() | st.lists(st.sampled_from(PIECES), max_size=300).map("".join)
WEIGHTS = {"dull": 8, "slow": 5, "not": 6, "n't": 6, "isn't": 6, "good": -6, "too": 1}


def masking(text, side=1):
    draft = Draft.of(text)
    return Masking(draft, [side * WEIGHTS.get(cell.old.lower(), 0) for cell in draft.cells])


def shown(draft):
    return " _".join(part.rstrip() for part in draft.gapped).strip()


@given(TEXTS)
def test_an_unedited_text_comes_back_byte_for_byte(text):
    assert "".join(Draft.of(piece).text for piece in split_sentences(text)) == text


@given(TEXTS, st.integers(0, 99))
def test_an_edit_touches_its_own_word_alone(text, pick):
    draft = Draft.of(text + " end")
    place = pick % len(draft.cells)
    before, after = draft.write({place: None}).gapped
    assert before + draft.cells[place].old + after == text + " end"


def test_a_text_with_no_full_stop_is_still_cut_into_bounded_pieces():
    assert max(len(piece.split()) for piece in split_sentences("word " * 1000)) <= 60


def test_markup_and_addresses_hold_no_words():
    text = "<b>Nice</b> &amp; https://good.example/great great@bad.example #awful @lovely -lrb-"
    assert [cell.old for cell in Draft.of(text).cells] == ["Nice"]


def test_a_new_word_takes_the_case_of_the_old():
    edited = Draft.of("Good, GOOD, good").write(dict.fromkeys(range(3), "bad"))
    assert edited.text == "Bad, BAD, bad"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is not good.", "It is good."),
        ("It ISN’T good", "It IS good"),
        ("I can't wait", "I can wait"),
        ("it wo n't work", "it will work"),
        ("Never again", "_ again"),
    ],
)
def test_a_negator_can_be_taken_away(text, expected):
    draft = Draft.of(text)
    [place] = negations(draft)
    assert shown(draft.write(affirmed(draft, place))) == expected


def test_what_carries_the_label_is_masked():
    assert (
        shown(next(masking("The plot is dull and too slow.").first())) == "The plot is _ and _ _."
    )
    assert shown(next(masking("The plot is not good.").first())) == "The plot is good."
    assert shown(next(masking("The plot is not dull.", -1).first())) == "The plot is dull."
    assert "The plot is not good." in map(shown, masking("The plot is good.", -1).first())
    assert not negations(Draft.of("not only good"))


@pytest.mark.parametrize("run", ["这家餐厅的菜很香", "good很香", "вкусно", "อร่อยมาก", "x" * 200])
def test_a_run_of_another_script_is_never_masked(run):
    draft = Draft.of(f"The café was dull, {run} indeed")
    options = Masking(draft, [9] * len(draft.cells))
    assert "café" in [draft.cells[place].old for place in options.ranked]
    assert all(run in "".join(masked.gapped) for masked in (*options.first(), *options.further()))


def test_a_text_mostly_in_another_script_is_not_edited():
    def weigh(words):
        return np.tile([9.0, -9.0], (len(words), 1))

    critic = SimpleNamespace(prompts=["", ""], word_weights=weigh)
    editor = MaskedEditor(SimpleNamespace(words=["bad"]), critic)  # it could not fill a mask
    texts = ["这家餐厅的菜很香", "这家餐厅的菜很香 good", "Еда была not вкусной", "😀😀"]
    assert editor.edit(texts, [0] * 4, [1] * 4) == texts
