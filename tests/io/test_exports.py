"""Annotation tools' exports give the result of a clean file, or a message that names the cause."""

import json
import pickle
import random
import re
import zlib

import pytest

from obverse.errors import ObverseError
from obverse.evaluation.function_scorer import FunctionScorer
from obverse.evaluation.predictions import class_indices
from obverse.io import limits
from obverse.io.examples import read_examples
from obverse.io.inputs import read_inputs
from obverse.io.problems import reading_problems
from obverse.io.table import open_table
from obverse.io.to_label import SheetToLabel
from obverse.spec import TrainSpec
from tests.io import tools
from tests.io.saving import delimited, headed, json_lines, task

WORDS = (
    """the soup was cold NA null 42 =1 café €5 it's 5" "so" well, a;b 9% C:\\new {} ? 🙂""".split()
)
ROWS = [(f"Order {n} went wrong again", ("billing", "delivery")[n % 2]) for n in range(12)]


def pairs_of(examples):
    return list(zip(examples.texts, examples.labels, strict=True))


@pytest.mark.parametrize("tool", tools.EXPORTS)
def test_each_answer_is_read_and_each_other_row_is_counted(file, tool):
    for rng in map(random.Random, range(4)):
        labels = rng.choice([("billing", "delivery"), ("no", "yes", "C#"), ("0", "1")])
        rows = [
            (" ".join(rng.choices(WORDS, k=6)), "" if n > 5 and rng.random() < 0.3 else label)
            for n, label in enumerate(labels * 8)
        ]
        examples = read_examples(file(tools.EXPORTS[tool](rows)))
        assert pairs_of(examples) == [row for row in rows if row[1]]
        counted = sum(len(problem.rows) for problem in reading_problems(examples))
        assert counted == sum(not label for _, label in rows)


@pytest.mark.parametrize("tool", tools.EXPORTS)
def test_a_damaged_export_gives_rows_or_one_clear_error(file, tool):
    content, rng = tools.EXPORTS[tool](ROWS[:4]), random.Random(tool)
    content = content.encode() if isinstance(content, str) else content
    if content.startswith((b"PAR1", b"PK")):
        content = content[:-9]  # what lies inside is for their libraries to check
    for _ in range(15):
        start = rng.randrange(len(content))
        other = rng.choice([b"", b"null", b"[]", b"{}", b'"', b"'", b"\\", b"\n", b",", b"1"])
        try:
            examples = read_examples(file(content[:start] + other + content[start + 2 :]))
        except ObverseError:
            continue
        assert not [label for label in examples.labels if label.startswith(('{"', '["', "[{"))]


@pytest.mark.parametrize("tool", tools.EXPORTS)
def test_an_export_serves_as_a_test_file_of_a_plain_one(file, tool):
    rows = [(f"New {text}", label) for text, label in ROWS] + [("New and not answered", "")]
    test = file(tools.EXPORTS[tool](rows), "test")
    [found] = read_inputs(file(delimited(headed(ROWS))), TrainSpec(tests=[str(test)])).tests
    assert pairs_of(found) == rows[:-1]


@pytest.mark.parametrize("tool", ["Prodigy, choice", "Argilla 2, JSON", "datasets, Parquet"])
def test_an_answer_that_was_not_accepted_is_an_unlabelled_production_row(file, tool):
    rows = [("First one", "billing"), ("Second one", "delivery"), ("Third one", "")]
    spec = TrainSpec(production=[str(file(tools.EXPORTS[tool](rows), "log"))])
    found = read_inputs(file(delimited(headed(ROWS))), spec).production
    assert found.labels == ["billing", "delivery", None]


