"""How far to fine-tune a classifier. Light to import, for the command line."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from obverse.errors import ObverseError
from obverse.spec import names_of

Layers = Literal["last", "all"]

MAX_ROWS = 2000

_OTHERS = ("multi_label", "balance", "seed", "device", "no_examples")

CHOICES = tuple(dict.fromkeys([*names_of("cure"), *names_of("table"), *_OTHERS]))
"""The fields of `TrainSpec` that a cure takes."""


@dataclass(frozen=True)
class Tuning:
    """The choices of `obverse cure` that `train` does not have.

    Attributes:
        layers: With `last`, the last layer is refitted on cached features.
        epochs: The passes over the rows. Each draws their shortcuts anew. With None, see `passes`.
        learning_rate: Adam's peak rate, for `all`. With None, it follows from the model's width.
        max_rows: About how many of the file's rows to train on, at most.
    """

    layers: Layers = "all"
    epochs: int | None = None
    learning_rate: float | None = None
    max_rows: int = MAX_ROWS

    @property
    def passes(self) -> int:
        """The number of epochs: by default 3, and 2 for the last layer."""
        return self.epochs or (2 if self.layers == "last" else 3)

    def __post_init__(self) -> None:
        if self.layers not in get_args(Layers):
            raise ObverseError(f"layers is {self.layers!r}, not 'last' or 'all'.")
        for name in ("epochs", "learning_rate", "max_rows"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise ObverseError(f"{name} is {value}, not a number above 0.")
        if self.learning_rate and self.layers == "last":
            raise ObverseError("--layers last is solved exactly, and so has no learning rate.")
