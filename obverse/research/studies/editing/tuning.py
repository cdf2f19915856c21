"""The `tune_editor` stage: a model of one corpus, and the editor's adapter for it."""

from pathlib import Path

import polars as pl

from obverse.editing.masked.loading import make_editor, tuned_adapter
from obverse.hardware import Device, Precision
from obverse.model.card import model_card
from obverse.model.folder import ADAPTER, CARD, save_model
from obverse.research.settings.editing import EditorSettings
from obverse.research.studies.plain_model import plain_model


def tune_editor(
    settings: EditorSettings, corpus: Path, out: Path, device: Device, precision: Precision
) -> None:
    """Write a model folder from the training split. `obverse flip` can use it as it is.

    Args:
        settings: The editor's models, and how much to tune it.
        corpus: The output of the `fetch` stage.
        out: The model folder to write.
        device: Where the models run.
        precision: The encoder's number format.
    """
    rows = pl.read_parquet(corpus).filter(split="train")
    model = plain_model(rows, settings.encoder, device, precision)
    files: dict[str, str | bytes] = {CARD: model_card(model)}
    if settings.tuning_sentences:
        editor = make_editor(model, masked_model=settings.masked_model)
        texts, labels = rows["text"].to_list(), rows["label"].to_list()
        files[ADAPTER] = tuned_adapter(editor, texts, labels, 0, settings.tuning_sentences)
    save_model(model, out, files)
