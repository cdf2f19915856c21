"""The settings of a `files` study."""

from pydantic import ConfigDict, Field

from obverse.hardware import Device, Precision
from obverse.spec import TrainSpec


class FileStudy(TrainSpec):
    """A model trained on a user's files. It takes every choice of `obverse train`.

    Attributes:
        data: The file of labelled texts.
        group: A column of the test files. A new model's worst group must hold up for it to become
            the champion. With None, the classes are the groups.
        device: With `auto`, that of the whole run.
        precision: Likewise.
    """

    model_config = ConfigDict(strict=True)

    data: str
    group: str | None = None
    device: Device = Field("auto", exclude_if=lambda device: device == "auto")
    precision: Precision = Field("auto", exclude_if=lambda precision: precision == "auto")

    @property
    def input_files(self) -> list[str]:
        """Every file that the study reads, with its data first."""
        return [self.data, *self.paths("FILE")]
