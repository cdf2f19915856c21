"""The masked editor as the generator of a dual classifier."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from obverse.editing.masked.editor import Effort
from obverse.editing.masked.loading import make_editor
from obverse.hardware import Device, choose_device
from obverse.progress import progress
from obverse.research.dca.dual_rule import opposite
from obverse.research.dca.predictors.lstm import LstmPredictor
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.sentences import class_count, labels_of, words_of, written_table
from obverse.research.studies.plain_model import plain_model

_ROWS_AT_ONCE = 256


def editor_sentences(
    study: DiffusionStudy, rows: pl.DataFrame, device: Device
) -> Iterator[pl.DataFrame]:
    """Yield, for each seed, a table of the editor's rewritings toward the opposite label.

    Outside the training split the editor gets an LSTM's prediction, and never the true label.

    Args:
        study: The study's settings.
        rows: The corpus, from `read_sentences`.
        device: Where the models run.
    """
    settings, classes, limit = study.editor, class_count(rows), study.max_words
    assert settings
    train, dev = rows.filter(split="train"), rows.filter(split="dev")
    sampled = train[
        np.sort(np.random.RandomState(0).permutation(len(train))[: settings.train_rows])
    ]
    model = plain_model(sampled, settings.encoder, device, "auto")
    effort = Effort(settings.rounds, settings.samples)
    editor = make_editor(model, masked_model=settings.masked_model, effort=effort)
    others, sentences = rows.filter(pl.col("split") != "train"), words_of(train["text"], limit)
    vocabulary = Vocabulary(word for words in sentences for word in words)
    table, edited = pl.concat([sampled, others]), dict[tuple[str, int], str]()
    for seed in range(study.seeds):
        lstm = LstmPredictor(vocabulary, classes, study.predictor, seed, choose_device(device))
        lstm.fit((sentences, labels_of(train)), (words_of(dev["text"], limit), labels_of(dev)))
        guesses = lstm.predict_proba(words_of(others["text"], limit)).argmax(axis=1)
        assumed_labels = np.concatenate([labels_of(sampled), guesses]).tolist()
        cases = list(
            zip(map(" ".join, words_of(table["text"], limit)), assumed_labels, strict=True)
        )
        # A neutral sentence is its own opposite.
        new = [c for c in dict.fromkeys(cases) if c not in edited and 2 * c[1] != classes - 1]
        # `flip_texts` would discard drafts that fail to flip, and every row needs its best draft.
        with progress("Editing", len(new), "sentences") as counter:
            for start in range(0, len(new), _ROWS_AT_ONCE):
                texts, sources = zip(*(part := new[start : start + _ROWS_AT_ONCE]), strict=True)
                targets = opposite(np.array(sources), classes).tolist()
                edited.update(zip(part, editor.edit(texts, sources, targets), strict=True))
                counter.update(len(part))
        written = [edited.get(case, case[0]).split() for case in cases]
        yield written_table(table, written, "editor", seed)
