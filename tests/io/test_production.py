import json
import random

import pytest

from obverse.errors import ObverseError
from obverse.io.examples import Examples
from obverse.io.inputs import data_problems, read_inputs
from obverse.io.problems import text_key
from obverse.io.production import Production
from obverse.spec import TrainSpec

TRAINING = (
    "message,team\nwhere is it,Delivery\nit is late,Delivery\nrefund me,Billing\npay,Billing\n"
)
ROWS = Examples("train", ["old one", "old two"], [0, 1], [1, 2])


@pytest.fixture
def read(tmp_path):
    def read(files, training=TRAINING, **choices):
        for name, content in {"train.csv": training, **files}.items():
            (tmp_path / name).write_text(content)
        names = [name for name in files if name not in choices.get("tests", ())]
        return read_inputs("train.csv", TrainSpec.of(production=names, **choices), tmp_path)

    return read


def kinds(production):
    return {problem.kind: list(problem.rows) for problem in production.problems}


def test_rows_of_one_text_are_merged_across_files_and_a_label_wins(read):
    inputs = read(
        {
            "log.csv": "id,message\n7,No parcel\n8,two bills\n9,no  parcel\n10,hello\n",
            "done.jsonl": "\n".join(
                json.dumps({"team": team, "message": text})
                for text, team in [
                    ("NO PARCEL", " delivery"),
                    ("two bills", "Billing"),
                    ("hello", ""),
                ]
            ),
        }
    )
    production = inputs.production
    assert production.texts == ["No parcel", "two bills", "hello"]
    assert production.labels == ["Delivery", "Billing", None]
    assert [row.cells[0] for row in production.rows] == ["7", "8", "10"]
    assert not production.problems
    assert [name.rpartition("/")[2] for name in inputs.files[1:]] == ["log.csv", "done.jsonl"]


def test_the_label_column_is_never_guessed(read):
    production = read({"log.csv": "message,label\nno parcel,Billing\nhello,Billing\n"}).production
    assert production.labels == [None, None]
    assert "the training file's name" in production.description


def test_a_text_file_has_one_text_a_line(read):
    production = read({"log.txt": "no parcel, again\ntwo bills, sadly\n"}).production
    assert production.texts == ["no parcel, again", "two bills, sadly"]


def test_two_fields_are_found_by_name(read):
    training = "a,b,label\none,two,x\nthree,four,x\nfive,six,y\nseven,eight,y\n"
    found = read({"log.csv": "b,label,a\nten,,nine\ntwo,,one\n"}, training, text=["a", "b"])
    assert found.production.texts == [("nine", "ten")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "log.csv: it is empty"),
        ("message,team\n", "log.csv is empty"),
        ("message,team\n,Billing\n", "log.csv is empty"),
        ("message,team\nhello,Sales\n", r"log.csv has the label 'Sales'"),
        (TRAINING, "Every row of .*log.csv is also a training row"),
    ],
)
def test_a_useless_file_is_refused_by_its_cause(read, content, message):
    with pytest.raises(ObverseError, match=message):
        read({"log.csv": content})


def test_a_file_that_waits_for_its_first_labels_is_only_warned_of(read):
    production = read({"labels.csv": "message,team\n", "log.csv": "message\nhello\n"}).production
    assert (production.texts, kinds(production)) == (["hello"], {"empty": []})


def test_training_rows_are_left_out_and_one_class_is_told(read):
    inputs = read({"log.csv": "message,team\nRefund me,Delivery\nnew,Billing\n,Billing\nmore,\n"})
    assert inputs.production.texts == ["new", "more"]
    assert kinds(inputs.production) == {"overlap": [2], "empty": [4], "one_class": []}
    assert {"overlap", "one_class"} <= {problem.kind for problem in data_problems(inputs)}


def test_labelled_production_rows_do_not_count_in_a_test_file(read):
    files = {
        "log.csv": "message,team\nnew,Billing\nmore,\n",
        "test.csv": "message,team\nnew,Billing\nmore,Delivery\n",
    }
    assert read(files, tests=["test.csv"]).tests[0].texts == ["more"]


def test_conflicting_labels_go_by_the_majority_and_a_tie_by_none():
    production = Production.of(["a", "a", "a", "b", "b", "c"], [0, 1, 0, 0, 1, 1], ROWS)
    assert production.labels == [0, None, 1]
    assert kinds(production) == {"conflict": [0, 1, 2, 3, 4]}


def test_lists_of_the_wrong_shape_are_refused():
    with pytest.raises(ObverseError, match="2 production texts and 1 labels"):
        Production.of(["a", "b"], [0], ROWS)
    with pytest.raises(ObverseError, match="needs 1 text field"):
        Production.of([("a", "b")], None, ROWS)


@pytest.mark.parametrize("seed", range(5))
def test_merging_does_not_depend_on_the_order_of_rows(seed):
    draw = random.Random(seed)
    rows = [
        (draw.choice([str.upper, str.lower])(f"t{draw.randrange(15)}"), draw.choice([0, 1, None]))
        for _ in range(40)
    ]

    def merged():
        draw.shuffle(rows)
        found = Production.of(*zip(*rows, strict=True), ROWS)
        return dict(zip(map(text_key, found.texts), found.labels, strict=True))

    assert merged() == merged()
    assert merged().keys() == {text.lower() for text, _ in rows}


@pytest.mark.parametrize("empty", ["NA", "NULL", " n/a", "None", float("nan")])
def test_a_word_for_an_empty_cell_is_no_label_unless_it_is_a_class(empty):
    assert Production.of(["a", "b", "c"], [0, empty, 1], ROWS).labels == [0, None, 1]
    regions = Examples("train", ["old one", "old two"], ["NA", "EU"], [1, 2])
    assert Production.of(["a", "b"], ["na", "NULL"], regions).labels == ["NA", None]
