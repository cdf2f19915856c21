"""The `fetch` stage: downloads or reads a corpus, and writes it in the common columns."""

from pathlib import Path

import polars as pl

from obverse.atomic import atomic
from obverse.errors import ObverseError, warn
from obverse.io.examples import clean, read_examples
from obverse.io.inputs import refuse_untrainable
from obverse.io.labels import label_indices
from obverse.io.names import fold
from obverse.io.problems import reading_problems
from obverse.records import joined
from obverse.research.corpora import public, sources
from obverse.research.settings.corpora import CorpusSettings


def fetch_corpus(corpus: CorpusSettings, project: Path, out: Path) -> None:
    """Write a public corpus, or a user's own in the same columns, as Parquet.

    Args:
        corpus: Which corpus to read.
        project: The project's folder. It holds the downloads, and users' paths start from it.
        out: The file to write.
    """
    downloads = project / ".obverse" / "downloads"
    if corpus.file:
        rows = _own_corpus(project / corpus.file)
    elif corpus.path:
        own = read_examples(project / corpus.path, usual=("text", "stars"))
        rows = public.star_ratings(list(map(joined, own.texts)), own.labels, corpus.path)
    else:
        read = public.CORPORA[corpus.source]
        rows = read(lambda ending: sources.fetch(*sources.pinned(ending), downloads))
    if not corpus.keep_markup:
        rows = rows.with_columns(public.without_markup("^(text|revised)$"))
    if corpus.lower_case:
        rows = rows.with_columns(pl.col("^(text|revised)$").str.to_lowercase())
    with atomic(out) as draft:
        rows.write_parquet(draft)


def _own_corpus(file: Path) -> pl.DataFrame:
    """A user's table, read as `obverse train` reads it. The classes are numbered in their order."""
    if file.suffix == ".parquet" and _is_in_common_columns(rows := pl.read_parquet(file)):
        revised = pl.col("^revised$").cast(pl.String)
        return rows.with_columns(pl.when(revised.str.strip_chars() != "").then(revised))
    examples = read_examples(file, usual=("text", "label"), others=True)
    refuse_untrainable(examples.problems)
    for problem in reading_problems(examples):
        warn(problem)
    others = {fold(name): cells for name, cells in examples.others.items()}
    if "split" not in others:
        raise ObverseError(f"{file.name} needs a column `split`, with train, dev or test in it.")
    classes = list(examples.counts)
    classes.sort(key=lambda label: int(label) if label.isdecimal() else 0)
    columns = {
        "split": [cell.strip().lower() for cell in others["split"]],
        "text": examples.texts,
        "label": label_indices(examples.labels, classes, file.name),
    }
    if "revised" in others:
        columns["revised"] = [clean(cell) or None for cell in others["revised"]]
    return pl.DataFrame(
        columns, schema_overrides={"revised": pl.String} if "revised" in others else None
    )


def _is_in_common_columns(rows: pl.DataFrame) -> bool:
    """Whether a table can be used as it is, with its own class indices and further columns."""
    if {"split", "text", "label"} - set(rows.columns) or rows["text"].dtype != pl.String:
        return False
    numbered = rows["label"].dtype.is_integer() and not rows["label"].has_nulls()
    return (
        numbered
        and rows["label"].min() == 0
        and rows["text"].fill_null("").str.contains(r"\S").all()
    )
