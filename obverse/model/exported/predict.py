"""A text classifier that Obverse exported. It needs only the packages in requirements.txt."""

import json
import runpy
import sys
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

_FOLDER = Path(__file__).parent
_SETTINGS = json.loads((_FOLDER / "settings.json").read_bytes())
_TOKENIZER = Tokenizer.from_file(str(_FOLDER / "tokenizer.json"))
_NETWORK = onnxruntime.InferenceSession(_FOLDER / "model.onnx")
_CLEANING = _SETTINGS["cleaning"] and runpy.run_path(str(_FOLDER / "cleaning.py"))["Cleaning"](
    **_SETTINGS["cleaning"]
)
_BATCH_SIZE = 16

LABELS: list[Any] = _SETTINGS["labels"]


def predict_proba(texts: Sequence[str]) -> NDArray[np.float64]:
    """A row for each of the `texts` and a column for each of `LABELS`. NaN for an empty text."""
    if isinstance(texts, str):
        raise TypeError("Give a list of texts, even for one.")
    texts = list(map(_cleaned, texts))
    probabilities = np.full((len(texts), len(LABELS)), np.nan)
    filled = [row for row, text in enumerate(texts) if text]
    filled.sort(key=lambda row: len(texts[row]))  # texts of one length need little padding
    for start in range(0, len(filled), _BATCH_SIZE):
        rows = filled[start : start + _BATCH_SIZE]
        batch = _TOKENIZER.encode_batch([texts[row] for row in rows])
        inputs = {
            "input_ids": [text.ids for text in batch],
            "attention_mask": [text.attention_mask for text in batch],
        }
        [probabilities[rows]] = _NETWORK.run(["probabilities"], inputs)
    return probabilities


def predict(texts: Sequence[str]) -> list[Any]:
    """The label of each of the `texts`, or None if it is empty or the classifier abstains.

    The label is the one whose probability is furthest above its prior, so that a rare class is
    found as readily as a common one.
    """
    probabilities = predict_proba(texts)
    chosen = (probabilities / _SETTINGS["priors"]).argmax(axis=1)
    return [
        LABELS[label] if row[label] >= _SETTINGS["abstain_below"] else None
        for row, label in zip(probabilities, chosen, strict=True)
    ]


def _cleaned(text: str | None) -> str:
    """The `text` as any system would have saved it, and without what the model ignores."""
    text = text.encode(errors="replace").decode() if isinstance(text, str) else ""
    for old, new in ("\r\n", "\n"), ("\r", "\n"), ("\xa0", " "), ("\0", ""), ("\ufeff", ""):
        text = text.replace(old, new)
    text = unicodedata.normalize("NFC", text.strip())
    return _CLEANING(text) if _CLEANING else text


if __name__ == "__main__":
    print(json.dumps(predict(sys.argv[1:]), ensure_ascii=False))
