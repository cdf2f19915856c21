"""The settings of a `files` study."""

from typing import Self

from pydantic import ConfigDict, Field, model_validator

from obverse.proof.options import TOLERANCE
from obverse.spec import TrainSpec
from obverse.tuning.options import CHOICES, MAX_ROWS, Layers, Tuning


class FileStudy(TrainSpec):
    """A model trained on a user's files. It takes every choice of `obverse train`.

    A `device` or a `precision` of `auto` means that of the whole run.

    Attributes:
        data: The file of labelled texts.
        group: A column of the test files. A new model must hold up in each of its groups to become
            the champion.
        tolerance: The points of accuracy that it may lose to the champion.
        retire: The names of earlier champions' tests that it need not pass.
    """

    model_config = ConfigDict(strict=True)

    data: str
    group: str | None = None
    tolerance: float = Field(TOLERANCE, ge=0, le=100)
    retire: list[str] = Field([])

    @property
    def input_files(self) -> list[str]:
        """Every file that the study reads, with its data first."""
        return [self.data, *self.paths("FILE")]


class CureStudy(FileStudy):
    """A Hugging Face classifier, cured with a user's files as `obverse cure` does.

    `layers`, `epochs`, `learning_rate`, `max_rows` and `rename` are that command's flags.

    Attributes:
        base: The classifier's name or folder.
        seeds: How many times to cure it, from `seed` upward. The first model is the candidate.
    """

    base: str = Field(min_length=1)
    layers: Layers = "all"
    epochs: int | None = None
    learning_rate: float | None = None
    max_rows: int = MAX_ROWS
    rename: dict[str, str] = Field({})
    seeds: int = Field(1, ge=1)

    @property
    def tuning(self) -> Tuning:
        """How far to fine-tune."""
        return Tuning(self.layers, self.epochs, self.learning_rate, self.max_rows)

    @model_validator(mode="after")
    def _check_cure(self) -> Self:
        if unused := [name for name in self.changed if name not in CHOICES]:
            raise ValueError(f"{unused[0]} does nothing in a study that has a `base`")
        _ = self.tuning  # which checks its numbers
        return self


def has_base(tree: object) -> bool:
    """Whether the `tree` of a `files` study in `params.yaml` names a model to cure."""
    return isinstance(tree, dict) and "base" in tree
