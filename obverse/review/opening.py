"""Checking a review's flags and files before its page opens."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import get_args

from obverse.cures.registry import cures_of
from obverse.errors import ObverseError
from obverse.io.inputs import Inputs
from obverse.io.labels import label_indices
from obverse.io.options import TableOptions
from obverse.io.pairs import read_pairs
from obverse.io.paths import STANDARD_INPUT, is_part_of
from obverse.io.phrases import with_listed_phrases
from obverse.model.folder import check_destination
from obverse.review.decisions import FILES, Choice
from obverse.review.job import ReviewJob
from obverse.review.state import Review


def refuse_losses(job: ReviewJob, base: str | None) -> None:
    """Refuse a `job` that would write over one of the user's files, or over the model `base`."""
    tables = [job.file, *job.spec.tests, *job.spec.production]
    if any(one == "-" or Path(one).is_fifo() for one in tables):
        raise ObverseError(
            f"review needs files that it can read again, not {STANDARD_INPUT} or a pipe."
        )
    if file := next((one for one in (job.folder, *job.folder.parents) if one.is_file()), None):
        raise ObverseError(f"--dir must be a folder, and {file} is a file.")
    for name in FILES:
        if own := next((one for one in tables if is_part_of(job.folder / name, one)), None):
            raise ObverseError(
                f"The review keeps your decisions in {job.folder / name}, and would change {own}. "
                "Choose another --dir. To go on with that review, leave that file out of the flags."
            )
    check_destination(job.out, [job.file, *job.spec.paths(), base])


def open_review(job: ReviewJob) -> tuple[Review, Callable[[], None]]:
    """The review of a `job`, and what copies the flags' cures into its folder. Only that writes."""
    flags = with_listed_phrases(job.spec)
    decided = *get_args(Choice), "ignore_file", "pairs", "describe", "strength"
    review = Review(replace(job, spec=flags.without(*decided)))
    sources, rows = review.files, review.files.grouped_by(flags.balance_by)
    if flags.balance_by and not rows.groups:
        raise ObverseError(f"{rows.name} has no column {flags.balance_by!r} (--balance-by).")
    if job.group and not any(one.groups for one in (sources.grouped_by(job.group), *sources.tests)):
        raise ObverseError(
            f"Neither the file nor a test file has the column {job.group!r} (--group)."
        )
    labels = list(map(str, rows.counts))
    places = label_indices(list(flags.describe), labels, "--describe")
    flags = flags.but(
        describe=dict(zip((labels[at] for at in places), flags.describe.values(), strict=True))
    )
    for cure in cures_of(flags, Inputs(rows)):
        list(cure.problems())
    saved_as = TableOptions.of_tests(flags)
    pairs = (
        read_pairs(flags.pairs, rows.questions, rows.columns, saved_as).both_kinds
        if flags.pairs
        else []
    )
    return review, lambda: review.decisions.take_in(pairs, flags)
