"""The `diffusion` stage."""

import json
from pathlib import Path
from typing import Any

import polars as pl
from safetensors.torch import save_file

from obverse.atomic import atomic_folder
from obverse.data.vocabulary import Vocabulary
from obverse.diffusion.generator import Generator
from obverse.errors import ObverseError
from obverse.evaluation.text import paradigm_fidelity
from obverse.settings import DiffusionStudy
from obverse.studies.runs import DUAL, curve_table, run_table

SPLITS = ("train", "dev", "test")

_LEAST_COVERAGE = 0.5


def generate(
    study: DiffusionStudy,
    corpus: Path,
    lexicon_file: Path,
    checkpoints: Path,
    out: Path,
    device: str,
) -> None:
    """For each seed, train a generator on the training split and rewrite every sentence."""
    rows = pl.read_parquet(corpus).filter(pl.col("split").is_in(SPLITS))
    if missing := set(SPLITS) - set(rows["split"]):
        raise ObverseError(f"The corpus {study.corpus!r} lacks the splits {sorted(missing)}.")
    lexicon: dict[str, list[str]] = dict(pl.read_parquet(lexicon_file).rows())
    train, dev = (_words(rows.filter(split=split)["text"]) for split in ("train", "dev"))
    vocabulary = Vocabulary(word for words in (*train, *lexicon.values()) for word in words)
    coverage = vocabulary.coverage(dev)
    if coverage < _LEAST_COVERAGE:
        raise ObverseError(
            f"Only {coverage:.0%} of the dev words of {study.corpus!r} occur in its training "
            "split. The generator reads words split at spaces: tokenise and lower-case the texts."
        )

    sentences, curves = [], []
    records: list[tuple[Any, ...]] = []
    with atomic_folder(out) as folder:
        for seed in range(study.seeds):
            generator = Generator(vocabulary, study.max_words, study.generator, seed, device)
            curve = generator.fit(train, lexicon, checkpoints / f"generator-{seed}.pt")
            save_file(generator.denoiser.state_dict(), folder / f"generator-{seed}.safetensors")
            written = generator.generate(_words(rows["text"]), study.sampling_steps)
            table = rows.select(
                "split", "label", "text", seed=seed, generated=pl.Series(map(" ".join, written))
            )
            fidelity = paradigm_fidelity(
                dev, _words(table.filter(split="dev")["generated"]), lexicon
            )
            records += DUAL.records(seed, fidelity | {"known_words": 100 * coverage})
            sentences.append(table)
            curves.append(curve_table(DUAL, seed, "generator", curve))
        (folder / "vocabulary.json").write_text(json.dumps(vocabulary.words))
        pl.concat(sentences).write_parquet(folder / "sentences.parquet")
        pl.concat(curves).write_parquet(folder / "curves.parquet")
        run_table(records).write_parquet(folder / "runs.parquet")


def _words(texts: pl.Series) -> list[list[str]]:
    return [text.split() for text in texts]
