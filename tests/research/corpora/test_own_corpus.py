"""A researcher's own table in an offsets study."""

import polars as pl
import pytest

from obverse.errors import ObverseError
from obverse.research.corpora.fetch import fetch_corpus
from obverse.research.kinds import Settings
from obverse.research.settings.corpora import CorpusSettings
from obverse.research.settings.offsets import OffsetStudy
from obverse.research.studies.offsets.classifier import train_classifiers
from obverse.research.studies.offsets.embed import embed
from obverse.research.studies.offsets.scenarios import scenarios_of, select_rows
from obverse.research.studies.offsets.shifts import fit_offsets
from tests.pipeline.tiny import OFFSETS, corpus
from tests.samples import LEXICON, ROOT

SETTINGS = Settings.load(ROOT / "params.yaml")


def study_of(pair_pool=None, **changes):
    usual = SETTINGS.studies.offsets["imdb"].model_dump()
    usual["data"] |= {"ood": False, "pair_pool": pair_pool}
    return OffsetStudy(
        **usual | OFFSETS | {"k": [4], "methods": ["original", "mean_offset"]} | changes
    )


def fetched(folder, names=("bad", "good")):
    """A CSV with named labels, in which only every other training row has a revision."""
    revised = pl.when(pl.col("split") == "train", pl.int_range(pl.len()) % 4 < 2).then("revised")
    label = (pl.col("label") if len(names) == 2 else pl.int_range(pl.len()) % 3).replace_strict(
        dict(enumerate(names))
    )
    corpus().with_columns(Revised=revised, label=label).drop("revised").write_csv(
        folder / "own.csv", separator=";"
    )
    fetch_corpus(CorpusSettings(source="own.csv"), folder, folder / "corpus.parquet")
    return folder / "corpus.parquet"


@pytest.mark.parametrize("pool", [None, 12])
def test_pairs_are_drawn_from_the_rows_that_have_one(tmp_path, pool):
    study, file = study_of(pool), fetched(tmp_path)
    rows = select_rows(pl.read_parquet(file), study.data)
    [scenario] = scenarios_of(rows, study.data)
    assert len(scenario.original) == (pool or 24)
    for old, new in zip(
        *(rows["text"].gather(side) for side in (scenario.original, scenario.revised)), strict=True
    ):
        assert " ".join(LEXICON.get(word, [word])[0] for word in old.split()) == new
    vectors, offsets, scores = (tmp_path / name for name in ("vectors", "offsets", "scores"))
    embed(study, file, vectors, "cpu", "auto", tmp_path / "kept")
    fit_offsets(study, vectors, offsets)
    train_classifiers(study, SETTINGS.solver, vectors, offsets, scores, "cpu")
    assert set(pl.read_parquet(scores / "runs.parquet")["metric"]) == {"id", "c"}


@pytest.mark.parametrize(
    ("names", "changes", "message"),
    [
        ("abc", {}, "two-class protocol"),
        ("ab", {"k": [64]}, "k = 64"),
        ("ab", {"geometry": True}, "geometry"),
    ],
)
def test_what_needs_more_says_so_before_any_encoding(tmp_path, names, changes, message):
    study = study_of(encoders=[str(tmp_path / "never loaded")], **changes)
    with pytest.raises(ObverseError, match=message):
        embed(study, fetched(tmp_path, names), tmp_path / "vectors", "cpu", "auto", tmp_path)
