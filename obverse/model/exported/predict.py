"""A text classifier that Obverse exported. It needs only the packages in requirements.txt."""

import json
import runpy
import sys
import unicodedata
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FOLDER = Path(__file__).parent
_SETTINGS = json.loads((_FOLDER / "settings.json").read_bytes())
with np.load(_FOLDER / "head.npz") as _file:
    _HEAD = dict(_file)
_BATCH_SIZE = 16

LABELS: list[Any] = _SETTINGS["labels"]


def _module(name: str) -> dict[str, Any]:
    """What a file in this folder defines, wherever the script is imported from."""
    return runpy.run_path(str(_FOLDER / f"{name}.py"))


if _SETTINGS["cleaning"]:
    _CLEANING = _module("cleaning")["Cleaning"](**_SETTINGS["cleaning"])
if _SETTINGS["words"]:
    _terms = json.loads((_FOLDER / "vocabulary.json").read_bytes())
    _VOCABULARY = _module("words")["Vocabulary"](**_terms, idf=_HEAD["idf"])
if _SETTINGS["max_tokens"]:
    import onnxruntime
    from tokenizers import Tokenizer

    _TOKENIZER = Tokenizer.from_file(str(_FOLDER / "tokenizer.json"))
    _NETWORK = onnxruntime.InferenceSession(_FOLDER / "model.onnx")
if _SETTINGS["windows"]:
    _windows = _module("windows")
    _WINDOWS = _windows["Windows"](**_SETTINGS["windows"])
    _REACH = partial(_windows["characters_in"], _SETTINGS["max_tokens"], tokenizer=_TOKENIZER)


def predict_proba(texts: Sequence[str]) -> NDArray[np.float64]:
    """A row for each of the `texts` and a column for each of `LABELS`. NaN for an empty text."""
    if isinstance(texts, str):
        raise TypeError("Give a list of texts, even for one.")
    texts = list(map(_cleaned, texts))
    probabilities = np.full((len(texts), len(LABELS)), np.nan)
    if filled := [row for row, text in enumerate(texts) if text]:
        logits = _logits([texts[row] for row in filled])
        if _SETTINGS["multi_label"]:
            totals = np.logaddexp(logits, 0)
        else:
            totals = np.logaddexp.reduce(logits, axis=1, keepdims=True)
        probabilities[filled] = np.exp(logits - totals)
    return probabilities


def predict(texts: Sequence[str]) -> list[Any]:
    """The label of each of the `texts`, or None if it is empty or the classifier abstains.

    The label is the one whose probability is furthest above its prior, so that a rare class is
    found as readily as a common one. A classifier of many labels a row gives a list, of all those
    that are above their priors.
    """
    return list(map(_decision, predict_proba(texts)))


def _decision(probabilities: NDArray[np.float64]) -> Any:
    if _SETTINGS["multi_label"]:
        given = probabilities > _SETTINGS["priors"]
        decision: Any = sorted(LABELS[at] for at in np.flatnonzero(given))
        confidence = np.where(given, probabilities, 1 - probabilities).min()
    else:
        best = (probabilities / _SETTINGS["priors"]).argmax()
        decision, confidence = LABELS[best], probabilities[best]
    return decision if confidence >= _SETTINGS["abstain_below"] else None


def _cleaned(text: str | None) -> str:
    """The `text` as any system would have saved it, and without what the model ignores."""
    text = text.encode(errors="replace").decode() if isinstance(text, str) else ""
    for old, new in ("\r\n", "\n"), ("\r", "\n"), ("\xa0", " "), ("\0", ""), ("\ufeff", ""):
        text = text.replace(old, new)
    text = unicodedata.normalize("NFC", text.strip())
    return _CLEANING(text) if _SETTINGS["cleaning"] else text


def _logits(texts: list[str]) -> NDArray[np.float64]:
    """The head's first weights are for the encoder's vector, and its last for the word counts."""
    weights, logits = _HEAD["weights"].T, _HEAD["intercepts"].astype(np.float64)
    if _SETTINGS["max_tokens"]:
        vectors = _pooled(texts) if _SETTINGS["windows"] else _encoded(texts)
        logits = logits + vectors @ weights[: vectors.shape[1]]
    if words := _SETTINGS["words"]:
        counts = _VOCABULARY.encode([text[: words["most_characters"]] for text in texts])
        logits = logits + counts @ weights[-counts.shape[1] :]
    return np.asarray(logits)


def _pooled(texts: Sequence[str]) -> NDArray[np.float32]:
    """The vector of each text. A long one is read in windows."""
    splits = [_WINDOWS.split(text, _REACH) for text in texts]
    vectors = _encoded([split.start for split in splits])
    for row, split in enumerate(splits):
        if split.passages:
            vectors[row] = split.pool(vectors[row], _encoded(split.passages))
    return vectors


def _encoded(texts: Sequence[str]) -> NDArray[np.float32]:
    """The vector of each text, as far as the encoder's token limit."""
    order = np.argsort(list(map(len, texts)))  # texts of one length need little padding
    found = []
    for start in range(0, len(texts), _BATCH_SIZE):
        batch = _TOKENIZER.encode_batch([texts[row] for row in order[start : start + _BATCH_SIZE]])
        inputs = {
            "input_ids": [text.ids for text in batch],
            "attention_mask": [text.attention_mask for text in batch],
        }
        found += _NETWORK.run(["vectors"], inputs)
    return np.concatenate(found)[np.argsort(order)]


if __name__ == "__main__":
    print(json.dumps(predict(sys.argv[1:]), ensure_ascii=False))