def test_a_saved_dataset_is_read_by_its_split(file, tmp_path):
    file('{"splits": ["train", "test"]}', "dataset_dict.json")
    for name, rows in {"train/data-00000": ROWS[:6], "train/data-00001": ROWS[6:]}.items():
        file(tools.as_arrow(tools.dataset(rows)), f"{name}-of-00002.arrow")
    file(tools.as_arrow(tools.dataset(ROWS)), "train/cache-1f.arrow")
    for split in ("train", "test"):
        file("{}", f"{split}/state.json")
    with pytest.raises(ObverseError, match=r"\['test', 'train'\].*FOLDER::SPLIT"):
        read_examples(tmp_path)
    for name in (f"{tmp_path}::train", tmp_path / "train"):
        assert pairs_of(read_examples(name)) == ROWS


def test_with_one_label_for_all_rows_prodigys_answer_is_the_label(file):
    answers = ["accept", "reject", "ignore", "reject"]
    path = file(json_lines({"text": "Some text", "label": "SPAM", "answer": a} for a in answers))
    for flags in ({}, {"label": "answer"}):
        examples = read_examples(path, **flags)
        assert examples.labels == ["accept", "reject", "reject"]
        assert [(p.kind, p.rows) for p in examples.problems] == [("not_accepted", [3])]


def test_naming_prodigys_column_still_leaves_out_what_was_rejected(file):
    path = file(tools.EXPORTS["Prodigy, choice"]([*ROWS, ("Rejected", ""), ("Ignored", "")]))
    assert pairs_of(read_examples(path, label="accept")) == ROWS


def two_questions():
    tasks = [task(text, [label], label="imported") for text, label in ROWS]
    tasks[0]["annotations"][0]["result"].append({"from_name": "flag", "value": {"rating": 2}})
    return json.dumps(tasks)


@pytest.mark.parametrize(
    "content",
    [two_questions(), json.dumps([{"label": "x", **one} for one in tools.label_studio_min(ROWS)])],
    ids=["two questions", "JSON-MIN"],
)
def test_label_studios_imported_label_never_wins(file, content):
    for usual in ((None, None), ("text", "label")):
        with pytest.raises(ObverseError, match=r"annotators' answer.*'verdict'.*--label"):
            read_examples(file(content), usual=usual)
    assert pairs_of(read_examples(file(content), label="verdict")) == ROWS


def test_label_studios_paths_are_texts_only_if_asked_for(file):
    path = file(json.dumps([task(f"/data/upload/3/{n}.txt", [y]) for n, (_, y) in enumerate(ROWS)]))
    with pytest.raises(ObverseError, match=r"holds paths of files.*--text text"):
        read_examples(path)
    assert len(read_examples(path, text="text").texts) == len(ROWS)


SPAN = {"start": 0, "end": 4, "labels": ["billing"]}


@pytest.mark.parametrize(
    "record",
    [
        {"data": {"text": "Some text"}, "annotations": [{"result": [{"value": SPAN}]}]},
        {"text": "Some text", "label": [[0, 4, "billing"]]},
        {"text": "Some text", "spans": [SPAN], "answer": "accept", "_input_hash": 1},
    ],
    ids=["Label Studio", "doccano", "Prodigy"],
)
def test_spans_are_refused_as_labels_but_their_texts_can_be_read(file, record):
    with pytest.raises(ObverseError, match="marks spans and has no choices"):
        read_examples(path := file(json.dumps([record] * 2)))
    with open_table(path) as table:
        assert table.sample[0][0] == "Some text"


RASA_YAML = """
version: "3.1"
nlu:
- intent: no
  examples: |
    - not to [Leeds](city), thanks
    - never [two]{"entity": "count", "value": 2} of [them]
- synonym: Leeds
  examples: |
    - LDS
- intent: faq/hours
  examples: |
    - when: [today][{"entity": "day"}, {"entity": "time"}]?
"""
RASA_MARKDOWN = """## intent:no
- not to [Leeds](city), thanks <!-- a note -->
* never [two](count:2) of [them]
## synonym:Leeds
- LDS
## intent:faq/hours
- when: today?
"""


