"""The masked editor as the generator of a dual classifier."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from obverse.editing.drafter import Flip, flip_texts
from obverse.editing.masked.editor import Effort, MaskedEditor
from obverse.editing.masked.loading import make_editor
from obverse.hardware import Device, choose_device
from obverse.records import Example
from obverse.research.dca.dual_rule import opposite
from obverse.research.dca.predictors.lstm import LstmPredictor
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.sentences import (
    class_count,
    labels_of,
    sample_rows,
    words_of,
    written_table,
)
from obverse.research.studies.plain_model import plain_model


class _OppositeDrafter:
    """A `Drafter` that aims the `editor` at the opposite of each of the ordered `classes`.

    It keeps a draft that fails to flip, because the dual rule needs a sentence for every row.
    """

    def __init__(self, editor: MaskedEditor, classes: int) -> None:
        self.name, self.faults = editor.name, editor.faults
        self._editor, self._classes = editor, classes

    def likeliest_targets(self, examples: Sequence[Example]) -> list[int]:
        return opposite(np.array([one.label for one in examples]), self._classes).tolist()

    def draft(self, examples: Sequence[Example], targets: Sequence[int]) -> list[Flip]:
        texts, sources = zip(*examples, strict=True)
        drafts = self._editor.edit(texts, sources, targets)
        return [Flip(text, target, np.nan) for text, target in zip(drafts, targets, strict=True)]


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
    sampled = sample_rows(train, settings.train_rows)
    model = plain_model(sampled, settings.encoder, device, "auto")
    effort = Effort(settings.rounds, settings.samples)
    editor = make_editor(model, masked_model=settings.masked_model, effort=effort)
    drafter = _OppositeDrafter(editor, classes)
    others, sentences = rows.filter(pl.col("split") != "train"), words_of(train["text"], limit)
    vocabulary = Vocabulary(word for words in sentences for word in words)
    table, edited = pl.concat([sampled, others]), dict[tuple[str, int], str]()
    texts = list(map(" ".join, words_of(table["text"], limit)))
    for seed in range(study.seeds):
        lstm = LstmPredictor(vocabulary, classes, study.predictor, seed, choose_device(device))
        lstm.fit((sentences, labels_of(train)), (words_of(dev["text"], limit), labels_of(dev)))
        guesses = lstm.predict_proba(words_of(others["text"], limit)).argmax(axis=1)
        cases = list(zip(texts, np.append(labels_of(sampled), guesses).tolist(), strict=True))
        # A neutral sentence is its own opposite.
        new = [c for c in dict.fromkeys(cases) if c not in edited and 2 * c[1] != classes - 1]
        flips = flip_texts(drafter, [text for text, _ in new], [label for _, label in new])
        edited.update(zip(new, (str(flip.revised) for flip in flips), strict=True))
        written = [edited.get(case, case[0]).split() for case in cases]
        yield written_table(table, written, "editor", seed)
