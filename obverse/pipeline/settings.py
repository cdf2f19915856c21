"""The types and checks of `params.yaml`. The values live in that file."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from pydantic import (
    Field,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from obverse.errors import ObverseError
from obverse.hardware import Device, Precision
from obverse.pipeline.files.settings import FileStudy
from obverse.pipeline.sections import Name, Section
from obverse.research.settings.comparisons import ComparisonStudy
from obverse.research.settings.corpora import CorpusSettings
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.settings.editing import EditingStudy
from obverse.research.settings.offsets import OffsetStudy, SolverSettings


class Studies(Section):
    """The studies of each kind, by name.

    Attributes:
        offsets: Comparisons of offset methods.
        diffusion: Comparisons of DCA with its baselines.
        editing: Comparisons of ways to rewrite a text for another label.
        files: Models trained on a user's files.
        comparisons: Comparisons of the ways that `obverse train` offers.
    """

    offsets: dict[Name, OffsetStudy]
    diffusion: dict[Name, DiffusionStudy]
    editing: dict[Name, EditingStudy] = Field(default={})
    files: dict[Name, FileStudy]
    comparisons: dict[Name, ComparisonStudy] = Field(default={})

    @property
    def names(self) -> list[str]:
        """The name of every study, kind by kind."""
        return [*self.offsets, *self.comparisons, *self.diffusion, *self.editing, *self.files]

    def __getitem__(self, name: str) -> Section:
        found = self.offsets.get(name) or self.diffusion.get(name) or self.editing.get(name)
        return found or self.comparisons.get(name) or self.files[name]

    def corpus_of(self, name: str) -> str | None:
        """The corpus that the study called `name` reads. Comparisons and `files` have none."""
        if name in self.offsets:
            return self.offsets[name].data.corpus
        study = self.diffusion.get(name) or self.editing.get(name)
        return study.corpus if study else None


class Settings(Section):
    """The whole of `params.yaml`.

    Attributes:
        preset: The name that the results are recorded under.
        device: Where the models run.
        precision: The encoders' number format.
        corpora: The data sets, by the names that studies use for them.
        solver: How offsets studies choose C.
        studies: What to run.
    """

    preset: Name
    device: Device
    precision: Precision
    corpora: dict[Name, CorpusSettings]
    solver: SolverSettings
    studies: Studies

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name in self.studies.names:
            if self.studies.names.count(name) > 1:
                raise ValueError(f"two studies are called {name!r}")
            if (corpus := self.studies.corpus_of(name)) not in (None, *self.corpora):
                raise ValueError(f"the study {name!r} reads {corpus!r}, which is not in corpora")
        for name, study in self.studies.offsets.items():
            if min(study.k) < self.solver.folds:
                raise ValueError(f"the study {name!r} has a k below solver.folds")
        for name, editing in self.studies.editing.items():
            other = self.studies.diffusion.get(editing.diffusion)
            if not other or ("dca" in editing.methods and "dca" not in other.methods):
                raise ValueError(f"the study {name!r} needs `diffusion` to name a study with dca")
        return self


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping in the YAML file at `path`, parsed as DVC parses it."""
    try:
        tree = YAML(typ="safe").load(path)
    except (OSError, YAMLError) as error:
        raise ObverseError(f"Cannot read {path}: {error}") from error
    if not isinstance(tree, dict):
        raise ObverseError(f"{path} must hold keys and their values.")
    return tree


def validate(tree: dict[str, Any], origin: str) -> Settings:
    """Turn parsed YAML into settings, or raise an error that names every wrong key and value.

    Args:
        tree: The keys and values.
        origin: The files that they came from, for the message.
    """
    try:
        return Settings.model_validate(tree)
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
        lines.append(f"{'.'.join(map(str, fault['loc'])) or 'settings'}: {message}")
    raise wrong_settings(origin, lines)


def wrong_settings(origin: str, faults: list[str]) -> ObverseError:
    """An error that lists the `faults`, each `KEY: what is wrong`, of the file named `origin`."""
    return ObverseError("\n  ".join([f"Wrong settings in {origin}:", *faults]))


def load_settings(path: Path = Path("params.yaml")) -> Settings:
    """Read and check the `params.yaml` at `path`."""
    return validate(read_yaml(path), str(path))
