"""What the pipeline needs to know of a `files` study."""

from functools import partial
from pathlib import Path

from obverse.pipeline.files.settings import FileStudy
from obverse.pipeline.kinds import Gate, StudyKind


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
