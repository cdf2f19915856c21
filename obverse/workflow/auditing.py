"""Auditing any classifier on labelled rows: the work of `obverse audit`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from obverse.audit.columns import column_shortcuts
from obverse.audit.effects import Measurer
from obverse.audit.fields import fields_alone
from obverse.audit.findings import Audit
from obverse.audit.meanings import Meanings
from obverse.audit.options import TOP
from obverse.audit.phrases import Finding, audit_phrases
from obverse.audit.production import audit_production
from obverse.audit.properties import Property, audit_properties
from obverse.audit.sample import Sample
from obverse.audit.sets import audit_sets
from obverse.audit.slices import Answer, Slice, find_slices
from obverse.audit.words import Suspect, suspects, words_of_phrases
from obverse.editing.critic import ModelCritic, is_sentiment
from obverse.encoding.catalogue import ENGLISH_ONLY, MULTILINGUAL_ENCODER
from obverse.encoding.featurizer import Featurizer
from obverse.errors import ObverseError, warn
from obverse.evaluation.predictions import class_indices, classes_in_file
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.extras import has_torch
from obverse.io.examples import Examples
from obverse.io.labels import label_key
from obverse.io.production import Production
from obverse.language.identification import mostly_english
from obverse.model.trained import Model, shared_encoder, spec_of
from obverse.proof.options import MAX_FAILURES
from obverse.records import Pair, Record, fields_of
from obverse.spec import DEFAULT_ENCODER, TrainSpec

_ROWS_SCORED, _CHARACTERS_SCORED = 1000, 400_000


@dataclass(frozen=True)
class AuditOptions:
    """The choices of one audit.

    Attributes:
        spec: Gives the seed, the device, the word editor's model, and descriptions of labels,
            which replace the classifier's own.
        terms: Phrases to measure even if no text holds them.
        top: How many phrases to show, and how many words.
        encoder: The sentence encoder that compares phrases with the labels' meanings. By default
            an Obverse model's own, and for any other model Obverse's default. If that reads only
            English and the texts are not, it is a multilingual one. A model of word counts alone
            is by default judged with none.
        folder: An Obverse model's folder, which may hold a tuned editor.
        production: Rows from production, to compare with the audited ones.
        to_label: How many of them to choose for labelling.
        words: Whether to look for single words too, which may load the word editor.
    """

    spec: TrainSpec
    terms: Sequence[str] = ()
    top: int = TOP
    encoder: str | None = None
    folder: Path | None = None
    production: Production | None = None
    to_label: int = 0
    words: bool = True


def audit_examples(
    scorer: Scorer, examples: Examples, pairs: Sequence[Pair], options: AuditOptions
) -> Audit:
    """Find what predicts the label without causing it, and how much the classifier leans on it.

    Args:
        scorer: The classifier.
        examples: Labelled rows, best those that it was trained on, with their other columns.
        pairs: Pairs of either kind, with labels as places among the classifier's.
        options: The choices.
    """
    texts, labels = examples.texts, class_indices(scorer, examples.labels, examples.name)
    if len(set(labels.tolist())) < 2:
        same = "the same labels in every row" if examples.multi_label else "one label only"
        raise ObverseError(f"{examples.name} has {same}, so nothing in it predicts one.")
    # The file may call a Hugging Face classifier's labels by their numbers.
    in_file = classes_in_file(scorer, examples.counts, examples.name)
    names = dict(zip(map(label_key, in_file), scorer.labels, strict=True))
    given = {str(names.get(label_key(k), k)): text for k, text in options.spec.describe.items()}
    questions, descriptions = questions_of(scorer), spec_of(scorer).describe | given
    sample = Sample(texts, labels, options.spec.seed, questions)
    english = mostly_english(sample.texts)
    if (name := _encoder_name(scorer, options)) and not english and ENGLISH_ONLY.match(name):
        # To an English encoder, all foreign text is alike, so every cue would seem to be a cause.
        if options.encoder:
            warn(f"most texts are not in English, and --encoder {name} reads English only.")
        else:
            options = replace(options, encoder=MULTILINGUAL_ENCODER)
    load_encoder = partial(_encoder, scorer, options) if name else None
    meanings = Meanings(scorer.labels, descriptions, sample, load_encoder)
    production, seed = None, options.spec.seed
    if options.production:
        production = audit_production(scorer, examples, options.production, seed, options.to_label)
    measurer = Measurer(scorer, sample)
    findings = audit_phrases(measurer, meanings, pairs, terms=options.terms, production=production)
    sentiment = (
        isinstance(scorer, Model) and english and not questions.multi_label and is_sentiment(scorer)
    )
    if not options.words:
        words = []
    elif isinstance(scorer, Model) and sentiment:
        words = _sentiment_words(scorer, texts, labels, pairs, options)
    else:
        phrases = (one for one in findings if not one.candidate.is_pattern)
        unneeded = [one.phrase for one in phrases if one.verdict in ("shortcut", "weak")]
        words = words_of_phrases(sample.texts, sample.marks, unneeded, options.top)
    fields = fields_of(examples.text_column)
    alone = []
    if len(fields) > 1:
        alone = fields_alone(sample, fields, load_encoder() if load_encoder else None)
    return Audit(
        scorer,
        len(texts),
        sample,
        findings,
        options.top,
        audit_sets(measurer, meanings.stated.values(), MAX_FAILURES, seed),
        *_of_whole_rows(measurer, examples, findings),
        words,
        sentiment,
        column_shortcuts(scorer, texts, questions.answers(labels), examples.others),
        alone,
        production,
        options.encoder,
        not name,
    )


def _of_whole_rows(
    measurer: Measurer, examples: Examples, findings: list[Finding]
) -> tuple[list[Property], list[Slice]]:
    """What the classifier's answers to some of the rows, as they are, show."""
    sample, targets = measurer.sample, measurer.targets
    count = sample.affordable(_ROWS_SCORED, _CHARACTERS_SCORED)
    texts, labels = sample.texts[:count], sample.labels[:count]
    scores = measurer.score(texts)
    answers = list(
        map(
            Answer,
            texts,
            map(targets.questions.name, labels),
            targets.questions.predictions(scores),
        )
    )
    columns = {
        name: [cells[r] for r in sample.rows[:count]] for name, cells in examples.others.items()
    }
    cues = [one.candidate for one in findings if one.shortcut or one.candidate.is_pattern]
    properties = audit_properties(texts, sample.marks[:count], scores, targets)
    return properties, find_slices(answers, targets.questions, columns, cues)


def _encoder_name(scorer: Scorer, options: AuditOptions) -> str | None:
    if options.encoder or not isinstance(scorer, Model):
        return options.encoder or DEFAULT_ENCODER
    return scorer.encoder.name if scorer.encoder else None


def _encoder(scorer: Scorer, options: AuditOptions) -> Featurizer:
    if isinstance(scorer, Model) and not options.encoder:
        return scorer.load_encoder()
    name = options.encoder or DEFAULT_ENCODER
    return shared_encoder(name, options.spec.device, "auto", allow_int8=True)


def _sentiment_words(
    model: Model,
    texts: Sequence[Record],
    labels: NDArray[np.int64],
    pairs: Sequence[Pair],
    options: AuditOptions,
) -> list[Suspect]:
    changing = [pair for pair in pairs if pair.label != pair.revised_label]
    if not has_torch():
        warn("the word editor needs torch, so it has not checked the likely shortcut words.")
        return suspects(texts, labels, ModelCritic(model, True), changing, count=options.top)
    from obverse.editing.masked.editor import Effort
    from obverse.editing.masked.loading import make_editor

    editor = make_editor(model, options.folder, options.spec.masked_model, True, Effort(1, 1))
    return suspects(texts, labels, editor.critic, changing, editor, options.top)
