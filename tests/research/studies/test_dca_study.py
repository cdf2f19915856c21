"""Every method of a diffusion study, through the stages' own functions, on generated data."""

import json
import shutil

import numpy as np
import polars as pl
import pytest

from obverse.pipeline.settings import read_yaml
from obverse.pipeline.workspace import overlay
from obverse.research.dca.paradigms import wordnet
from obverse.research.dca.predictors.predictor import Predictor
from obverse.research.report.studies import write_report
from obverse.research.settings.dca_methods import METHODS
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.augment import augment
from obverse.research.studies.dca.classifier import train_dual
from obverse.research.studies.dca.diffusion import generate
from obverse.research.studies.dca.judge import judge
from obverse.research.studies.evaluate import evaluate
from tests.pipeline.tiny import DIFFUSION, corpus
from tests.samples import LEXICON, ROOT, SMALL_ENCODER, TINY_BERT

needs_wordnet = pytest.mark.skipif(bool(wordnet.missing_packages()), reason="needs NLTK's data")
SMALL = DIFFUSION | {
    "corpus": "sst2",
    "predictor": {"size": 8, "epochs": 2},
    "substitution": {"size": 4},
    "copies": 2,
    "adversaries": {"lexical": {"size": 4, "warm_up_steps": 1}},
    "augmenters": {"masked_model": TINY_BERT, "context_encoder": SMALL_ENCODER},
    "bert": {"frozen_layers": 1},
}


def run(folder, rows, **changes):
    defaults = read_yaml(ROOT / "params.yaml")["studies"]["diffusion"]["sst2"]
    study = DiffusionStudy.model_validate(overlay(overlay(defaults, SMALL), changes))
    source, lexicon, kept = (folder / name for name in ("corpus", "lexicon", "checkpoints"))
    rows.write_parquet(source)
    words = {"word": list(LEXICON), "candidates": [[*c, "so-so"] for c in LEXICON.values()]}
    pl.DataFrame(words).write_parquet(lexicon)
    generate(study, source, lexicon, kept, folder / "generated", "cpu")
    augment(study, source, folder / "augmented", "cpu")
    train_dual(study, folder / "generated", kept, folder / "scores", "cpu", folder / "augmented")
    shutil.rmtree(kept)
    return study, pl.read_parquet(folder / "scores" / "predictions.parquet")


@needs_wordnet
def test_every_method_reaches_the_table_and_the_report(tmp_path):
    methods = [name for name in METHODS if name not in ("back_translation", "editor")]
    sweeps = {"thresholds": [0.5, 1.0], "margins": [0.5], "judge": {"neutral_words": ["plot"]}}
    study, _ = run(tmp_path, corpus(), methods=methods, seeds=2, **sweeps)
    judge(study, [tmp_path / "generated", tmp_path / "augmented"], tmp_path / "judged", "cpu")
    out = [tmp_path / name for name in ("sst2", "metrics", "plot", "judged")]
    evaluate(tmp_path / "scores", *out)
    table = pl.read_parquet(tmp_path / "sst2" / "table.parquet")
    arms = {
        "/".join(filter(None, names)): mean
        for *names, mean in table.filter(metric="accuracy")["method", "variant", "mean"].rows()
    }
    derived = {"ensemble_control", "dca/no_dc", "dca/no_diff", "dca/margin=0.5", "dca/mu=1"}
    assert arms.keys() >= set(methods) - {"dsa"} | derived
    assert arms["dca/no_diff"] == arms["rcda"]
    assert arms["dca/mu=0.5"] == arms["original"]  # two classes are never less sure than that
    selected = table.filter(metric="test_selected").rename({"mean": "selected"})
    both = table.filter(metric="accuracy").join(selected, on=["method", "variant"])
    assert len(both) == len(arms)
    alone = both.filter(pl.col("method").is_in(["original", "vat", "katg"]))
    assert (alone["selected"] >= alone["mean"]).all()
    assert "test_selected" not in pl.read_parquet(out[0] / "tests.parquet")["metric"]
    assert "test_selected" not in out[1].read_text()  # DVC's metrics rank experiments
    assert {"dsa", "agc", "rcda", "dca"} <= set(table.filter(metric="distinct_2")["method"])
    assert json.loads(out[1].read_text())["lstm/dca/0"]["accuracy"] == arms["dca"]
    write_report("cpu", [out[0]], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    marks = (
        "(83.2)",
        "katg is a reconstruction",
        "test_selected (biased)",
        "Paired t-tests",
        "Neutral words",
        "Sweeps of",
        "distinct-2",
        "<ins>",
    )
    assert [mark for mark in marks if mark not in page] == []


@pytest.mark.parametrize(("classes", "encoder"), [(2, TINY_BERT), (5, "lstm")])
def test_shuffling_the_test_labels_changes_no_prediction(tmp_path, monkeypatch, classes, encoder):
    seen, predict = [], Predictor.predict_proba
    monkeypatch.setattr(Predictor, "predict_proba", lambda *a: seen.append(predict(*a)) or seen[-1])
    rows = corpus().with_columns(label=pl.int_range(pl.len()) % classes)
    shuffled = pl.when(split="test").then(pl.col("label").shuffle(0)).otherwise("label")
    (_, first), (_, second) = (
        run(tmp_path, one, methods=["dual", "rcda", "dca"], encoders=[encoder])
        for one in (rows, rows.with_columns(label=shuffled))
    )
    assert not first["label"].equals(second["label"])
    assert first.drop("label").equals(second.drop("label"))
    np.testing.assert_array_equal(*np.split(np.concatenate(seen), 2))
