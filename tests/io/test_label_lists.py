"""Many labels a row, however a file writes them."""

import json
import random
from contextlib import nullcontext

import numpy as np
import pyarrow
import pytest

from obverse.errors import ObverseError
from obverse.io.examples import read_examples
from obverse.io.inputs import data_problems, read_inputs, refuse_untrainable
from obverse.io.label_lists import label_cell
from obverse.io.options import TableOptions
from obverse.io.production import read_production
from obverse.io.questions import LabelSet, Questions
from obverse.io.to_label import SheetToLabel
from obverse.spec import TrainSpec
from tests.io import tools
from tests.io.saving import delimited, headed, json_lines, parquet, records, task, workbook

MANY = TableOptions(multi_label=True)
NAMES = ["bug", "docs", "needs info"]
SETS = [["bug"], ["bug", "docs"], [], ["docs", "needs info"], ["needs info"], NAMES] * 2
ROWS = [(f"Ticket {n} of the shop", labels) for n, labels in enumerate(SETS)]


def table(cells, name="Ticket"):
    return delimited(headed((f"{name} {n} of the shop", cell) for n, cell in enumerate(cells)))


def cells(write):
    return table(map(write, SETS))


def dataset():
    feature = {"feature": {"names": NAMES[::-1], "_type": "ClassLabel"}, "_type": "Sequence"}
    metadata = {"huggingface": json.dumps({"info": {"features": {"labels": feature}}})}
    numbers = [list(map(NAMES[::-1].index, labels)) for labels in SETS]
    return pyarrow.table({"text": [t for t, _ in ROWS], "labels": numbers}, metadata=metadata)


def argilla(text, labels):
    """As a record of its flat export. With None, nobody has answered yet."""
    given = [] if labels is None else [(["docs"], "discarded"), (labels, "submitted")]
    values, statuses = [one for one, _ in given], [status for _, status in given]
    return {"text": text, "tags.responses": values, "tags.responses.status": statuses}


