"""The editor in the pipeline's studies, with the real models, on generated data."""

import json

import numpy as np
import polars as pl
import pytest

from obverse.pipeline.settings import read_yaml, validate
from obverse.pipeline.workspace import overlay, resolve
from obverse.research.kinds import Settings
from obverse.research.report.studies import write_report
from obverse.research.studies.dca.diffusion import generate
from obverse.research.studies.dca.editor_sentences import editor_sentences
from obverse.research.studies.dca.lexicon import write_lexicon
from obverse.research.studies.dca.sentences import read_sentences
from obverse.research.studies.editing.flips import flip_rates, flip_study
from obverse.research.studies.editing.tuning import tune_editor
from obverse.research.studies.evaluate import evaluate
from obverse.research.studies.offsets.classifier import train_classifiers
from obverse.research.studies.offsets.embed import embed
from obverse.research.studies.offsets.shifts import fit_offsets
from tests.pipeline.tiny import tiny_project
from tests.samples import ROOT, SMALL_ENCODER, TINY_BERT

EDITOR = {"encoder": SMALL_ENCODER, "masked_model": TINY_BERT}
FLIPS = {
    "corpus": "imdb",
    "editor": EDITOR | {"tuning_sentences": 40},
    "rows": 8,
    "methods": ["editor", "editor/untuned", "dca", "prompted"],
    "prompted_model": "google/flan-t5-small",
    "language_model": "distilbert/distilgpt2",
    "second_judge": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return tiny_project(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def settings(project):
    flips = read_yaml(ROOT / "presets" / "editor.yaml")["studies"]["editing"]["sst2_flips"]
    dual = {"methods": ["dca", "editor"], "editor": EDITOR, "generator": {"epochs": 20}}
    dual["generator"] |= {"snap_to": "candidates", "batch_size": 8, "learning_rate": 0.01}
    pairs = {"data": {"ood": False, "extras": ["auto_pairs"]}, "k": [4]}
    pairs["methods"] = ["auto_pairs", "recommended/clustered"]
    studies = {"editing": {"flips": flips | FLIPS}, "diffusion": {"sst2": dual}}
    changes = {"studies": studies | {"offsets": {"imdb": pairs}}}
    return validate(Settings, overlay(read_yaml(project / "params.yaml"), changes), "the test")


def test_the_editor_and_its_peers_are_judged_on_the_same_rows(project, settings, tmp_path):
    (tmp_path / "corpora").mkdir()
    (corpus := tmp_path / "corpora" / "imdb.parquet").symlink_to(project / "corpus.parquet")
    write_lexicon("lexicon.json", project, corpus, lexicon := tmp_path / "lexicons/sst2.parquet")
    dual = settings.studies.diffusion["sst2"]
    generate(dual, corpus, lexicon, tmp_path / "kept", tmp_path / "generated" / "sst2", "cpu")
    tune_editor(
        settings.studies.editing["flips"].editor, corpus, tmp_path / "editors/flips", "cpu", "auto"
    )
    flip_study("flips", settings.studies.editing["flips"], dual, tmp_path, "auto", "auto")
    evaluate(tmp_path / "scores/flips", tmp_path / "flips", tmp_path / "metrics", tmp_path / "plot")
    rates = {
        name.split("/", 1)[1]: one["flip_rate"]
        for name, one in json.loads((tmp_path / "metrics").read_text()).items()
    }
    assert rates.keys() == {f"{name}/0" for name in ("original", *FLIPS["methods"])}
    assert rates["original/0"] <= 25 < 60 < min(rates["editor/0"], rates["dca/0"])
    table = pl.read_parquet(tmp_path / "flips" / "table.parquet")
    edited = dict(table.filter(method="editor", variant="")["metric", "mean"].rows())
    for name in ("flip_rate", "flip_rate_where_right"):  # here both judges are one model
        assert edited[f"second_{name}"] == edited[name]
    write_report("editor", [tmp_path / "flips"], tmp_path / "report.html")
    assert "perplexity ratio" in (tmp_path / "report.html").read_text()


def test_a_judge_s_mistake_on_the_original_is_no_flip_where_right():
    before, after, changed = np.array([[1, 1, 1, 1, 0], [0, 1, 1, 0, 0], [1, 1, 1, 0, 1]], bool)
    assert flip_rates(before, after, changed) == {"flip_rate": 40, "flip_rate_where_right": 25}
    assert flip_rates(before[4:], after[4:], changed[4:]) == {"flip_rate": 100}


def test_the_editor_is_never_told_a_test_label(project, settings):
    rows, study = read_sentences(project / "corpus.parquet"), settings.studies.diffusion["sst2"]
    swapped = rows.with_columns(
        label=pl.when(split="test").then(1 - pl.col("label")).otherwise("label")
    )
    [first], [second] = (editor_sentences(study, one, "cpu") for one in (rows, swapped))
    assert first.drop("label").equals(second.drop("label"))
    assert (first["generated"] != first["text"]).all()
    assert (first["generated"] != "").all()


def test_automatic_and_clustered_pairs_are_methods_of_an_offsets_study(
    project, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr("obverse.editing.masked.loading.DEFAULT_MASKED_MODEL", TINY_BERT)
    study, (vectors, offsets) = settings.studies.offsets["imdb"], (tmp_path / "v", tmp_path / "o")
    embed(study, project / "corpus.parquet", vectors, "cpu", "auto", tmp_path / "kept")
    fit_offsets(study, vectors, offsets)
    train_classifiers(study, settings.solver, vectors, offsets, tmp_path / "scores", "cpu")
    rows = pl.read_parquet(vectors / "rows.parquet")
    written = rows.filter(split="automatic")
    assert set(rows[written["source"]]["split"]) == {"train"}
    assert (rows[written["source"]]["label"] != written["label"]).all()
    revised = pl.read_parquet(tmp_path / "scores" / "runs.parquet").filter(metric="cad")
    assert revised["method", "k"].rows() == [
        ("auto_pairs", len(written)),
        *[("recommended", 4)] * 2,
    ]
    assert revised["value"].min() > 80


def test_encoding_is_not_split_among_workers_if_the_editor_writes_pairs():
    edits = ["studies.offsets.imdb.encoders=[a, b]"]
    plain, automatic = (
        resolve(Settings, ROOT, preset, edits)[0] for preset in ("default", "editor")
    )
    assert [one.studies.offsets["imdb"].parts("embed") for one in (plain, automatic)] == [2, 1]


def test_a_worker_given_one_encoder_leaves_it_for_the_stage(
    project, settings, tmp_path, monkeypatch
):
    study = settings.studies.offsets["shortcut"].model_copy(
        update={"encoders": ["no/model", SMALL_ENCODER]}
    )
    arguments = project / "corpus.parquet", tmp_path / "out", "cpu", "auto", tmp_path / "kept"
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setenv("OBVERSE_PART", "1")
        embed(study, *arguments)
    assert not (tmp_path / "out").exists()
    monkeypatch.setattr(
        "obverse.research.studies.offsets.embed.Encoder", lambda *_: pytest.fail("it encoded again")
    )
    embed(study.model_copy(update={"encoders": [SMALL_ENCODER]}), *arguments)
    assert (tmp_path / "out" / "all-MiniLM-L6-v2.npz").exists()
