"""The kinds of study that Obverse has, and the whole of `params.yaml`, which lists them.

A stage imports its study's plain settings and not this module, whose checks need the code of every
corpus and method. Otherwise a change to any of them would rerun every stage.
"""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from obverse.errors import ObverseError
from obverse.pipeline.files.kind import AnyFileKind
from obverse.pipeline.fingerprints import file_hash
from obverse.pipeline.kinds import DataHashes, StudyKind
from obverse.pipeline.outside_code import module_file
from obverse.pipeline.sections import Name
from obverse.pipeline.settings import ProjectSettings, Studies
from obverse.research.settings.comparisons import ComparisonStudy
from obverse.research.settings.corpora import CorpusSettings
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.settings.editing import EditingStudy
from obverse.research.settings.offsets import OffsetStudy, SolverSettings


def _corpus_hashes(corpus: str, data: Path, **more: str) -> DataHashes:
    digest = file_hash(data / "corpora" / f"{corpus}.parquet")
    return DataHashes({"data_sha256": digest, **more}, [(corpus, digest)])


class OffsetKind(OffsetStudy, StudyKind):
    """Compares offset methods."""

    shared_sections = ("solver",)
    takes_encoder_option = True

    def faults(self, project: Path) -> Iterator[str]:
        from obverse.research.studies.offsets.methods import METHODS

        for method in self.methods:
            if method not in METHODS:
                yield f"methods has {method!r}, which is not one of {list(METHODS)}"
            elif (extra := METHODS[method].extra) and extra not in self.data.extras:
                yield f"the method {method!r} needs {extra!r} in data.extras"

    def parts(self, stage: str) -> int:
        # Each part would write the automatic pairs again, and machines might write different ones.
        by_encoder = stage == "embed" and "auto_pairs" not in self.data.extras
        return len(self.encoders) if by_encoder else 1

    def data_hashes(self, name: str, data: Path) -> DataHashes:
        return _corpus_hashes(self.data.corpus, data)


class ComparisonKind(ComparisonStudy, StudyKind):
    """Compares the ways to train that `obverse train` offers, and the user's own."""

    parameter_order = (
        "data pairs tests group text label no_header encoding ignore swap describe "
        "suite score_on reader_model"
    ).split()

    def faults(self, project: Path) -> Iterator[str]:
        from obverse.research.studies.comparisons.suite import parse_method

        try:
            for method in self.methods:
                parse_method(method, self.suite)
        except ObverseError as error:
            yield str(error)
            return
        for method in self.outside_methods:
            if not module_file(method, project):
                file = method.partition(":")[0].replace(".", "/") + ".py"
                yield (
                    f"methods has {method!r}, and there is no {file} beside params.yaml. "
                    "For the class Mine in mine.py, write mine:Mine"
                )

    def data_hashes(self, name: str, data: Path) -> DataHashes:
        if not self.suite:
            return super().data_hashes(name, data)
        pinned = json.loads((data / "scores" / name / "about.json").read_bytes())["sources_sha256"]
        digest = hashlib.sha256("".join(pinned).encode()).hexdigest()
        return DataHashes({"data_sha256": digest}, [(self.suite, digest)])


class DiffusionKind(DiffusionStudy, StudyKind):
    """Compares DCA with its baselines."""

    @property
    def input_files(self) -> list[str]:
        return [] if self.lexicon == "wordnet" else [self.lexicon]

    def data_hashes(self, name: str, data: Path) -> DataHashes:
        lexicon = file_hash(data / "lexicons" / f"{name}.parquet")
        return _corpus_hashes(self.corpus, data, lexicon_sha256=lexicon)


class EditingKind(EditingStudy, StudyKind):
    """Compares ways to rewrite a text for another label."""

    def data_hashes(self, name: str, data: Path) -> DataHashes:
        return _corpus_hashes(self.corpus, data)


class Kinds(Studies):
    """The studies of each kind, by name, in the order in which they run."""

    offsets: dict[Name, OffsetKind]
    comparisons: dict[Name, ComparisonKind] = Field(default={})
    diffusion: dict[Name, DiffusionKind]
    editing: dict[Name, EditingKind] = Field(default={})
    files: dict[Name, AnyFileKind]


class Settings(ProjectSettings):
    """The whole of `params.yaml`.

    Attributes:
        corpora: The data sets, by the names that studies use for them.
        solver: How offsets studies choose C.
    """

    corpora: dict[Name, CorpusSettings]
    solver: SolverSettings
    studies: Kinds

    def input_files(self) -> dict[str, list[str]]:
        return super().input_files() | {
            f"corpora/{name}": list(filter(None, [corpus.file, corpus.path]))
            for name, corpus in self.corpora.items()
        }

    def faults(self, project: Path) -> Iterator[str]:
        from obverse.research.corpora.public import CORPORA

        for name, corpus in self.corpora.items():
            if corpus.source not in CORPORA and not corpus.file:
                yield (
                    f"corpora.{name}: the source {corpus.source!r} is not a file's path, and not "
                    f"one of {list(CORPORA)}"
                )
        yield from super().faults(project)

    @model_validator(mode="after")
    def _sections_agree(self) -> Self:
        studies = self.studies
        corpora = {name: one.data.corpus for name, one in studies.offsets.items()}
        corpora |= {name: one.corpus for name, one in (studies.diffusion | studies.editing).items()}
        for name, corpus in corpora.items():
            if corpus not in self.corpora:
                raise ValueError(f"the study {name!r} reads {corpus!r}, which is not in corpora")
        for name, study in studies.offsets.items():
            if min(study.k) < self.solver.folds:
                raise ValueError(f"the study {name!r} has a k below solver.folds")
        for name, editing in studies.editing.items():
            other = studies.diffusion.get(editing.diffusion)
            if not other or ("dca" in editing.methods and "dca" not in other.methods):
                raise ValueError(f"the study {name!r} needs `diffusion` to name a study with dca")
        return self
