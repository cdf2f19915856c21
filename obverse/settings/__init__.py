"""The shape of `params.yaml`. The values live in that file."""

from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)
from ruamel.yaml import YAML, YAMLError

from obverse.errors import ObverseError
from obverse.hardware import Device, Precision
from obverse.model.options import ClassWeight, Method
from obverse.settings.diffusion import DiffusionStudy as DiffusionStudy
from obverse.settings.diffusion import GeneratorSettings as GeneratorSettings
from obverse.settings.diffusion import PredictorSettings as PredictorSettings
from obverse.settings.editing import EditingStudy
from obverse.settings.sections import Grid, Name, PairCount, Section, Share, distinct


class CorpusSettings(Section):
    source: str
    keep_markup: bool
    path: str | None = None

    @property
    def file(self) -> str | None:
        """The path, if the source is a Parquet file and no public corpus."""
        return self.source if self.source.endswith(".parquet") else None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path and self.source != "yelp5":
            raise ValueError("only the source yelp5 takes a path")
        return self


class SolverSettings(Section):
    folds: Annotated[int, Field(ge=2)]
    free: Grid
    strong: Grid


class DataSettings(Section):
    corpus: str
    design: Literal["benchmark", "shortcut"]
    score_on: Literal["test", "dev"]
    ood: bool
    extras: list[Literal["reviews", "wang_culotta", "auto_pairs"]]
    pair_pool: PositiveInt | None


class OffsetStudy(Section):
    data: DataSettings
    encoders: Annotated[list[str], Field(min_length=1), AfterValidator(distinct)]
    max_tokens: Annotated[int, Field(ge=8)] | None
    methods: Annotated[list[str], Field(min_length=1)]
    k: Annotated[list[PairCount], Field(min_length=1), AfterValidator(distinct)]
    seeds: PositiveInt
    both_grids: bool
    geometry: bool

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.methods)) < len(self.methods):
            raise ValueError("methods names one method twice")
        options = (
            self.geometry,
            self.data.ood,
            set(self.data.extras) - {"auto_pairs"},
            self.data.pair_pool,
        )
        if self.data.design == "shortcut" and any(options):
            raise ValueError(
                "the shortcut design takes no geometry, ood, extra reviews or pair_pool"
            )
        return self


class FileStudy(Section):
    data: str
    pairs: str | None
    tests: list[str]
    text: str | None
    label: str | None
    encoder: str
    method: Method
    class_weight: ClassWeight
    abstain_below: Share
    seed: NonNegativeInt
    auto_pairs: bool = False
    tune_editor: bool = False
    group: str | None = None


class Studies(Section):
    offsets: dict[Name, OffsetStudy]
    diffusion: dict[Name, DiffusionStudy]
    editing: dict[Name, EditingStudy] = Field(default={})
    files: dict[Name, FileStudy]

    @property
    def names(self) -> list[str]:
        """Every study, in the order of the file."""
        return [*self.offsets, *self.diffusion, *self.editing, *self.files]

    def __getitem__(self, name: str) -> OffsetStudy | DiffusionStudy | EditingStudy | FileStudy:
        found = self.offsets.get(name) or self.diffusion.get(name) or self.editing.get(name)
        return found or self.files[name]

    def corpus_of(self, name: str) -> str | None:
        """The corpus that a study reads. A study of files has none."""
        if name in self.offsets:
            return self.offsets[name].data.corpus
        study = self.diffusion.get(name) or self.editing.get(name)
        return study.corpus if study else None


class Settings(Section):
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
    """A mapping, parsed as DVC parses it."""
    try:
        tree = YAML(typ="safe").load(path)
    except (OSError, YAMLError) as error:
        raise ObverseError(f"Cannot read {path}: {error}") from error
    if not isinstance(tree, dict):
        raise ObverseError(f"{path} must hold keys and their values.")
    return tree


def validate(tree: dict[str, Any], origin: str) -> Settings:
    """The settings, or an error that names every wrong key and value."""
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
    """The error that lists each fault, as `KEY: what is wrong`, of the file named `origin`."""
    return ObverseError("\n  ".join([f"Wrong settings in {origin}:", *faults]))


def load_settings(path: Path = Path("params.yaml")) -> Settings:
    """Read and check a `params.yaml`."""
    return validate(read_yaml(path), str(path))
