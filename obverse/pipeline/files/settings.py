"""The settings of a `files` study."""

from pydantic import ConfigDict, Field

from obverse.proof.options import TOLERANCE
from obverse.spec import TrainSpec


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
