"""The `augment` stage: writes the sentences of every method but RCDA and diffusion."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from obverse.atomic import atomic_folder
from obverse.errors import ObverseError
from obverse.hardware import Device, choose_device
from obverse.research.baselines.rules import dsa, synda
from obverse.research.corpora.treebank import treebank_words
from obverse.research.dca.paradigms.candidates import rewrite_uniformly
from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.settings.dca_methods import AUGMENTERS, RELATIONS
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.sentences import (
    WRITTEN,
    class_count,
    labels_of,
    read_sentences,
    sample_rows,
    words_of,
    written_table,
)

Rewrite = Callable[[np.random.Generator], list[list[str]]]

_DEV_ROWS_OF_A_SLOW_MODEL = 100


class Baselines:
    """The baselines that rewrite sentences. None of them sees a test row.

    Each public method is named after a baseline. It returns the rows to rewrite, and a function
    that rewrites them with a given random generator.

    Args:
        study: The study's settings.
        rows: The corpus, from `read_sentences`.
        device: Where pretrained models run.
    """

    def __init__(self, study: DiffusionStudy, rows: pl.DataFrame, device: str) -> None:
        self.study, self.device = study, device
        self.rows, self.train = rows.filter(pl.col("split") != "test"), rows.filter(split="train")
        self.sentences = words_of(self.rows["text"])
        self.related = cache(self._related)

    def _related(self, relation: str) -> Lexicon:
        from obverse.research.dca.paradigms import wordnet

        wordnet.fetch_packages()
        return wordnet.related_words(words_of(self.train["text"]), relation)

    def synda(self) -> tuple[pl.DataFrame, Rewrite]:
        synonyms = self.related("synonym")
        return self.rows, lambda rng: [synda(words, synonyms, rng) for words in self.sentences]

    def dsa(self) -> tuple[pl.DataFrame, Rewrite]:
        from obverse.research.dca.paradigms.wordnet import tags

        antonyms = self.related("antonym")
        tagged = zip(self.sentences, tags(self.sentences), strict=True)
        written = [dsa(words, their_tags, antonyms) for words, their_tags in tagged]
        return self.rows, lambda _: written

    def agc(self) -> tuple[pl.DataFrame, Rewrite]:
        from obverse.encoding.encoder import Encoder
        from obverse.research.baselines.agc import causal_words, opposing
        from obverse.research.baselines.word_weights import word_coefficients

        settings = self.study.augmenters
        assert settings
        sentences = words_of(self.train["text"], self.study.max_words)
        labels, classes = labels_of(self.train), class_count(self.train)
        weights = word_coefficients(sentences, labels, classes)
        encode, sides = Encoder(settings.context_encoder).encode, np.sign(2 * labels - classes + 1)
        causal = causal_words(sentences, sides, weights, encode, settings.context_similarity)
        swaps = opposing(causal, weights, self.related("antonym"))
        print(f"AGC finds {len(causal)} causal words, and antonyms for {len(swaps)} of them.")
        return self.rows, lambda rng: rewrite_uniformly(self.sentences, swaps, rng)

    def back_translation(self) -> tuple[pl.DataFrame, Rewrite]:
        from obverse.research.baselines.translation import back_translate

        settings = self.study.augmenters
        assert settings
        rows = self._sample_rows(settings.translated_rows)
        texts = list(map(" ".join, words_of(rows["text"], self.study.max_words)))
        translated = back_translate(texts, settings.translators, settings.prompts, self.device)
        written = [treebank_words(b) or a.split() for a, b in zip(texts, translated, strict=True)]
        return rows, lambda _: written

    def conda(self) -> tuple[pl.DataFrame, Rewrite]:
        from obverse.research.baselines.conda import conda

        settings = self.study.augmenters
        assert settings
        rows = self._sample_rows(settings.resampled_rows)
        if len(settings.label_words) != (classes := class_count(self.train)):
            raise ObverseError(f"augmenters.label_words needs {classes} words, one for each class.")
        label_words = [settings.label_words[label] for label in labels_of(rows)]
        written = conda(words_of(rows["text"]), label_words, settings.masked_model, self.device)
        return rows, lambda _: written

    def _sample_rows(self, count: int | None) -> pl.DataFrame:
        """`count` random training rows and a few dev rows, for a model too slow to rewrite all."""
        dev = self.rows.filter(split="dev").head(_DEV_ROWS_OF_A_SLOW_MODEL)
        return pl.concat([sample_rows(self.train, count), dev])


def augment(study: DiffusionStudy, corpus: Path, out: Path, device: Device) -> None:
    """Write each baseline's sentences for each seed, and the relatives that LexicalAT swaps in.

    Args:
        study: The study's settings.
        corpus: The output of the `fetch` stage.
        out: The folder to write.
        device: Where pretrained models run.
    """
    sentences = read_sentences(corpus)
    baselines = Baselines(study, sentences, choose_device(device))
    tables = [pl.DataFrame(schema=WRITTEN)]
    for method in (name for name in study.methods if name in (*AUGMENTERS, "dsa")):
        rows, rewrite = getattr(baselines, method)()
        for seed in range(study.seeds):
            tables.append(written_table(rows, rewrite(np.random.default_rng(seed)), method, seed))
    if "editor" in study.methods:
        from obverse.research.studies.dca.editor_sentences import editor_sentences

        tables += editor_sentences(study, sentences, device)
    relatives = {
        relation: {word: others[:1] for word, others in baselines.related(relation).items()}
        for relation in (RELATIONS if "lexical_at" in study.methods else ())
    }
    with atomic_folder(out) as folder:
        pl.concat(tables).write_parquet(folder / "sentences.parquet")
        (folder / "relatives.json").write_text(json.dumps(relatives))
