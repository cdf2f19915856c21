"""What each cure in particular changes in a text. No encoder is needed."""

import numpy as np
import pytest

from obverse.cures.pairs import boilerplate
from obverse.cures.registry import cures_of
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.pairs import Pairs
from obverse.records import Pair
from obverse.spec import TrainSpec

SIGNED = [f"Where is parcel {n}? SENT from  my iPhone" for n in range(6)]
PLAIN = [f"She lost card {n}." for n in range(6)]


def cure_of(texts, same_label=(), groups=(), **choices):
    rows = Examples("rows", texts, [n % 2 for n in range(len(texts))], groups=list(groups))
    [cure] = cures_of(TrainSpec(**choices), Inputs(rows, Pairs("pairs", same_label=[*same_label])))
    return cure


def changes(edits):
    """Each set of edits as a dict from the text to its revision."""
    return [{e.text: e.revised for e in one.edits} for one in edits(np.random.default_rng(0))]


def test_a_phrase_is_taken_out_where_it_is_and_put_in_where_it_is_not():
    [found] = changes(cure_of(SIGNED + PLAIN, ignore="sent from my iphone").edits)
    assert found == {
        **{text: text[: text.index("?") + 1] for text in SIGNED},
        **{text: f"{text} SENT from  my iPhone" for text in PLAIN},
    }


def test_a_greeting_is_put_in_at_the_start():
    texts = [f"Dear team, {text}" for text in SIGNED] + PLAIN
    [found] = changes(cure_of(texts, ignore="Dear team,").edits)
    assert found[PLAIN[0]] == f"Dear team, {PLAIN[0]}"


def test_a_row_that_is_only_the_phrase_gives_no_empty_side():
    cure = cure_of(["Thanks", *PLAIN], ignore="thanks")
    assert (list(cure.problems()), set(changes(cure.edits)[0])) == ([], set(PLAIN))


def test_a_part_of_a_word_is_no_occurrence():
    [problem] = cure_of(PLAIN, ignore=["car", "card"]).problems()
    assert "never occurs: 'car'." in problem.message


def test_rows_are_scored_with_another_phrase_in_place_of_their_own():
    texts = [*SIGNED, "Lost it. [web]"]
    [moved] = changes(cure_of(texts, ignore=["sent from my iphone", "[web]"]).probes)
    assert moved[SIGNED[0]] == "Where is parcel 0? [web]"
    assert moved["Lost it. [web]"] == "Lost it. SENT from  my iPhone"
    assert changes(cure_of(texts, ignore="[web]").probes)[0]["Lost it. [web]"] == "Lost it."


def test_a_built_in_set_swaps_the_rows_and_adds_its_own_sentences():
    own, sentences = changes(cure_of(SIGNED + PLAIN, swap="gender").edits)
    assert own == {text: text.replace("She", "He") for text in PLAIN}
    assert sentences
    assert not changes(cure_of(PLAIN, swap="card,wallet").edits)[1]


def test_a_term_gets_the_same_replacement_in_both_fields():
    texts = [(f"Visa {n}", f"Was it a Visa, {n}?") for n in range(8)]
    own, _ = changes(cure_of(texts, swap="Visa,Amex,Diners,Maestro").edits)
    assert all(new[0].split()[0] in new[1] and "Visa" not in new[1] for new in own.values())


def test_groups_count_alike_within_each_class():
    cure = cure_of(PLAIN + PLAIN[:2], groups="aaabaabb")
    expected = [2 / 3, 1, 2 / 3, 1, 2 / 3, 1, 2, 1]
    np.testing.assert_allclose(
        cure.weights(np.arange(8), labels := np.array(cure.labels)), expected
    )
    np.testing.assert_allclose(cure.weights(np.array([0, 1, 6]), labels[[0, 1, 6]]), 1)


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
    _, repeated = changes(cure_of(SIGNED + PLAIN, [pair]).edits)
    assert sorted(repeated.values()) == [f"Where is parcel {n}?" for n in range(6)]
    assert not changes(cure_of(SIGNED[:4] + PLAIN, [pair]).edits)[1]
