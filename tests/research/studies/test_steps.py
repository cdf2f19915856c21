"""The steps as plain functions, on the tiny project's data."""

import numpy as np
import polars as pl
import pytest

from obverse.errors import ObverseError
from obverse.pipeline.checkpoints import checkpoint_folder
from obverse.pipeline.results import merge_results
from obverse.pipeline.workspace import resolve
from obverse.research.corpora.fetch import fetch_corpus
from obverse.research.dca.diffusion.generator import Generator
from obverse.research.kinds import Settings
from obverse.research.report.studies import write_report
from obverse.research.studies.dca.diffusion import generate
from obverse.research.studies.dca.lexicon import write_lexicon
from obverse.research.studies.evaluate import evaluate
from obverse.research.studies.offsets import methods
from obverse.research.studies.offsets.classifier import train_classifiers
from obverse.research.studies.offsets.embed import embed
from obverse.research.studies.offsets.scenarios import read_scenarios, select_rows
from obverse.research.studies.offsets.shifts import fit_offsets
from tests.pipeline.tiny import corpus, tiny_project
from tests.samples import SMALL_ENCODER


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tiny_project(tmp_path_factory.mktemp("tiny"))
    write_lexicon("lexicon.json", folder, folder / "corpus.parquet", folder / "lexicon.parquet")
    return folder


@pytest.fixture(scope="module")
def settings(project):
    return Settings.load(project / "params.yaml")


def scenarios(folder, study, **changes):
    data = study.data.model_copy(update=changes)
    rows = select_rows(corpus(), data)
    rows.write_parquet(folder / "rows.parquet")
    return rows, read_scenarios(folder, data)


@pytest.mark.parametrize("pool", [None, 20])
def test_a_draw_is_balanced_and_of_true_pairs(settings, tmp_path, pool):
    rows, [scenario] = scenarios(tmp_path, settings.studies.offsets["imdb"], pair_pool=pool)
    run = methods.MethodRun(scenario, 1, scenario.draw(8, 1))
    assert scenario.labels[methods.paired(run).rows].tolist() == [1] * 4 + [0] * 8 + [1] * 4
    revisions = dict(corpus()["text", "revised"].rows())
    assert [revisions[text] for text in rows["text"][run.original]] == rows["text"][
        run.revised
    ].to_list()
    assert set(scenario.draw(4, 1)) < set(run.draw) != set(scenario.draw(8, 2))
    assert len(scenario.revised) == (pool or 48)
    with pytest.raises(ObverseError, match="k = 64"):
        scenario.draw(64, 0)


def test_weighted_gives_the_originals_the_weight_of_the_revisions(settings, tmp_path):
    _, [scenario] = scenarios(tmp_path, settings.studies.offsets["imdb"])
    rows = methods.weighted(methods.MethodRun(scenario, 0, scenario.draw(8, 0)))
    assert (rows.weights[:48].sum(), rows.weights[48:].sum()) == pytest.approx((8, 8))


def test_in_the_shortcut_study_the_domain_gives_the_label(settings, tmp_path):
    rows, (plain, _, swapped) = scenarios(tmp_path, settings.studies.offsets["shortcut"])
    for scenario, film_label in ((plain, 0), (swapped, 1)):
        training = set(rows[scenario.train]["split", "label"].rows())
        assert training == {("train", film_label), ("amazon_train", 1 - film_label)}
        assert set(rows["split"][np.concatenate(list(scenario.tests.values()))]) == {
            "test",
            "amazon_test",
        }


