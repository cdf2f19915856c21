"""The same-label pairs that Obverse writes itself. No encoder is needed."""

import numpy as np
import pytest

from obverse.model.same_label import boilerplate, same_label_sources
from obverse.task import Pair, Task

SIGNED = [f"Where is parcel {n}? SENT from  my iPhone" for n in range(6)]
PLAIN = [f"She lost card {n}." for n in range(6)]


def sources(texts, given=(), **task):
    return same_label_sources(texts, given, Task([0, 1], **task), np.random.default_rng(0))


def test_a_phrase_is_taken_out_where_it_is_and_put_in_where_it_is_not():
    source, _ = sources(SIGNED + PLAIN, ignore=("sent from my iphone",))
    assert dict(source.texts) == {
        **{text: text[: text.index("?") + 1] for text in SIGNED},
        **{text: f"{text} SENT from  my iPhone" for text in PLAIN},
    }
    assert [(SIGNED + PLAIN)[row] for row in source.owners] == [old for old, _ in source.texts]


def test_a_greeting_is_put_in_at_the_start():
    source, _ = sources([f"Dear team, {text}" for text in SIGNED] + PLAIN, ignore=("Dear team,",))
    assert dict(source.texts)[PLAIN[0]] == f"Dear team, {PLAIN[0]}"


def test_a_row_that_is_only_the_phrase_gives_no_empty_side():
    source, _ = sources(["Thanks", *PLAIN], ignore=("thanks",))
    assert source.occurs
    assert [old for old, _ in source.texts if old not in PLAIN] == []


def test_a_part_of_a_word_is_no_occurrence():
    assert [source.occurs for source in sources(PLAIN, ignore=("car", "card"))] == [
        False,
        True,
        True,
    ]


def test_rows_are_scored_with_another_phrase_in_place_of_their_own():
    texts = [*SIGNED, "Lost it. [web]"]
    *_, moved = sources(texts, ignore=("sent from my iphone", "[web]"))
    assert (moved.kind, moved.penalty) == ("moved", 0)
    assert dict(moved.texts)[SIGNED[0]] == "Where is parcel 0? [web]"
    assert dict(moved.texts)["Lost it. [web]"] == "Lost it. sent from my iphone"
    assert dict(sources(texts, ignore=("[web]",))[-1].texts)["Lost it. [web]"] == "Lost it."


def test_a_built_in_set_swaps_the_rows_and_adds_its_own_sentences():
    own, built_in = sources(SIGNED + PLAIN, swap=("gender",))
    assert dict(own.texts) == {text: text.replace("She", "He") for text in PLAIN}
    assert (built_in.kind, set(built_in.owners)) == ("sentences", {-1})
    assert [source.kind for source in sources(PLAIN, swap=("card,wallet",))] == ["swap"]


@pytest.mark.parametrize(
    ("text", "revised", "found"),
    [
        ("Lost my card. Sent from my iPhone", "Lost my card.", "Sent from my iPhone"),
        ("Lost my card.", "Hi team, Lost my card.", "Hi team,"),
        ("I lost my card", "I lost my card yesterday", ""),
        ("really good food", "good food", ""),
        ("I lost my red card.", "I lost my card.", ""),
    ],
)
def test_only_an_edit_outside_the_sentence_is_boilerplate(text, revised, found):
    assert boilerplate(text, revised) == boilerplate(revised, text) == found


def test_boilerplate_that_a_pair_removes_is_removed_from_other_rows_too():
    pair = Pair(1, SIGNED[0], 0, "Where is parcel 0?", 0)
    _, repeated = sources(SIGNED + PLAIN, [pair])
    assert sorted(new for _, new in repeated.texts) == [f"Where is parcel {n}?" for n in range(6)]
    assert [source.kind for source in sources(SIGNED[:4] + PLAIN, [pair])] == ["given"]
