"""Rows in each form that programs hold them in."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.sparse import csr_array

from obverse import ObverseError, ObverseWarning, augment_rows, evaluate_model, run_tests
from obverse.api.arguments import as_examples, as_pairs, as_production
from obverse.api.rows import GivenRows
from tests.audit import made_up

TEXTS, LABELS = ["one", "two", "three"], ["a", "b", "a"]
COLUMNS = {"id": [7, 8, 9], "body": TEXTS, "kind": LABELS}
SETS, FLAGS = [("a", "b"), (), ("b",)], [[1, 1], [0, 0], [0, 1]]


def shuffled_index(columns):
    return pd.DataFrame(columns).set_axis([5, 0, 5])


frames = pytest.mark.parametrize("frame", [shuffled_index, pl.DataFrame, dict])


@frames
def test_a_frame_gives_the_rows_of_its_columns(frame):
    rows = frame(COLUMNS)
    for arguments in ((rows, "kind"), (rows["body"], rows["kind"]), (rows, rows["kind"])):
        found = as_examples(*arguments)
        assert (found.texts, found.labels) == (TEXTS, LABELS)
    found = as_examples(rows, "kind", "id")
    assert (found.columns, found.groups) == (("body", "kind"), ["7", "8", "9"])


@frames
def test_the_labels_are_never_read_as_a_second_field(frame):
    rows = frame({"text": TEXTS, "label": LABELS})
    assert as_examples(rows).texts == as_examples(rows, LABELS).texts == TEXTS
    two = as_examples(frame({"claim": TEXTS, "evidence": TEXTS[::-1]}), LABELS)
    assert (two.texts[0], two.text_column) == (("one", "three"), ("claim", "evidence"))


@frames
def test_other_columns_stay_with_their_rows(frame):
    found = as_examples(frame({"text": ["x", None, "z"], "label": LABELS, "desk": list("pqr")}))
    assert (found.skipped, found.others) == ([1], {"desk": ["p", "r"]})


@frames
def test_production_has_the_columns_of_the_training_rows(frame):
    training = as_examples(frame(COLUMNS), "kind")
    rows = {"user": list("uvw"), "body": ["x", "y", "z"], "kind": ["b", None, "a"]}
    assert as_production(frame(rows), None, training).labels == ["b", None, "a"]
    del rows["kind"]
    found = as_production(frame(rows), None, training)
    assert (found.texts, found.labelled) == (["x", "y", "z"], [])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((pd.DataFrame(COLUMNS),), "labels are missing"),
        ((pd.DataFrame(COLUMNS), "Kind"), r"No column has the labels 'Kind'. They are \['id'"),
        ((TEXTS, "kind"), "give a data frame"),
        ((COLUMNS | {"title": TEXTS}, "kind"), "not clear which of the columns"),
        ((pl.LazyFrame(COLUMNS), "kind"), r"collect\(\)"),
        ((TEXTS, [["a", 1], [], []]), "all strings or all numbers"),
    ],
)
def test_a_mistake_is_named(arguments, message):
    with pytest.raises(ObverseError, match=message):
        as_examples(*arguments)


@pytest.mark.parametrize(
    "labels",
    [
        SETS,
        [{"b", "a"}, None, "b"],
        ["b; a", "", "b"],
        ["['a', 'b']", "[]", "['b']"],
        pd.Series([np.array(["a", "b"]), np.nan, np.array(["b"])]),
        pl.Series([["a", "b"], [], ["b"]]),
        pd.DataFrame(FLAGS, columns=["a", "b"])[["b", "a"]],
        pl.DataFrame({"a": [True, False, False], "b": [1.0, 0.0, 1.0]}),
        pd.DataFrame({"first": ["a", None, "b"], "second": ["b", None, None]}),
    ],
)
def test_many_labels_come_in_any_form(labels):
    assert as_examples(TEXTS, labels, multi_label=True).labels == SETS


@pytest.mark.parametrize("matrix", [list, np.array, csr_array, pd.DataFrame])
def test_the_columns_of_a_matrix_are_numbered_or_are_a_models_labels(matrix):
    given = GivenRows.of(TEXTS, matrix(FLAGS))
    assert given.labelled(True).labels == [(0, 1), (), (1,)]
    assert given.labelled(True, ["a", "b"]).labels == SETS


def test_in_production_and_in_pairs_none_is_unlabelled_and_an_empty_list_is_no_label():
    training = as_examples(TEXTS, pd.DataFrame(FLAGS, columns=["a", "b"]), multi_label=True)
    assert as_production(list("xyz"), [None, [], ["b"]], training).labels == [None, (), ("b",)]
    rows = pd.DataFrame({"text": list("xyz"), "a": [None, 0, 0], "b": [None, 0, 1]})
    assert as_production(rows, None, training).labels == [None, (), ("b",)]
    given = [("x", ["a"], "y", []), ("x", None, "z", ["b"])]
    [pair] = as_pairs(given, training.questions, training.columns).usable
    assert list(map(training.questions.name, (pair.label, pair.revised_label))) == [("a",), ()]


def tags(texts):
    return [{"a": 0.9 * ("one" in text), "b": 0.9 * ("two" not in text)} for text in texts]


def test_the_functions_see_from_the_labels_that_a_row_may_have_many():
    assert evaluate_model(tags, TEXTS, SETS).micro_f1 == 1
    assert evaluate_model(tags, TEXTS, ["a,b", "", "b"], multi_label=True).micro_f1 == 1
    with pytest.warns(ObverseWarning, match="does not learn: 'c'"):
        assert evaluate_model(tags, TEXTS, [["a", "b"], ["c"], ["b"]]).micro_f1 == 1
    assert run_tests(tags, TEXTS * 30, ignore="one", multi_label=True).result != "passed"


def test_copies_have_labels_in_the_form_that_they_came_in():
    texts = ["one Cheers", "two", "three"]
    copies, lists = augment_rows(texts, SETS, ignore="Cheers")
    _, matrix = augment_rows(texts, np.array(FLAGS), ignore="Cheers")
    assert len(copies) == 6
    assert lists == [list(labels) for labels in SETS for _ in range(2)]
    assert matrix.tolist() == [flags for flags in FLAGS for _ in range(2)]


@frames
def test_a_frame_scores_as_its_lists_do(frame):
    texts, labels = (column[::12] for column in made_up.messages())
    rows = frame({"desk": list("xyx"), "text": texts, "label": labels})
    expected = evaluate_model(made_up.fair, texts, labels, groups=list("xyx"))
    assert evaluate_model(made_up.fair, rows, groups="desk") == expected
