"""The `diffusion` stage: trains the generators, and rewrites the corpus with each."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
from safetensors.torch import save_file
from torch import nn

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import short_name
from obverse.errors import ObverseError
from obverse.pipeline.checkpoints import finished_parts, joined
from obverse.pipeline.runs import Arm, curve_table, run_table
from obverse.research.dca.quality import paradigm_fidelity
from obverse.research.dca.trainer import DcaTrainer
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.settings.dca_methods import DIFFUSION, Ablation
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.sentences import (
    labels_of,
    read_sentences,
    words_of,
    written_table,
)
from obverse.torch_training import Curve

_MIN_COVERAGE = 0.5


def generate(
    study: DiffusionStudy,
    corpus: Path,
    lexicon_file: Path,
    checkpoints: Path,
    out: Path,
    device: str,
) -> None:
    """For each seed, train the generators on the training split and rewrite every sentence.

    Args:
        study: The study's settings.
        corpus: The output of the `fetch` stage.
        lexicon_file: The output of the `fetch_lexicon` stage.
        checkpoints: The folder to save to and resume from.
        out: The folder to write.
        device: Where the networks run.
    """
    rows = read_sentences(corpus)
    lexicon: dict[str, list[str]] = dict(pl.read_parquet(lexicon_file).rows())
    train, dev = (
        (words_of(part["text"], study.max_words), labels_of(part))
        for part in (rows.filter(split="train"), rows.filter(split="dev"))
    )
    vocabulary = Vocabulary(word for words in (*train[0], *lexicon.values()) for word in words)
    if (coverage := vocabulary.coverage(dev[0])) < _MIN_COVERAGE:
        raise ObverseError(
            f"Only {coverage:.0%} of the dev words of {study.corpus!r} occur in its training "
            "split. The generator reads words split at spaces: tokenise and lower-case the texts."
        )

    def make(seed: int, folder: Path) -> None:
        trainer = DcaTrainer(study, vocabulary, lexicon, train, dev, seed, checkpoints, device)
        _write_seed(trainer, rows, coverage, folder)

    makers = {f"generated-{seed}": partial(make, seed) for seed in range(study.seeds)}
    parts = finished_parts(checkpoints, makers)
    with atomic_folder(out) as folder:
        about = {"corpus": study.corpus, "stand_in": "stand_in" in rows and rows["stand_in"].any()}
        (folder / "about.json").write_text(json.dumps(about))
        (folder / "vocabulary.json").write_text(json.dumps(vocabulary.words))
        for name in ("sentences", "curves", "runs"):
            joined(parts, name).write_parquet(folder / f"{name}.parquet")
        for file in chain.from_iterable(part.iterdir() for part in parts):
            if file.suffix == ".safetensors":
                (folder / file.name).write_bytes(file.read_bytes())


def _write_seed(trainer: DcaTrainer, rows: pl.DataFrame, coverage: float, folder: Path) -> None:
    """Write one seed's weights and tables. `coverage` is the share of known dev words."""
    study, seed, dev = trainer.study, trainer.seed, trainer.dev[0]
    sentences = [written_table(rows, words_of(rows["text"]), "original", seed)]
    curves = [run_table([]).with_columns(step=0)]
    records: list[tuple[Any, ...]] = []
    for method, network, network_curves, tables in _rewritings(trainer, rows):
        arm = Arm.named(short_name(study.encoders[0]), method, 0)
        if not arm.variant:
            name = "generator" if method == "dual" else method
            save_file(network.state_dict(), folder / f"{name}-{seed}.safetensors")
        written = words_of(tables[0].filter(split="dev")["generated"], study.max_words)
        extra = {"known_words": 100 * coverage}
        if method != "dual":
            extra["own_flip_rate"] = trainer.flip_rate(written)
        records += arm.records(seed, paradigm_fidelity(dev, written, trainer.lexicon) | extra)
        curves += [curve_table(arm, seed, part, curve) for part, curve in network_curves.items()]
        sentences += tables
    pl.concat(sentences).write_parquet(folder / "sentences.parquet")
    pl.concat(curves).write_parquet(folder / "curves.parquet")
    run_table(records).write_parquet(folder / "runs.parquet")


def _rewritings(
    trainer: DcaTrainer, rows: pl.DataFrame
) -> Iterator[tuple[str, nn.Module, dict[str, Curve], list[pl.DataFrame]]]:
    """Yield each generator's name, network, training curves, and a table for each copy."""
    study, seed = trainer.study, trainer.seed
    if "rcda" in study.methods:
        substituter, curves = trainer.rcda()
        table = written_table(rows, substituter.generate(words_of(rows["text"])), "rcda", seed)
        yield "rcda", substituter.network, curves, [table]
    ablations = {name: DIFFUSION[name] for name in study.methods if name in DIFFUSION}
    for margin in study.margins if seed == 0 else ():
        ablations[f"dca/margin={margin:g}"] = Ablation("rewarded", changes=(("margin", margin),))
    for method, ablation in ablations.items():
        generator, curves = trainer.dca(ablation)
        tables = []
        for copy in range(study.copies):
            part = rows.filter(split="train") if copy else rows
            written = generator.generate(words_of(part["text"]), study.sampling_steps, copy)
            tables.append(written_table(part, written, method, seed, copy))
        yield method, generator.denoiser, curves, tables
