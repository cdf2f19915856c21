"""The `fetch` stage: downloads or reads a corpus, and writes it in the common columns."""

from pathlib import Path

import polars as pl

from obverse.atomic import atomic
from obverse.errors import ObverseError
from obverse.io.examples import read_examples
from obverse.research.corpora import public, sources
from obverse.settings import CorpusSettings


def fetch_corpus(corpus: CorpusSettings, project: Path, out: Path) -> None:
    """Write a public corpus, or a user's own in the same columns, as Parquet.

    Args:
        corpus: Which corpus to read.
        project: The project's folder. It holds the downloads, and users' paths start from it.
        out: The file to write.
    """
    downloads = project / ".obverse" / "downloads"
    if corpus.file:
        rows = pl.read_parquet(project / corpus.file)
        if missing := {"split", "text", "label"} - set(rows.columns):
            raise ObverseError(f"{corpus.file} lacks the columns {sorted(missing)}.")
        if not rows["label"].dtype.is_integer() or rows["label"].has_nulls():
            raise ObverseError(f"The labels of {corpus.file} must be class indices: 0, 1, …")
        if (rows["text"].fill_null("").str.strip_chars() == "").any():
            raise ObverseError(f"{corpus.file} has an empty text.")
    elif corpus.path:
        own = read_examples(project / corpus.path, usual=("text", "stars"))
        rows = public.star_ratings(own.texts, own.labels, corpus.path)
    else:
        read = public.CORPORA[corpus.source]
        rows = read(lambda ending: sources.fetch(*sources.pinned(ending), downloads))
    if not corpus.keep_markup:
        rows = rows.with_columns(public.without_markup("^(text|revised)$"))
    with atomic(out) as draft:
        rows.write_parquet(draft)
