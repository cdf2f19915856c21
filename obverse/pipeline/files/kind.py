"""What the pipeline needs to know of a `files` study."""

from functools import partial
from pathlib import Path

from obverse.pipeline.files.settings import FileStudy
from obverse.pipeline.kinds import FailedTests, Measure, StudyKind


class FileKind(FileStudy, StudyKind):
    """A study whose model is registered, and may become the champion."""

    parameter_order = (
        "data pairs tests text label class_weight abstain_below auto_pairs tune_editor group "
        "no_header encoding ignore ignore_file swap balance_by strength prior describe "
        "masked_model features reader_model drafter llm llm_url llm_timeout no_examples"
    ).split()

    def champion_checks(self, project: Path) -> tuple[Measure, FailedTests]:
        """Its scores on the study's test files in `project`, and its behaviour tests."""
        from obverse.pipeline.files.champion_scores import failed_tests, held_out_scores

        return partial(held_out_scores, self, project), partial(failed_tests, self, project)