def test_the_paper_preset_runs_every_method_and_is_reported_beside_the_paper(project, tmp_path):
    imdb = "studies.offsets.imdb"
    edits = [
        f"{imdb}.encoders=[{SMALL_ENCODER}]",
        f"{imdb}.k=[16]",
        "corpora.imdb.source=full.parquet",
    ]
    settings, _ = resolve(Settings, project, "paper", edits)
    study, rows = (
        settings.studies.offsets["imdb"],
        corpus().with_columns(stand_in=pl.col("split") == "yelp_test"),
    )
    copies = (
        rows.filter(split="wang_culotta_all").with_columns(split=pl.lit(f"wang_culotta_{name}"))
        for name in ("predicted", "annotated")
    )
    pl.concat([rows, *copies]).write_parquet(tmp_path / "full.parquet")
    vectors, offsets, scores, tables = (tmp_path / name for name in ("v", "o", "s", "imdb"))
    fetch_corpus(settings.corpora["imdb"], tmp_path, tmp_path / "corpus.parquet")
    embed(study, tmp_path / "corpus.parquet", vectors, "cpu", "float32", tmp_path / "kept")
    fit_offsets(study, vectors, offsets)
    train_classifiers(study, settings.solver, vectors, offsets, scores, "cpu")
    evaluate(scores, tables, tmp_path / "metrics.json", tmp_path / "plot.csv")

    table = pl.read_parquet(tables / "table.parquet")
    arms = {
        f"{method}/{variant}".rstrip("/")
        for method, variant in table.filter(metric="avg")["method", "variant"].rows()
    }
    assert arms > {*study.methods, "original/strong", "mean_offset/free"}
    r2 = dict(table.filter(metric="r2", variant="")["method", "mean"].rows())
    assert r2["mean_offset"] > r2["unshifted"] > r2["random_offset"]
    average = table.filter(metric="avg", variant="")
    gain = pl.read_parquet(tables / "gains.parquet").filter(method="mean_offset")["gain"].item()
    means = dict(average["method", "mean"].rows())
    assert gain == pytest.approx(means["mean_offset"] - means["original"])

    table.with_columns(encoder=pl.lit("all-distilroberta-v1")).write_parquet(
        tables / "table.parquet"
    )
    write_report("paper", [tables], tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "(85.8)" in page
    assert "Stand-in data:</strong> yelp_test" in page


def test_an_interrupted_generator_leaves_no_output_and_resumes(
    project, settings, tmp_path, monkeypatch
):
    study, inputs = (
        settings.studies.diffusion["sst2"],
        [project / "corpus.parquet", project / "lexicon.parquet"],
    )

    def run(name):
        with checkpoint_folder(tmp_path, inputs, study) as checkpoints:
            generate(study, *inputs, checkpoints, tmp_path / "out" / name, "cpu")
        return {path.name: path.read_bytes() for path in (tmp_path / "out" / name).iterdir()}

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Generator, "generate", interrupt)
        with pytest.raises(KeyboardInterrupt):
            run("resumed")
    assert not list(tmp_path.glob("out/*"))
    with monkeypatch.context() as patch:
        patch.setattr(
            "obverse.research.dca.diffusion.generator.denoise",
            lambda *_: pytest.fail("it trained again"),
        )
        resumed = run("resumed")
    assert resumed == run("unbroken")


def test_poor_vocabulary_coverage_is_named_before_training(project, settings, tmp_path):
    foreign = pl.when(split="dev").then(pl.col("text").str.to_uppercase()).otherwise("text")
    corpus().with_columns(text=foreign).write_parquet(tmp_path / "corpus")
    study = settings.studies.diffusion["sst2"]
    with pytest.raises(ObverseError, match="Only 0% of the dev words"):
        generate(
            study, tmp_path / "corpus", project / "lexicon.parquet", tmp_path, tmp_path / "g", "cpu"
        )


def test_markup_is_removed_unless_it_is_kept(settings, tmp_path):
    marked = corpus().head(1).with_columns(text=pl.lit("a<br /><br /> b"), revised=pl.lit("c<br>d"))
    marked.write_parquet(tmp_path / "corpus.parquet")
    for keep, texts in ((False, ("a b", "c d")), (True, marked["text", "revised"].row(0))):
        fetch_corpus(
            settings.corpora["imdb"].model_copy(update={"keep_markup": keep}),
            tmp_path,
            tmp_path / "out",
        )
        assert pl.read_parquet(tmp_path / "out")["text", "revised"].row(0) == texts


def test_a_corpus_can_be_put_in_lower_case(settings, tmp_path):
    cased = corpus().head(1).with_columns(text=pl.lit("ÉTÉ Fine"), revised=pl.lit("Dire"))
    cased.write_parquet(tmp_path / "corpus.parquet")
    lowered = settings.corpora["imdb"].model_copy(update={"lower_case": True})
    fetch_corpus(lowered, tmp_path, tmp_path / "out")
    assert pl.read_parquet(tmp_path / "out")["text", "revised"].row(0) == ("été fine", "dire")


def test_a_run_replaces_only_the_rows_that_it_measured(tmp_path):
    def merge(preset, **means):
        rows = [{"variant": "", "k": int(k[1:]), "mean": mean} for k, mean in means.items()]
        merge_results(pl.DataFrame(rows), preset, tmp_path / "study.csv")

    merge("default", k128=1.5, k16=2.5)
    merge("paper", k16=3.5)
    merge("default", k16=4.5)
    lines = ["preset,variant,k,mean", "default,,16,4.5", "default,,128,1.5", "paper,,16,3.5"]
    assert (tmp_path / "study.csv").read_text().split() == lines
