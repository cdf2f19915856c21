"""The one interface through which the pipeline knows a kind of study."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pydantic import BaseModel

Cures = dict[str, Any]
"""The cures whose behaviour tests are in force, as choices of `TrainSpec`."""

Gate = Callable[[Path, Path | None, Cures], tuple[list[str], Cures]]
"""Takes the candidate's folder, the champion's if there is one, and the tests in force.

Gives the reasons to refuse the candidate, and the tests in force if it is promoted."""


class Reading(NamedTuple):
    """One look at how a champion does in production.

    Attributes:
        metrics: The figures to log.
        summary: The same in a sentence, for the user.
        moves: What has moved since the baseline, each as a clause.
        baseline: What to compare the next reading with. It is stored as JSON.
    """

    metrics: dict[str, float]
    summary: str
    moves: list[str]
    baseline: dict[str, Any]


class Watch(NamedTuple):
    """How to watch a study's champion.

    Attributes:
        files: The files that a reading depends on.
        read: Takes the champion's folder and the last reading's baseline, if there was one.
    """

    files: list[Path]
    read: Callable[[Path, dict[str, Any] | None], Reading]


class DataHashes(NamedTuple):
    """The SHA-256 hashes that identify a study's data.

    Attributes:
        parameters: Those that are logged with every run, by the parameter's name.
        data_sets: The name and the hash of each data set, for the study's page in MLflow.
    """

    parameters: dict[str, str]
    data_sets: list[tuple[str, str]]


class StudyKind(BaseModel):
    """A kind of study. A subclass has a study's settings as its fields, and overrides what applies.

    Its stages in `dvc.yaml` write `data/scores/NAME/runs.parquet`, as `runs.run_table` makes it.

    Attributes:
        shared_sections: The other sections of `params.yaml` that change its figures.
        takes_encoder_option: Whether `obverse run --encoder` replaces its `encoders`.
        parameter_order: If given, any other setting is logged after these, and only if it is not
            the default. A run is known by a hash of its parameters in order, so a new field then
            logs no stored run again.
    """

    shared_sections: ClassVar[tuple[str, ...]] = ()
    takes_encoder_option: ClassVar[bool] = False
    parameter_order: ClassVar[Sequence[str]] = ()

    @property
    def input_files(self) -> list[str]:
        """The user's files that the study reads, with its data first."""
        return []

    @property
    def model_folders(self) -> list[str]:
        """The user's models that it reads. One that is no folder is a name on Hugging Face."""
        return []

    @property
    def outside_methods(self) -> list[str]:
        """The `module:Class` of each method that is the user's own."""
        return []

    def faults(self, project: Path) -> Iterator[str]:
        """Describe each setting that names something which Obverse and the `project` lack."""
        return iter(())

    def parts(self, stage: str) -> int:
        """Into how many parts the study's `stage` can be split, to run side by side."""
        return 1

    def partial_hashes(self, project: Path) -> dict[str, str]:
        """For each input file of a `project` of which only a part matters, that part's hash."""
        return {}

    def data_hashes(self, name: str, data: Path) -> DataHashes:
        """Identify the data of the study `name`, from the stages' outputs in the folder `data`."""
        if not self.input_files:
            return DataHashes({}, [])
        lines = (data / "fingerprints" / "files" / name).read_text(encoding="utf-8").splitlines()
        hashes, files = zip(*(line.split(maxsplit=1) for line in lines), strict=True)
        rest = hashlib.sha256("".join(hashes[1:]).encode()).hexdigest()
        parameters = {"data_sha256": hashes[0], "pairs_and_tests_sha256": rest}
        return DataHashes(parameters, list(dict.fromkeys(zip(files, hashes, strict=True))))

    def gate(self, project: Path) -> Gate | None:
        """How to judge the model in `data/candidates/NAME`, or None if the study makes none."""
        return None

    def watch(self, project: Path) -> Watch | None:
        """How to watch the champion on the files in `project`, or None if it is not watched."""
        return None
