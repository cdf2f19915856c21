"""The kinds of MODEL that are quick to load. tests/services has the others."""

import json
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from obverse import ObverseError, evaluate_model, load_scorer
from obverse.evaluation.served_scorer import read_answers
from tests.audit.any_scorer import ROWS, AnyScorer, by_words
from tests.samples import ROOT, TINY_BERT, write_csv

TEXTS, LABELS = zip(*ROWS, strict=True)


class TestFunction(AnyScorer):
    @pytest.fixture
    def model(self):
        return "tests.audit.any_scorer:by_words"


class TestObverseFolder(AnyScorer):
    @pytest.fixture
    def model(self, model_folder):
        return model_folder


def test_a_scikit_learn_pipeline_is_a_model():
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(TEXTS, LABELS)
    assert evaluate_model(model, TEXTS, LABELS, groups=[0, 1] * 6)["worst_group"] == 1


def test_calls_are_batched_and_a_repeated_text_is_sent_once():
    sizes = []
    scorer = load_scorer(lambda texts: sizes.append(len(texts)) or by_words(texts), batch_size=5)
    evaluate_model(scorer, TEXTS * 2, LABELS * 2)
    assert sizes == [1, 5, 5, 2]


def each(answer):
    return lambda texts: [answer] * len(texts)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda texts: 1 / 0, r"raised ZeroDivisionError.*test_scorers.py, line"),
        (lambda texts: sys.exit(0), "raised SystemExit"),
        (lambda texts: None, "wrong shape: NoneType"),
        (lambda texts: by_words(texts)[:1], "wrong shape: 1 answers for a list of 12"),
        (each([0.5, 0.5]), r"wrong shape: \[0.5, 0.5\]"),
        (each({"label": "positive", "score": 0.9}), "wrong shape: .* top_k=None"),
        (each({"positive": 1}), "probability of every label"),
        (each({"positive": 2.5, "negative": -1.5}), "not probabilities"),
        (each({"positive": 0.9, "negative": 0.9}), "not probabilities"),
        (each({"positive": float("nan"), "negative": "x"}), "not probabilities"),
        (each({"cat": 0.5, "dog": 0.5}), "unknown to the model"),
        (lambda t: by_words(t) if len(t) == 1 else [{"meh": 1}] * len(t), "unknown labels"),
    ],
)
def test_a_faulty_function_is_named(function, message):
    with pytest.raises(ObverseError, match=message):
        evaluate_model(function, TEXTS, LABELS)


def test_a_function_may_answer_as_a_transformers_pipeline_does_with_all_scores():
    def pipeline(texts):
        return [[{"label": y, "score": p} for y, p in one.items()] for one in by_words(texts)]

    assert evaluate_model(pipeline, TEXTS, LABELS)["accuracy"] == 1


def test_a_function_that_hangs_times_out():
    release = threading.Event()
    with pytest.raises(ObverseError, match="timed out"):
        load_scorer(lambda texts: release.wait(), timeout=0.01).predict_proba(["a"])
    release.set()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("absent_module:f", "Cannot import 'absent_module'"),
        ("json:absent", "has no function 'absent'"),
        ("model.pkl", "does not unpickle"),
        ("pickled", "does not unpickle"),
        ("./absent", "is not a model folder"),
        ("models:/m@champion", "no MLflow store"),
        (TINY_BERT, "not a trained text classifier"),
    ],
)
def test_what_is_no_classifier_is_refused(model, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "pickled").mkdir()
    for name in ("model.pkl", "pickled/config.json", "pickled/pytorch_model.bin"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(ObverseError, match=message):
        load_scorer(model)


@pytest.mark.parametrize(
    "answer",
    [
        {"a": 0.25, "b": 0.75},
        {"prediction": "b", "p_a": 0.25, "p_b": 0.75},
        [{"label": "b", "score": 0.75}, {"label": "a", "score": 0.25}],
        {"label": "B", "score": 0.75},
    ],
)
def test_the_usual_answers_of_mlflow_models_are_read(answer):
    assert read_answers([answer, "a"], ["a", "b"]) == [{"a": 0.25, "b": 0.75}, {"a": 1, "b": 0}]


@pytest.mark.parametrize(
    ("status", "body", "message"),
    [(500, b"broken", "status 500: 'broken'"), (200, b"<html>", "did not answer in JSON")],
)
def test_a_faulty_server_is_named_without_its_password(status, body, message):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(ObverseError, match=message) as raised:
            load_scorer(f"http://me:secret@127.0.0.1:{server.server_port}").predict_proba(["a"])
    assert "secret" not in str(raised.value)


def test_a_server_that_is_down_is_named():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ObverseError, match="Cannot reach the scoring server"):
            load_scorer(f"http://127.0.0.1:{ours.getsockname()[1]}").predict_proba(["a"])


def test_a_function_in_the_current_folder_needs_no_heavy_library_and_may_print(tmp_path):
    (tmp_path / "mine.py").write_text(
        "print('loading')\ndef f(texts):\n    print('x')\n    return [{0: .5, 1: .5}] * len(texts)"
    )
    write_csv(tmp_path / "in.csv", [("text", "label"), *zip(TEXTS, [0] * 6 + [1] * 6, strict=True)])
    script = (
        "import sys; from obverse.cli import app\n"
        "for name in ('audit', 'test', 'evaluate'):\n"
        "    app([name, 'mine:f', 'in.csv', '--json'], standalone_mode=False); print(',')\n"
        "print(list({'torch', 'mlflow', 'prefect', 'dvc'} & set(sys.modules)))"
    )
    command = [sys.executable, "-P", "-c", f"import sys; sys.path.append({str(ROOT)!r})\n{script}"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    audit, tests, scores, heavy = json.loads(f"[{printed}]".replace("'torch'", '"torch"'))
    assert (audit["rows"], tests["passed"], scores["accuracy"], heavy) == (12, False, 0.5, [])
