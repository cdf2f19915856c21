"""The settings of a `files` study."""

from pydantic import ConfigDict

from obverse.spec import TrainSpec


class FileStudy(TrainSpec):
    """A model trained on a user's files. It takes every choice of `obverse train`.

    A `device` or a `precision` of `auto` means that of the whole run.

    Attributes:
        data: The file of labelled texts.
        group: A column of the test files. A new model's worst group must hold up for it to become
            the champion. With None, the classes are the groups.
    """

    model_config = ConfigDict(strict=True)

    data: str
    group: str | None = None

    @property
    def input_files(self) -> list[str]:
        """Every file that the study reads, with its data first."""
        return [self.data, *self.paths("FILE")]