WAYS = {
    **{mark: cells(mark.join) for mark in (",", ", ", ";", "; ", "|", " | ", "\n", "#")},
    "JSON": cells(json.dumps),
    "Python": cells(repr),
    "tuples": cells(lambda labels: repr(tuple(labels))),
    "sets": cells(lambda labels: repr(set(labels))),
    "NumPy's str": cells(lambda labels: str(np.array(labels))),
    "NumPy's repr": cells(lambda labels: repr(np.array(labels, object))),
    "NumPy's strings": cells(lambda labels: repr(list(np.array(labels)))),
    "Java": cells(lambda labels: f"[{', '.join(labels)}]"),
    "PostgreSQL": cells(lambda ys: "{" + ",".join(ys).replace("needs info", '"needs info"') + "}"),
    "workbook": workbook(headed((text, ", ".join(labels)) for text, labels in ROWS)),
    "JSON Lines": json_lines(records(ROWS)),
    "Parquet": parquet(ROWS),
    "datasets": tools.as_parquet(dataset()),
    "columns": delimited(
        [["text", *NAMES], *([t, *(+(n in ys) for n in NAMES)] for t, ys in ROWS)]
    ),
    "Jira": delimited([["Summary", *["Labels"] * 3], *([t, *ys] for t, ys in ROWS)]),
    "a row a label": delimited(headed((t, y) for t, ys in ROWS for y in ys or [""])),
    "spaCy": json_lines({"text": t, "cats": {n: +(n in ys) for n in NAMES}} for t, ys in ROWS),
    # Each of these ends in a row that nobody has labelled, which is not a row with no label.
    "Prodigy": json_lines(
        [{"text": t, "accept": ys, "answer": "accept"} for t, ys in ROWS]
        + [{"text": "Not seen", "accept": [], "answer": "ignore"}]
    ),
    "Label Studio": json.dumps([*(task(t, ys) for t, ys in ROWS), task("Not seen")]),
    "Label Studio, CSV": tools.as_csv(
        [
            {"text": t, "tags": json.dumps({"choices": ys}) if len(ys) > 1 else "".join(ys)}
            | {"annotator": 1, "annotation_id": 1 if "shop" in t else None, "lead_time": 1}
            for t, ys in [*ROWS, ("Not seen", [])]
        ]
    ),
    "Argilla": tools.as_parquet([argilla(*row) for row in [*ROWS, ("Not seen", None)]]),
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_gives_the_same_rows(file, way):
    examples = read_examples(file(WAYS[way]), saved_as=MANY)
    assert list(zip(examples.texts, map(list, examples.labels), strict=True)) == ROWS
    assert {one.kind for one in examples.problems} <= {"not_accepted", "merged_rows"}


@pytest.mark.parametrize("way", sorted(WAYS.keys() - {"a row a label"}))
def test_without_the_flag_every_way_gets_a_message_that_names_it(file, way):
    with pytest.raises(ObverseError, match="--multi-label") if way == "columns" else nullcontext():
        problems = data_problems(read_inputs(file(WAYS[way]), TrainSpec()))
        assert any("--multi-label" in problem.message for problem in problems)


def test_labels_that_are_never_alone_also_name_the_flag(file):
    inputs = read_inputs(file(table(["a,b", "b,c", "a,c"] * 2)), TrainSpec())
    assert ["--multi-label" in problem.message for problem in data_problems(inputs)] == [True]


@pytest.fixture
def read(file):
    def labelled(given, **flags):
        examples = read_examples(
            file(table(given)), saved_as=TableOptions(multi_label=True, **flags)
        )
        return list(map(set, examples.labels)), [problem.kind for problem in examples.problems]

    return labelled


@pytest.mark.parametrize(
    ("given", "labels", "is_doubtful"),
    [
        (
            ["Food, drink; Taxi", "Food, drink", "Taxi"],
            ["Food, drink/Taxi", "Food, drink", "Taxi"],
            0,
        ),
        (
            ["Food, drink, Taxi", "Food, drink", "Taxi"],
            ["Food, drink/Taxi", "Food, drink", "Taxi"],
            1,
        ),
        (["A, b,A, c", "A, b", "A, c"], ["A, b/A, c", "A, b", "A, c"], 0),
        (['["A, b", "c"]', "A, b", "c; d", "d"], ["A, b/c", "A, b", "c/d", "d"], 0),
        (["C#,Java", "C#", "C", "#1,"], ["C#/Java", "C#", "C", "#1"], 0),
        (["R;D,a", "a,b", "a", "b"], ["R;D/a", "a/b", "a", "b"], 0),
        (["a; b", "b, a", "a", "b"], ["a/b", "a/b", "a", "b"], 1),
        (["a,b", "a,b", "c"], ["a/b", "a/b", "c"], 1),
        (["[x], [y]", "[x]", "[y]"], ["[x]/[y]", "[x]", "[y]"], 0),
        (["bug; Bug ; UI", "Bug.", "ui", "Bug; UI"], ["Bug/UI", "Bug", "UI", "Bug/UI"], 0),
        (["1,0", "1", "0", "2.0", "2,0", "2"], ["1/0", "1", "0", "2", "2/0", "2"], 0),
        (["[0, 1]", "[2]", "(1, 2)"], ["0/1", "2", "1/2"], 0),
        (["0,1,1", "1,0,0", "0,1,0"], ["1/2", "0", "1"], 0),
        (["[\"it's\" 'b']", "b"], ["it's/b", "b"], 0),
    ],
)
def test_a_column_shows_where_its_labels_end_and_a_doubt_is_told(read, given, labels, is_doubtful):
    expected = [set(row.split("/")) for row in labels]
    assert read(given) == (expected, ["doubtful_separator"] * is_doubtful)


def test_a_separator_that_is_given_is_the_only_one(read):
    assert read(["a,b c", "a"], label_separator=" ") == ([{"a,b", "c"}, {"a"}], [])


@pytest.mark.parametrize("cell", ["a; new", "a/new"])
def test_another_file_need_not_have_the_training_files_separator(read, cell):
    found = read([cell, "new", "a"], label_separator="/", known_labels=("a", "b"))
    assert found == ([{"a"}, set(), {"a"}], ["unknown_label"])


def test_fasttexts_labels_are_whole(file):
    lines = "__label__Food,Drink Tea\n__label__Food __label__Taxi Both\n__label__Drink Water\n"
    labels = read_examples(file(lines), saved_as=MANY).labels
    assert labels == [("Food,Drink",), ("Food", "Taxi"), ("Drink",)]


@pytest.mark.parametrize("separator", [None, " ", "::"])
def test_whatever_is_written_is_read_back(read, separator):
    names = ["a", "b", "a, b", "a;b", "C#", "[x]", "two words", "it's", "é", "x|y", "7", "(no)"]
    for seed in range(15):
        rng = random.Random(seed)
        some = rng.sample(names, 4)
        rows = [set(rng.sample(some, rng.randrange(4))) for _ in range(6)]
        written = [label_cell(LabelSet(row), separator) for row in rows]
        assert read(written, label_separator=separator)[0] == rows, seed
        assert read(written, label_separator=separator, known_labels=tuple(some))[0] == rows, seed


def inputs_of(file, training=SETS, **files):
    named = {key: str(file(content, key)) for key, content in files.items()}
    return read_inputs(file(table(map(";".join, training))), TrainSpec(multi_label=True, **named))


def test_a_label_that_cannot_be_learned_is_left_out_and_named(file):
    rows = [[*labels, "all"] for labels in [*SETS, ["once", "bug"]]]
    inputs = inputs_of(file, rows, tests=table(["once;bug;all", "new"], "Test"))
    assert inputs.training.counts == {"bug": 7, "docs": 6, "needs info": 6}
    assert inputs.tests[0].labels == [("bug",), ()]
    problems = list(data_problems(inputs))
    found = [(problem.kind, list(problem.rows)) for problem in problems]
    assert found == [("rare_label", [14]), ("constant_label", []), ("unknown_label", [2, 3])]
    refuse_untrainable(problems)


@pytest.mark.parametrize("rows", [[["a"], ["b"], ["c"]], [["a"]] * 4, [["[]"]] * 4])
def test_a_file_with_no_label_to_learn_is_refused(file, rows):
    with pytest.raises(ObverseError, match=r"too few rows|no row has a label"):
        refuse_untrainable(list(data_problems(inputs_of(file, rows))))


def test_a_test_file_with_none_of_the_labels_is_refused(file):
    with pytest.raises(ObverseError, match="which the training data lacks"):
        inputs_of(file, tests=table(["x;y", "z"], "Test"))


def test_the_training_files_labels_split_a_test_file(file):
    training = [["A, b", "c"], ["A, b"], ["c"], ["A"], ["A"]]
    [test] = inputs_of(file, training, tests=table(["a, B, c", "A, c", "NA"], "Test")).tests
    assert (test.labels, test.skipped) == ([("A, b", "c"), ("A", "c")], [4])


def test_a_pair_needs_all_its_labels(file):
    header = "text,label,revised,revised_label\n"
    rows = "a,bug,b,[]\nc,[],d,bug; docs\ne,docs;bug,f,bug;docs\ng,,h,bug\ni,bug,j,bug;dcos\n"
    pairs = inputs_of(file, pairs=header + rows).pairs
    assert [(pair.label, pair.revised_label) for pair in pairs.both_kinds] == [
        (1, 0),
        (0, 3),
        (3, 3),
    ]
    assert sorted(pairs.skipped.values()) == [[5], [6]]
    with pytest.raises(ObverseError, match=r"or \[\] if it has none"):
        inputs_of(file, pairs=f"{header}a,bug,b,\n")


def test_an_empty_cell_of_production_is_not_labelled_yet(file):
    found = inputs_of(file, production=table(["", "[]", "DOCS, bug", "N/A"], "Live")).production
    assert found.labels == [None, (), ("bug", "docs"), None]
    flags = delimited([["text", *NAMES], ["a", "", "", ""], ["b", 0, 0, 0], ["c", "", 1, ""]])
    spec = TrainSpec(multi_label=True, production=[str(file(flags, "live"))])
    assert read_inputs(file(WAYS["columns"]), spec).production.labels == [None, (), ("docs",)]


@pytest.mark.parametrize("way", [";", "columns"])
def test_the_rows_to_label_are_read_back_as_they_were_filled_in(file, tmp_path, way):
    training = read_examples(file(WAYS[way]), saved_as=MANY)
    live = read_production([file("text\nOne\nTwo\nThree\n", "live.csv")], training)
    SheetToLabel(out := tmp_path / "next.csv", live, training).write(live.texts)
    out.write_text(out.read_text().replace("One,", "One,docs; bug").replace("Two,", "Two,[]"))
    assert read_production([out], training).labels == [("bug", "docs"), (), None]


def test_production_rows_that_all_have_a_label_are_questioned(file):
    found = inputs_of(file, production=table(["bug", "docs", ""] * 9, "Live")).production
    assert ["write []" in problem.message for problem in found.problems] == [True]


def test_a_model_of_one_label_refuses_the_flag():
    with pytest.raises(ObverseError, match="takes no --multi-label"):
        MANY.for_task(Questions(["a", "b"]))
