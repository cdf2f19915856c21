"""What a column of labels means, whichever command reads it."""

import csv

import pytest

from obverse.errors import ObverseError
from obverse.io import table_labels
from obverse.io.examples import read_examples
from obverse.io.inputs import read_inputs
from obverse.io.labels import label_indices
from obverse.io.problems import class_problems
from obverse.spec import TrainSpec
from tests.io import tools
from tests.io.saving import delimited, headed, json_lines, records

ROWS = [(f"Order {n} from the shop went wrong", ("spam", "ham", "other")[n % 3]) for n in range(9)]


@pytest.fixture
def read(file):
    def labelled(cells):
        rows = [(f"Text {n} here", cell) for n, cell in enumerate(cells)]
        return read_examples(file(delimited(headed(rows))))

    return labelled


@pytest.mark.parametrize(
    "cells",
    [
        ["a", "b", "a,b", "b, A"],
        ["a", "b", "a|b", "[a, b]"],
        ["a", "b", "a\nb", "b\r\na"],
        ["1", "0", "1,0", "0,1"],
        ["[1, 0]", "[0, 1]", "[1, 1]", "[1 1]"],
        ["{'a': 1}", "{'b': True, 'a': False}", '{"a": 1.0, "b": 1.0}', "('a', 'b')"],
    ],
)
def test_rows_of_several_labels_are_never_a_class(read, cells):
    examples = read(cells)
    assert len(examples.counts) == len(examples.labels) == 2
    assert [(p.kind, p.rows) for p in examples.problems] == [("multi_label", [4, 5])]


def test_jiras_repeated_column_can_be_named_and_may_hold_several_labels(file):
    rows = [("One bug", "a", ""), ("Two bugs", "a", "b"), ("Three bugs", "b", "B")]
    path = file(delimited(headed(rows, ("Summary", "Labels", "Labels"))))
    examples = read_examples(path, label="labels")
    assert (len(examples.counts), examples.problems[0].rows) == (2, [3])


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["[1, 0, 0]", "[0. 0. 1.]", "[0, 0, 0]", "[false, true, false]"], ["0", "2", "1"]),
        (['{"spam": 1.0}', '{"spam": 0.0}'], ["spam", "not spam"]),
        (['{"a": 1}', '{"b": 0}', '{"b": 1}'], ["a", "b"]),
        (['[{"taxonomy": [["a", "b"]]}]', '[{"rating": 4}]'], ["a/b", "4"]),
        (["1,0", "0,0", "1,0"], ["1,0", "0,0", "1,0"]),
        (
            ["True", "1", "false", "0", "True", "false"],
            ["True"] * 2 + ["false"] * 2 + ["True", "false"],
        ),
        (["true", "1", "half-true"], ["true", "1", "half-true"]),
        (["1", "NA", "0", "nan", "None"], ["1", "0"]),
        (["EU", "NA", "#N/A", "<NA>"], ["EU", "NA"]),
    ],
)
def test_a_cell_is_read_in_the_light_of_its_column(read, cells, labels):
    examples = read(cells)
    assert (examples.labels, len(examples.skipped)) == (labels, len(cells) - len(labels))


def test_a_test_file_may_say_1_where_the_training_file_says_true():
    assert label_indices(["1", "0"], ["False", "True"], "test") == [1, 0]


def test_a_class_that_may_be_several_is_questioned(read):
    found = class_problems(read(["spam", "ham", "spam, urgent"] * 2))
    assert [problem.kind for problem in found] == ["similar_labels"]


@pytest.mark.parametrize(
    "cell",
    [
        '{"a": 0.7, "b": 0.3}',
        '[{"label": "a", "score": 0.9}]',
        '{"name": "a"}',
        '["a", "b',
        'c("a", "b")',
        "{a -> 1, b -> 0}",
        "{name=a}",
        "Row(name='a')",
        "[object Object]",
        "[" * 9999,
    ],
)
def test_an_object_that_is_not_understood_is_refused_by_its_row(read, cell):
    with pytest.raises(ObverseError, match=r"In row 4 .* neither a label nor a list"):
        read(["a", "b", cell])