@pytest.mark.parametrize("content", [RASA_YAML, RASA_YAML.replace("\n", "\r\n"), RASA_MARKDOWN])
def test_rasas_examples_lose_their_marks_and_its_synonyms_are_no_rows(file, content):
    assert pairs_of(read_examples(file(content))) == [
        ("not to Leeds, thanks", "no"),
        ("never two of [them]", "no"),
        ("when: today?", "faq/hours"),
    ]


def test_yaml_that_repeats_itself_cannot_pass_the_limit(file, monkeypatch):
    monkeypatch.setattr(limits, "YAML_BYTES", 1000)
    content = "nlu:\n- &a {intent: x, examples: '- " + "a" * 200 + "'}\n" + "- *a\n" * 9
    with pytest.raises(ObverseError, match="limit"):
        read_examples(file(content))


ARFF = "@relation r\n@attribute text string\n@attribute class {a,b}\n@data\n"


def test_arffs_comments_weights_and_both_quotes(file):
    data = "\"It's 5%\" , a % a note\n% another\n'\\ud83d\\ude42 \\'ok\\'',b,{2}\n'?'\ta\nplain,?\n"
    examples = read_examples(file(ARFF + data))
    assert pairs_of(examples) == [("It's 5%", "a"), ("🙂 'ok'", "b"), ("?", "a")]
    assert examples.skipped == [4]


NOT_READ = {
    "a sparse ARFF file": (ARFF + "{0 x,1 b}\n", "f"),
    "at line 5, a quote is not closed": (ARFF + "'it's,a\n", "f"),
    "line 5 has 3 values": (ARFF + "well, well,a\n", "f"),
    "Rasa's NLU data": ("rows:\n- text: a\n", "f.yml"),
    "not valid YAML": ("nlu:\n- [", "f"),
    "spaCy's DocBin": (zlib.compress(b"docs"), "train.spacy"),
    "a Python pickle": (pickle.dumps([]), "f"),
    "prodigy db-out": (b"SQLite format 3\0", "prodigy.db"),
    "it is XML": ('<?xml version="1.0"?><rss/>', "f"),
}


@pytest.mark.parametrize("cause", NOT_READ)
def test_what_is_not_read_is_refused_by_its_name(file, cause):
    with pytest.raises(ObverseError, match=re.escape(cause)):
        read_examples(file(*NOT_READ[cause]))


@pytest.mark.parametrize("tool", ["Prodigy, choice", "Argilla 2, CSV", "Label Studio, CSV"])
def test_labels_typed_into_an_exports_rows_to_label_count(file, tmp_path, tool):
    log = file(tools.EXPORTS[tool]([("First one", "billing"), ("=Second one", "")]), "log")
    train, sheet = file(delimited(headed(ROWS))), tmp_path / "sheet.csv"
    inputs = read_inputs(train, TrainSpec(production=[str(log)]))
    SheetToLabel(sheet, inputs.production, inputs.training).write(["=Second one"])
    sheet.write_bytes(sheet.read_bytes().rstrip() + b"delivery")
    found = read_inputs(train, TrainSpec(production=[str(sheet)])).production
    assert (found.texts, found.labels) == (["=Second one"], ["delivery"])


def test_a_classifiers_labels_are_matched_by_name_or_aloud_by_position(file, capsys):
    def scorer(*names):
        answer = dict.fromkeys(names, 1 / len(names))
        return FunctionScorer(lambda texts: [answer] * len(texts), "m", numbered=True)

    examples = read_examples(file(tools.as_parquet(tools.dataset(ROWS))))
    assert list(class_indices(scorer("billing", "delivery"), examples.labels, "f")) == [0, 1] * 6
    assert not capsys.readouterr().err
    two = scorer("delivery", "billing")
    assert [list(class_indices(two, given, "f")) for given in ("10", "1")] == [[1, 0], [1]]
    assert capsys.readouterr().err.count("by position: delivery=0 billing=1") == 1
    for given in ("01", "0123"):
        with pytest.raises(ObverseError, match=r"has the 3 classes .* --rename NAME=NUMBER"):
            class_indices(scorer("negative", "neutral", "positive"), given, "f")
