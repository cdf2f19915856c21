"""The model that the studies give to the editor's critic."""

import polars as pl

from obverse.hardware import Device, Precision
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.model.session import Session
from obverse.model.trained import Model
from obverse.spec import TrainSpec


def plain_model(rows: pl.DataFrame, encoder: str, device: Device, precision: Precision) -> Model:
    """The model that `obverse train --truncate` would fit with no pairs.

    Args:
        rows: The training rows, with the columns `text` and `label`.
        encoder: The sentence encoder's name or folder.
        device: Where it runs.
        precision: Its number format.
    """
    texts, labels = rows["text"].to_list(), rows["label"].to_list()
    examples = Examples("the training split", texts, labels, list(range(len(rows))))
    spec = TrainSpec(encoder=encoder, device=device, precision=precision, truncate=True)
    return Session(Inputs(examples), spec).model()