def test_a_fasttext_label_ends_at_white_space(file):
    lines = ["__label__Food,Drink Hot tea", "__label__1 , Cold tea", "__label__2, No tea"]
    examples = read_examples(file("\n".join([*lines, "__label__1,__label__2 Both"])))
    assert examples.labels == ["Food,Drink", "1", "2"]
    assert (examples.texts, examples.problems[0].rows) == (["Hot tea", "Cold tea", "No tea"], [4])


def test_columns_of_0_and_1_beside_another_are_named_by_a_flag(file):
    header, *rows = tools.one_hot([(text, label.upper() + "S") for text, label in ROWS])
    header[1] = "junk"
    path = file(delimited([[*header, "seen"], *([*row, n % 2] for n, row in enumerate(rows))]))
    with pytest.raises(ObverseError, match="--label-columns A,B,C"):
        read_examples(path)
    test = file(json_lines(records([("New", "junk")])), "test")
    inputs = read_inputs(path, TrainSpec(label_columns=header[1:], tests=[str(test)]))
    assert inputs.training.counts == {"HAMS": 3, "OTHERS": 3, "junk": 3}
    assert inputs.tests[0].labels == ["junk"]
    # The model's own columns find them again, and so does the command that `audit` prints.
    for flags in ({"usual": inputs.training.columns}, {"label": inputs.training.label_column}):
        assert read_examples(path, **flags).labels == inputs.training.labels
    assert read_inputs(path, TrainSpec(label_columns="junk,seen")).training.problems[0].rows == [5]
    with pytest.raises(ObverseError, match="no column 'jnuk' \\(--label-columns\\)"):
        read_inputs(path, TrainSpec(label_columns="jnuk,seen"))


def test_a_text_that_was_cut_at_its_comma_is_mended_or_gives_no_class(file):
    whole = "".join(f"{label},{text},,\n" for text, label in ROWS)
    examples = read_examples(file(f"label,text,,\n{whole}ham,It came, and went,\n"))
    assert examples.texts[-1] == "It came, and went"
    whole = "".join(f"{text},{label},,\n" for text, label in ROWS)
    examples = read_examples(file(f"text,label,,\n{whole}It came, and went,ham,\n"))
    assert (len(examples.counts), examples.skipped) == (3, [11])


@pytest.mark.parametrize(
    "tool", ["doccano", "Prodigy, choice", "Argilla 2, CSV", "one-hot columns"]
)
def test_augment_reads_labels_as_train_does_and_writes_what_train_reads(cli, file, tmp_path, tool):
    path, out = file(tools.EXPORTS[tool]([*ROWS, ("Also from the shop", "")])), tmp_path / "o.csv"
    cli("augment", path, "--ignore", "from the shop", "--out", out)
    with out.open(newline="", encoding="utf-8") as written:
        sources = [row["source_row"] for row in csv.DictReader(written)]
    assert sources.count(sources[-1]) == 1 < sources.count(sources[0])
    examples = read_examples(out, usual=read_examples(path).columns)
    expected = {text.split()[1]: label for text, label in ROWS}
    assert len(examples.texts) == len(sources) - 1
    assert [expected[next(filter(str.isdigit, text))] for text in examples.texts] == examples.labels


def test_augment_leaves_a_rejected_row_as_it_was(cli, file, tmp_path):
    answers = [("spam", "accept"), ("ham", "accept"), ("other", "reject")] * 3
    rows = [(text, *answer) for (text, _), answer in zip(ROWS, answers, strict=True)]
    path, out = file(delimited(headed(rows, ("text", "label", "answer")))), tmp_path / "o.csv"
    cli("augment", path, "--ignore", "from the shop", "--out", out)
    with out.open(newline="", encoding="utf-8") as written:
        assert [tuple(row[:3]) for row in csv.reader(written) if row[-1] == "original"] == rows


def test_the_columns_that_augment_adds_are_never_guessed_to_be_the_label(cli, file, tmp_path):
    path, out = file(delimited(headed(ROWS, ("text", "Q2")))), tmp_path / "o.csv"
    cli("augment", path, "--ignore", "from the shop", "--out", out)
    assert read_examples(out).label_column == "Q2"


def test_a_column_of_texts_is_refused_before_its_end(read, monkeypatch):
    monkeypatch.setattr(table_labels, "_MOST_SPELLINGS", 5)
    with pytest.raises(ObverseError, match="over 5 labels"):
        read([*"abcdef", '{"not": "reached"}'])
