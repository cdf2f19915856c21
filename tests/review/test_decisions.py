from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obverse.errors import ObverseError
from obverse.io.examples import Examples, clean
from obverse.io.inputs import read_inputs
from obverse.io.problems import text_key
from obverse.io.questions import LabelSet
from obverse.records import Pair
from obverse.review.decisions import Decisions
from obverse.spec import TrainSpec
from tests.samples import read_csv, write_csv

ROWS = Examples("rows", ["One.", "Two."], ["bad", "good"], [2, 3])
TEXTS = st.text("a =',\";\n\té中", min_size=1).map(clean).filter(bool)


@pytest.fixture
def decisions(tmp_path):
    return Decisions(tmp_path, lambda: ROWS)


def pair(number, target=0):
    return Pair(0, f"=Fine {number}.", 1, f"Poor {number}.", target)


def test_actions_from_two_tabs_are_neither_lost_nor_doubled(decisions, tmp_path):
    with ThreadPoolExecutor(4) as tabs:
        undos = list(tabs.map(lambda number: decisions.add_pairs([pair(number % 4)]), range(8)))
    texts = sorted(row["text"] for row in read_csv(tmp_path / "pairs.csv"))
    assert (texts, sum(map(bool, undos))) == ([f"'=Fine {n}." for n in range(4)], 4)


def test_what_the_user_added_to_the_pairs_file_stays_and_comes_back(decisions, tmp_path):
    file = tmp_path / "pairs.csv"
    file.write_text("Text;Label;Revised;note\nFine.;good;Poor.;ask Jo\nNot yet done.;good;;later\n")
    decisions.add_pairs([pair(1), Pair(0, "Fine.", 1, "Poor.", 1)])
    before = read_csv(file)
    assert [row["note"] for row in before] == ["ask Jo", "later", ""]
    undo = decisions.remove_pair("Fine.", "Poor.")
    assert read_csv(file) == before[1:]
    undo()
    assert read_csv(file) == before


