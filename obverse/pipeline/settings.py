"""The types and checks of `params.yaml`. The values live in that file."""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import TypeAdapter, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError

from obverse.errors import ObverseError
from obverse.hardware import Device, Precision
from obverse.pipeline.kinds import StudyKind
from obverse.pipeline.sections import Name, Section

T = TypeVar("T")


class Studies(Section):
    """The section `studies`. A subclass has a field `dict[Name, KIND]` for each `StudyKind`."""

    @property
    def by_name(self) -> dict[str, StudyKind]:
        """Every study, kind by kind."""
        return {name: study for _, studies in self for name, study in studies.items()}

    @property
    def by_key(self) -> dict[str, StudyKind]:
        """Every study, by its key in `params.yaml`: `studies.KIND.NAME`."""
        return {f"studies.{kind}.{name}": own[name] for kind, own in self for name in own}

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        names = [name for _, studies in self for name in studies]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two studies are called {repeated[0]!r}")
        return self


class RunSettings(Section):
    """The settings that apply to every study.

    Attributes:
        preset: The name that the results are recorded under.
        device: Where the models run.
        precision: The encoders' number format.
    """

    preset: Name
    device: Device
    precision: Precision


class ProjectSettings(RunSettings):
    """The whole of `params.yaml`. The pipeline is handed a subclass, which names the kinds."""

    studies: Studies

    @classmethod
    def load(cls, path: Path = Path("params.yaml")) -> Self:
        """Read the `params.yaml` at `path`, and check its keys and types."""
        return validate(cls, read_yaml(path), str(path))

    def input_files(self) -> dict[str, list[str]]:
        """The user's files, by the name of their fingerprint."""
        return {f"files/{name}": study.input_files for name, study in self.studies.by_name.items()}

    def faults(self, project: Path) -> Iterator[str]:
        """Describe each setting that names something which Obverse and the `project` lack."""
        for key, study in self.studies.by_key.items():
            yield from (f"{key}: {fault}" for fault in study.faults(project))

    def refuse_faults(self, project: Path, origin: str = "params.yaml") -> None:
        """Raise an error that lists the `faults` of a `project`, as being in the file `origin`."""
        if faults := list(self.faults(project)):
            raise _wrong_settings(origin, faults)


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in the YAML file at `path`, parsed as DVC parses it."""
    try:
        tree = YAML(typ="safe").load(path)
    except (OSError, YAMLError) as error:
        raise ObverseError(f"Cannot read {path}: {error}") from error
    if not isinstance(tree, dict):
        raise ObverseError(f"{path} must hold keys and their values.")
    return tree


def validate(kind: type[T], tree: object, origin: str, *place: str) -> T:
    """Turn parsed YAML into settings, or raise an error that names every wrong key and value.

    Args:
        kind: The class of the settings.
        tree: The keys and values.
        origin: The files that they came from, for the message.
        *place: The keys that lead to them there, if they are only a section.
    """
    try:
        return TypeAdapter(kind).validate_python(tree)
    except ValidationError as error:
        faults = error.errors()
    missing = [str(fault["loc"][-1]) for fault in faults if fault["type"] == "missing"]
    lines = []
    for fault in faults:
        message = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            close = get_close_matches(str(fault["loc"][-1]), missing, n=1)
            message = "no such setting" + (f"; did you mean {close[0]!r}?" if close else "")
        elif not isinstance(fault["input"], dict):
            message += f" (got {fault['input']!r})"
        key = ".".join(map(str, (*place, *fault["loc"])))
        lines.append(f"{key or 'settings'}: {message}")
    raise _wrong_settings(origin, lines)


def _wrong_settings(origin: str, faults: list[str]) -> ObverseError:
    return ObverseError("\n  ".join([f"Wrong settings in {origin}:", *faults]))
