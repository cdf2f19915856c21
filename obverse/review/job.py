"""What `obverse review` was asked to do."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.evaluation.function_scorer import FunctionScorer
from obverse.evaluation.scorer import Scorer
from obverse.records import Record
from obverse.spec import TrainSpec


class Base(NamedTuple):
    """The user's own model.

    Attributes:
        name: What `--base` called it.
        scorer: The model. Several threads call it.
        rename: Each `OLD=NEW` that gave one of its labels another name.
    """

    name: str
    scorer: Scorer
    rename: Sequence[str] = ()


@dataclass(frozen=True)
class ReviewJob:
    """The files and the choices of one review.

    Attributes:
        file: The training file, as the user named it.
        spec: The other files, how to train, and who writes the drafts. The cures and the labels'
            descriptions come from the folder.
        folder: Where the decisions are kept.
        out: The model folder that Save writes.
        group: A column whose values are scored apart.
        base: The model to start from. Without one, that is a model of the rows alone.
    """

    file: str
    spec: TrainSpec
    folder: Path
    out: Path
    group: str | None = None
    base: Base | None = None


class SharedScorer(FunctionScorer):
    """A user's `scorer`, which may be slow or unsafe for threads. It is asked about a text once."""

    def __init__(self, scorer: FunctionScorer) -> None:
        vars(self).update(vars(scorer))
        self._known: dict[Record, NDArray[np.float64]] = {}
        self._lock = threading.Lock()

    def predict_proba(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            with self._lock:
                self._known.update(zip(new, super().predict_proba(new), strict=True))
        return np.array([self._known[text] for text in texts]).reshape(-1, len(self.labels))