def test_undo_leaves_what_another_tab_has_since_decided(decisions):
    undo = decisions.label("New.", "good")
    decisions.label("new.", "bad")
    with pytest.raises(ObverseError, match="another tab"):
        undo()
    assert decisions.labelled().labels == ["bad"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_an_editor_saved_empty_hold_nothing(decisions, tmp_path, encoding):
    for name in ("ignore.txt", "pairs.csv", "production.csv", "review.json"):
        (tmp_path / name).write_text("\r\n", encoding)
    assert (decisions.remedies(), decisions.pairs(), decisions.labelled()) == ([], None, None)


ACTIONS = st.one_of(
    st.tuples(st.just("add_pairs"), st.builds(pair, *[st.integers(0, 1)] * 2).map(lambda p: [p])),
    st.just(("remove_pair", "=Fine 0.", "Poor 0.")),
    st.tuples(st.just("label"), st.sampled_from("ab"), st.sampled_from(["bad", "good", None])),
    st.tuples(
        st.just("mark"),
        st.lists(st.sampled_from([("ignore", "a b"), ("strip", "links")]), min_size=1, max_size=2),
        st.sampled_from(["cure", "matters", "none"]),
    ),
    st.tuples(st.just("skip"), st.sampled_from(["skipped", "unlabelled"]), st.just("1f")),
    st.tuples(st.just("describe"), st.sampled_from([{"bad": "x"}, {"bad": "", "good": "y"}])),
)


@settings(max_examples=10)
@given(st.lists(ACTIONS, min_size=3, max_size=6))
def test_a_repeated_action_changes_nothing_and_undo_walks_back(tmp_path_factory, actions):
    decisions = Decisions(tmp_path_factory.mktemp("kept"), lambda: ROWS)

    def state():
        pairs, labelled, notes = decisions.pairs(), decisions.labelled(), decisions.notes()
        rest = notes.model_copy(update={"matters": sorted(notes.matters)})
        return (
            pairs and pairs.both_kinds,
            labelled and labelled.examples,
            decisions.remedies(),
            rest,
        )

    done = []
    for name, *arguments in actions:
        before, undo = state(), getattr(decisions, name)(*arguments)
        assert (undo is None, getattr(decisions, name)(*arguments)) == (state() == before, None)
        done += [(before, undo)] if undo else []
    for before, undo in reversed(done):
        undo()
        assert state() == before


@settings(max_examples=10)
@given(st.lists(TEXTS, min_size=2, max_size=4, unique_by=text_key))
def test_texts_are_read_back_as_they_were_given(tmp_path_factory, texts):
    decisions = Decisions(tmp_path_factory.mktemp("kept"), lambda: ROWS)
    for text in texts[1:]:
        decisions.add_pairs([Pair(0, text, 0, texts[0], 1)])
        decisions.label(text, "good")
    assert (
        [pair.text for pair in decisions.pairs().usable] == decisions.labelled().texts == texts[1:]
    )


@pytest.mark.parametrize(
    ("header", "cells", "choices", "label"),
    [
        ([], [["1"], ["2"]], {"no_header": True}, "2"),
        (["body", "a", "b"], [[1, 0], [0, 1]], {"label_columns": "a,b"}, "b"),
        (["body", "tags"], [["NA"], ["EU"]], {"placeholder_labels": "keep"}, "NA"),
        (
            ["body", "tags"],
            [["a/b,c"], ["d"]],
            {"multi_label": True, "label_separator": "/"},
            LabelSet(["a", "d"]),
        ),
    ],
)
def test_train_reads_the_labels_with_the_reviews_own_flags(tmp_path, header, cells, choices, label):
    rows = [[f"This is text number {n}.", *cells[n % 2]] for n in range(8)]
    file, spec = (
        write_csv(tmp_path / "in.csv", [header] * bool(header) + rows),
        TrainSpec(**choices),
    )
    decisions = Decisions(tmp_path, lambda: read_inputs(file, spec).training)
    decisions.label("A new text.", label)
    read = read_inputs(file, spec.but(production=[str(tmp_path / "production.csv")])).production
    assert (read.texts, read.labels) == (["A new text."], [label])
    assert decisions.labelled().labels == [label]


def test_the_same_flags_at_a_restart_undo_nothing_and_other_flags_apply(decisions):
    flags = TrainSpec().but(describe={"bad": "x"}, balance_by="source", strength=1)
    decisions.take_in([], flags)
    decisions.describe({"bad": "mine"})
    decisions.mark([("balance_by", "source")], "none")
    decisions.change_notes(strength=0.5)
    decisions.take_in([], flags)
    notes = decisions.notes()
    assert (notes.describe, notes.remedies, notes.strength) == ({"bad": "mine"}, [], 0.5)
    decisions.take_in([], flags.but(describe={"bad": "y"}, balance_by="shop", strength=0))
    notes = decisions.notes()
    assert (notes.describe, notes.strength) == ({"bad": "y"}, 0)
    assert notes.remedies == [("balance_by", "shop")]


def test_a_pairs_file_may_have_the_training_file_s_columns(tmp_path):
    decisions = Decisions(tmp_path, lambda: replace(ROWS, text_column="body", label_column="tags"))
    (tmp_path / "pairs.csv").write_text("Body,tags,revised\nFine.,good,Poor.\n")
    undo = decisions.add_pairs([pair(1)])
    assert [one.revised for one in decisions.pairs().both_kinds] == ["Poor.", "Poor 1."]
    undo()
    assert [one.revised for one in decisions.pairs().both_kinds] == ["Poor."]


def test_labelled_rows_that_became_training_rows_are_no_fault(decisions):
    decisions.label("one.", "good")
    assert decisions.labelled() is None
    decisions.label("New.", "good")
    assert decisions.labelled().texts == ["New."]


def test_a_removed_pair_stays_so_when_the_file_gains_a_label(decisions, tmp_path):
    decisions.take_in([Pair(0, "A.", 1, "B.", 0)], TrainSpec())
    decisions.remove_pair("A.", "B.")
    more = Examples("rows", ["One.", "Two.", "Three."], ["bad", "good", "awful"], [2, 3, 4])
    later = Decisions(tmp_path, lambda: more)
    later.take_in([Pair(0, "A.", 2, "B.", 1)], TrainSpec())
    assert later.pairs() is None
