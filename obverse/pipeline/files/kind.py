"""What the pipeline needs to know of a `files` study."""

from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, SerializeAsAny

from obverse.io.paths import split_sheet
from obverse.pipeline.files.settings import CureStudy, FileStudy, has_base
from obverse.pipeline.kinds import Gate, StudyKind, Watch


class FileKind(FileStudy, StudyKind):
    """A study whose model is registered, and may become the champion."""

    parameter_order = (
        "data pairs tests text label class_weight abstain_below auto_pairs tune_editor group "
        "no_header encoding ignore ignore_file swap balance_by strength prior describe "
        "masked_model features reader_model drafter llm llm_url llm_timeout no_examples"
    ).split()

    def gate(self, project: Path) -> Gate:
        """The gate of `obverse compare`, on the study's files in `project`."""
        from obverse.pipeline.files.gate import judge

        return partial(judge, self, project)

    def partial_hashes(self, project: Path) -> dict[str, str]:
        """Only the labelled rows of the production files in `project` are a reason to retrain."""
        if not self.production:
            return {}
        from obverse.pipeline.files.production import labels_hash

        needed_whole = self.model_copy(update={"production": []}).input_files
        files = [file for file in self.production if file not in needed_whole]
        return dict.fromkeys(files, labels_hash(self, project))

    def watch(self, project: Path) -> Watch | None:
        """Audit the champion on the production files in `project`, if there are any."""
        if not self.production:
            return None
        from obverse.pipeline.files.watch import read

        files = [project / split_sheet(file)[0] for file in (self.data, *self.production)]
        return Watch(files, partial(read, self, project))


class CureKind(CureStudy, FileKind):
    """A `files` study that has a `base`."""

    @property
    def model_folders(self) -> list[str]:
        return [self.base]

    def parts(self, stage: str) -> int:
        """Each seed of the `stage` that cures is a part."""
        return self.seeds if stage == "train" else 1

    def gate(self, project: Path) -> Gate:
        """The cure's own verdict, and then `obverse compare` on the study's files in `project`."""
        from obverse.pipeline.files.cured_gate import judge_cured

        return partial(judge_cured, self, project)


def _by_its_keys(tree: object) -> FileKind:
    return (CureKind if has_base(tree) else FileKind).model_validate(tree)


AnyFileKind = Annotated[SerializeAsAny[FileKind], BeforeValidator(_by_its_keys)]
"""An entry of `studies.files`."""
