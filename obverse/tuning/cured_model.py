"""A cured model's folder, opened as the pipeline judges and serves it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from obverse.encoding.config_files import read_json
from obverse.evaluation.calls import Calls
from obverse.evaluation.function_scorer import FunctionScorer
from obverse.evaluation.huggingface_model import load_classifier
from obverse.evaluation.huggingface_scorer import huggingface_function
from obverse.hardware import Device
from obverse.io.examples import clean
from obverse.io.labels import label_key
from obverse.records import Record, record_of

RECORD = "cure.json"
"""The file that says what was done to a model, with the checksum of each of its other files."""


def is_cured(folder: Path) -> bool:
    """Whether `obverse cure` wrote this `folder`."""
    return (folder / RECORD).is_file()


class CuredModel:
    """A cured model, with its labels as the file that it was cured with calls them.

    Args:
        folder: Its folder.
        device: Where it runs.

    Attributes:
        record: The content of its `RECORD`.
        text_column: The name of that file's column of texts, or of the two.
        scorer: The classifier.
    """

    def __init__(self, folder: Path, device: Device = "auto") -> None:
        self.record = read_json(folder, RECORD)
        self.text_column = record_of(columns := self.record["text_columns"])
        names = {label_key(old): new for old, new in self.record["rename"].items()}
        function, tokenise = huggingface_function(load_classifier(str(folder)), device)

        def classify(texts: list[Record]) -> list[dict[str, float]]:
            rows = function(texts)
            return [{names.get(label_key(y), y): p for y, p in row.items()} for row in rows]

        calls = Calls(timeout=None, fields=len(columns))
        self.scorer = FunctionScorer(classify, folder.name, calls, True, tokenise)

    @property
    def output_columns(self) -> list[str]:
        """The columns of `predict_rows`, which are those of `obverse predict`."""
        return ["prediction", *(f"p_{label}" for label in self.scorer.labels)]

    def predict_rows(self, texts: Sequence[Record]) -> list[list[Any]]:
        """The prediction and the probabilities of each of `texts`. An empty text has None."""
        labels, cleaned = self.scorer.labels, list(map(clean, texts))
        filled = list(filter(None, cleaned))
        found = zip(filled, self.scorer.predict_proba(filled), strict=True)
        rows = {text: [labels[row.argmax()], *row.round(6).tolist()] for text, row in found}
        return [rows.get(text, [None] * (1 + len(labels))) for text in cleaned]
