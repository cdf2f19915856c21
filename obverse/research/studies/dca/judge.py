"""The `judge` stage: how good each generator's sentences are."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import short_name
from obverse.language.edits import edit_distance
from obverse.pipeline.runs import Arm, run_table
from obverse.research.dca.dual_rule import opposite
from obverse.research.dca.quality import distinct
from obverse.research.settings.dca_methods import LABEL_KEEPING
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.sentences import class_count, labels_of, words_of

_WORDS = {"word": pl.String, "before": pl.Float64, "after": pl.Float64}


def judge(study: DiffusionStudy, folders: list[Path], out: Path, device: str) -> None:
    """Measure each method's sentences: diversity on `train`, as in the paper, the rest on `dev`.

    Args:
        study: The study's settings.
        folders: The outputs of the `diffusion` and `augment` stages.
        out: The folder to write.
        device: Where the judging models run.
    """
    sentences = pl.concat(pl.read_parquet(folder / "sentences.parquet") for folder in folders)
    cut = pl.col("text", "generated").str.split(" ").list.head(study.max_words).list.join(" ")
    sentences = sentences.filter(copy=0).with_columns(cut)
    settings, classes = study.judge, class_count(sentences)
    classifier = language_model = None
    if settings and (settings.classifier or settings.language_model):
        from obverse.research.judges import Judge, LanguageModel

        classifier = Judge(settings.classifier, device) if settings.classifier else None
        if settings.language_model:
            language_model = LanguageModel(settings.language_model, device)

    records: list[tuple[Any, ...]] = []
    for (method, seed), rows in sentences.partition_by("method", "seed", as_dict=True).items():
        dev = rows.filter(split="dev")
        pairs = zip(words_of(dev["text"]), words_of(dev["generated"]), strict=True)
        measures = {"edit_distance": float(np.mean([edit_distance(*pair) for pair in pairs]))}
        if method not in LABEL_KEEPING:
            train = words_of(rows.filter(split="train")["generated"])
            measures |= {f"distinct_{n}": distinct(train, n) for n in (1, 2)}
        if settings and classifier:
            polar = dev.filter(2 * pl.col("label") != classes - 1).head(settings.classifier_rows)
            positive = classifier.positive(polar["generated"].to_list())
            measures["flip_rate"] = 100 * (positive != (2 * labels_of(polar) >= classes)).mean()
        if settings and language_model:
            texts = dev["generated"].head(settings.language_model_rows).to_list()
            measures["perplexity"] = float(np.median(language_model.perplexity(texts)))
        records += Arm.named(short_name(study.encoders[0]), method, 0).records(seed, measures)

    train_rows = sentences.filter(split="train", seed=0, method="dca")
    words = settings.neutral_words if settings and len(train_rows) else []
    with atomic_folder(out) as folder:
        run_table(records).write_parquet(folder / "runs.parquet")
        neutral_words(train_rows, classes, words).write_parquet(folder / "words.parquet")


def neutral_words(rows: pl.DataFrame, classes: int, words: list[str]) -> pl.DataFrame:
    """The data of Xin et al.'s Figure 3: words' coefficients without and with counterfactuals.

    Each coefficient is given as a share of its model's largest.

    Args:
        rows: The training rows, with their generated sentences.
        classes: The number of classes.
        words: The words to report. Any that a model lacks is left out.
    """
    if not words:
        return pl.DataFrame(schema=_WORDS)
    from obverse.research.baselines.word_weights import word_coefficients

    texts, labels = words_of(rows["text"]), labels_of(rows)
    both = np.concatenate([labels, opposite(labels, classes)])
    fits = (
        word_coefficients(texts, labels, classes),
        word_coefficients(texts + words_of(rows["generated"]), both, classes),
    )
    largest = [max(map(abs, fit.values())) or 1.0 for fit in fits]
    table = [
        (word, *(fit[word] / top for fit, top in zip(fits, largest, strict=True)))
        for word in words
        if all(word in fit for fit in fits)
    ]
    return pl.DataFrame(table, _WORDS, orient="row")
