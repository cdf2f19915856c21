"""A cured model's folder, opened as the pipeline judges and serves it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from obverse.encoding.config_files import read_json
from obverse.evaluation.calls import Calls
from obverse.evaluation.function_scorer import FunctionScorer
from obverse.evaluation.huggingface_scorer import huggingface_scorer
from obverse.evaluation.scorer import questions_of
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
        own = huggingface_scorer(str(folder), Calls(fields=len(columns)), device)
        labels = [names.get(label_key(label), label) for label in own.labels]

        def classify(texts: list[Record]) -> list[dict[str, float]]:
            return [dict(zip(labels, row, strict=True)) for row in own.predict_proba(texts)]

        self.scorer = FunctionScorer(classify, folder.name, own.calls, True, own.tokenise)

    @property
    def output_columns(self) -> list[str]:
        """The columns of `predict_rows`, which are those of `obverse predict`."""
        return ["prediction", *(f"p_{label}" for label in self.scorer.labels)]

    def predict_rows(self, texts: Sequence[Record]) -> list[list[Any]]:
        """The prediction and the probabilities of each of `texts`. An empty text has None."""
        questions, cleaned = questions_of(self.scorer), list(map(clean, texts))
        scores = self.scorer.predict_proba(filled := list(filter(None, cleaned)))
        found = zip(filled, questions.predictions(scores), scores.round(6).tolist(), strict=True)
        rows = {text: [str(label), *row] for text, label, row in found}
        return [rows.get(text, [None] * len(self.output_columns)) for text in cleaned]
