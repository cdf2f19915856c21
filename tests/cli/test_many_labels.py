"""The plain commands with many labels a row. A model needs none of the flags again."""

import json

import pytest
from sklearn.metrics import f1_score

from obverse.io.examples import read_examples
from obverse.io.inputs import read_inputs
from obverse.io.options import TableOptions
from obverse.io.pairs import read_pairs
from obverse.io.questions import Questions
from obverse.spec import TrainSpec
from obverse.workflow.auto_pairs import with_drafted_pairs
from obverse.workflow.training import train_model
from tests.editing.chat_server import chat_server, completion
from tests.samples import TINY_BERT, parse_csv, read_csv, write_csv
from tests.tagged import CLAUSES, tickets, write_tickets

SPEC = TrainSpec(multi_label=True, label_separator="/")
QUESTIONS = Questions(list(CLAUSES), True)


def labels_in(text):
    return tuple(label for label, some in CLAUSES.items() if any(one in text for one in some))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_tickets(tmp_path_factory.mktemp("tags") / "Ticket.csv")


@pytest.fixture(scope="module")
def model(data):
    train_model(read_inputs(data, SPEC), SPEC, data.with_name("model"), print)
    return data.with_name("model")


def test_evaluate_scores_what_predict_writes(cli, model, tmp_path):
    file = write_tickets(tmp_path / "Case.csv", 21)
    predicted = [row["prediction"] for row in parse_csv(cli("predict", model, file).out)]
    assert {"", "billing; delivery"} <= set(predicted)
    truth = [[label in labels for label in CLAUSES] for _, labels in tickets(21)]
    given = [[label in cell for label in CLAUSES] for cell in predicted]
    scores = json.loads(cli("evaluate", model, file, "--json", "--group", "team").out)
    for mean in ("macro", "micro"):
        assert 0.9 < scores[f"{mean}_f1"] == pytest.approx(f1_score(truth, given, average=mean))
    assert (list(scores["classes"]), len(scores["groups"])) == (list(CLAUSES), 6)
    assert "Micro F1" in cli("evaluate", model, write_tickets(file, 21, separator=", ")).out


def test_no_label_is_told_from_an_abstention(cli, model, tmp_path):
    file = write_tickets(tmp_path / "Case.csv", 21)

    def predicted(least):
        rows = parse_csv(cli("predict", model, file, "--abstain-below", least).out)
        return [row["prediction"] for row in rows]

    assert predicted(0.01) == [cell or "[]" for cell in predicted(0)]
    assert set(predicted(1)) == {""}


def test_a_pair_of_a_lone_label_is_taken_to_change_it(cli, tmp_path):
    rows = [("text", "label"), *((f"Text {at}", "spam" * (at % 2)) for at in range(8))]
    pairs = write_csv(tmp_path / "pairs.csv", [("text", "label", "revised"), ("Buy", "spam", "Hi")])
    flags = "--multi-label", "--features", "words", "--pairs", pairs
    assert "1 from 'spam' to '[]'" in cli("check", write_csv(tmp_path / "a.csv", rows), *flags).out


def test_a_row_that_is_offered_as_a_draft_brings_its_own_labels(cli, model, data, tmp_path):
    cli("suggest", model, data, "-k", 8, "--out", out := tmp_path / "pairs.csv")
    pairs = read_pairs(out, QUESTIONS).usable
    assert len(pairs) == 8
    for _, text, label, revised, target in pairs:
        assert (QUESTIONS.name(label), QUESTIONS.name(target)) == (
            labels_in(text),
            labels_in(revised),
        )
    assert {y for pair in pairs for y in QUESTIONS.name(pair.label) or [""]} == {"", *CLAUSES}


@pytest.mark.parametrize(("to", "is_added"), [("Login", True), ("not login", False)])
def test_an_edit_changes_the_label_asked_for_and_keeps_the_rest(cli, model, data, to, is_added):
    def edit(_, text):
        for clause in CLAUSES["login"]:
            text = text.replace(f" {clause}", "")
        return completion(text + " I cannot log in." * is_added)

    with chat_server(edit) as (url, _):
        done = cli("flip", model, data, "--to", to, "--llm", to, "--llm-url", url)
    flipped = [row for row in parse_csv(done.out) if row["revised"]]
    assert len(flipped) >= 12
    for row in flipped:
        assert ("login" in row["label"], "login" in row["revised_label"]) == (
            not is_added,
            is_added,
        )
        assert row["revised_label"] == ("; ".join(labels_in(row["revised"])) or "[]")
    assert f"{24 if is_added else 32} rows not flipped: it already has" in done.err


def test_the_masked_editor_changes_one_label(cli, model, tmp_path):
    file = write_tickets(tmp_path / "Ticket.csv", 7)
    done = cli("suggest", model, file, "-k", 3, "--drafter", "masked", "--masked-model", TINY_BERT)
    for row in (rows := parse_csv(done.out)):
        old, new = (set(row[name].split("; ")) - {"[]"} for name in ("label", "revised_label"))
        assert len(old ^ new) == 1
    assert len(rows) == 3


def test_auto_pairs_are_true_and_read_back(data, tmp_path):
    inputs, files = with_drafted_pairs(read_inputs(data, SPEC), SPEC.but(auto_pairs=True))
    (out := tmp_path / "pairs.csv").write_bytes(*files.values())
    read = read_pairs(out, QUESTIONS, saved_as=TableOptions.of(SPEC)).usable
    assert [pair[1:] for pair in read] == [pair[1:] for pair in inputs.pairs.usable]
    assert all(QUESTIONS.name(pair.revised_label) == labels_in(pair.revised) for pair in read)


@pytest.mark.parametrize("write", [json.dumps, "/".join])
def test_augment_writes_labels_as_the_file_has_them(cli, model, tmp_path, write):
    rows = [*tickets(), ("Hello. A rare one.", ["rare"])]
    cells = [(text, write(labels)) for text, labels in rows]
    file, out = write_csv(tmp_path / "in.csv", [("text", "tags"), *cells]), tmp_path / "out.csv"
    assert cli("augment", file, "--model", model, "--ignore", "Hello.", "--out", out).code == 0
    written, found = read_csv(out), read_examples(out, saved_as=TableOptions.of(SPEC))
    assert [(row["text"], row["tags"]) for row in written if row["source"] == "original"] == cells
    assert {row["source"] for row in written} == {"original", "ignore", "draft"}
    for row, text, labels in zip(written, found.texts, found.labels, strict=True):
        assert labels == labels_in(text) or "rare" in text
        assert row["tags"] in (write(labels), "[]")
