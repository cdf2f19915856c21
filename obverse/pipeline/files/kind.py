"""What the pipeline needs to know of a `files` study."""

from functools import partial
from pathlib import Path

from obverse.io.paths import split_sheet
from obverse.pipeline.files.settings import FileStudy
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
