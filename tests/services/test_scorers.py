"""The kinds of MODEL that are slow to load: Hugging Face, MLflow models, and a scoring server."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import pytest

from obverse import ObverseError, load_scorer
from obverse.pipeline.tracking.registry import register_model
from obverse.pipeline.tracking.store import connect
from tests.audit.any_scorer import ROWS, AnyScorer
from tests.samples import write_csv

pytestmark = pytest.mark.services

SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
OTHERS_MODEL = """
import pandas as pd
from mlflow.models import set_model

def predict(model_input):
    scores = [0.5 + 0.4 * ("wonderful" in t) - 0.45 * ("awful" in t) for t in model_input]
    return pd.DataFrame({"positive": scores, "negative": [1 - score for score in scores]})

set_model(predict)
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory, model_folder):
    """A store with one of Obverse's models, `ours`, and one that is not, `theirs`."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "theirs.py").write_text(OTHERS_MODEL)
    with connect(folder) as tracker:
        import mlflow

        run = tracker.mlflow.create_run(tracker.experiment).info.run_id
        register_model(tracker, run, "ours", model_folder, "digest")
        with mlflow.start_run(run):
            mlflow.pyfunc.log_model(
                name="theirs",
                python_model=str(folder / "theirs.py"),
                registered_model_name="theirs",
                pip_requirements=["pandas"],
            )
    return folder


class TestHuggingFace(AnyScorer):
    @pytest.fixture
    def model(self):
        return SST2

    def test_a_folder_agrees_with_transformers_own_pipeline_and_needs_its_tokenizer(self, tmp_path):
        from transformers import pipeline

        theirs = pipeline("text-classification", SST2, top_k=None, device="cpu")
        theirs.save_pretrained(tmp_path)
        texts = ["It was a day.", "Not bad, though rather long and a little slow."]
        scorer = load_scorer(tmp_path)
        for row, answer in zip(scorer.predict_proba(texts), theirs(texts), strict=True):
            expected = {one["label"]: one["score"] for one in answer}
            assert dict(zip(scorer.labels, row, strict=True)) == pytest.approx(expected, abs=1e-3)

        for file in [*tmp_path.glob("tokenizer*"), *tmp_path.glob("vocab*")]:
            file.unlink()
        with pytest.raises(ObverseError, match=r"no tokenizer files.*tokenizer\.json, vocab\.txt"):
            load_scorer(tmp_path)

    def test_a_file_may_number_the_labels(self, cli, tmp_path):
        rows = [(text, int(label == "positive")) for text, label in ROWS]
        file = write_csv(tmp_path / "rows.csv", [("text", "label"), *rows])
        assert json.loads(cli("evaluate", SST2, file, "--json").out)["accuracy"] == 1


class TestMlflowUri(AnyScorer):
    @pytest.fixture(params=["ours", "theirs"])
    def model(self, request, project, monkeypatch):
        monkeypatch.chdir(project)
        return f"models:/{request.param}/1"


def test_a_model_that_the_store_lacks_is_named(cli, project, monkeypatch):
    monkeypatch.chdir(project)
    done = cli("evaluate", "models:/absent/1", "-")
    assert (done.code, "MLflow cannot load models:/absent/1" in done.err) == (2, True)


@pytest.fixture(scope="module")
def server(project):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", "models:/ours/1"]
    command += ["--env-manager", "local", "--host", "127.0.0.1", "--port", str(port)]
    store = {"MLFLOW_TRACKING_URI": f"sqlite:///{project}/.obverse/mlflow.db"}
    with subprocess.Popen(
        command, cwd=project, env=os.environ | store, start_new_session=True
    ) as process:
        try:
            for _ in range(300):
                assert process.poll() is None
                with suppress(httpx.TransportError):
                    httpx.get(f"http://127.0.0.1:{port}/ping")
                    break
                time.sleep(1)
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


class TestScoringServer(AnyScorer):
    @pytest.fixture
    def model(self, server):
        return server
