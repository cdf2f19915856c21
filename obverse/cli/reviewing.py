"""The command `review`."""

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from obverse.cli.any_model import BatchSize, GivenModel, Rename, Timeout
from obverse.cli.choices import takes
from obverse.cli.options import File
from obverse.errors import ObverseError
from obverse.evaluation.calls import BATCH_SIZE, TIMEOUT
from obverse.spec import TrainSpec, names_of

if TYPE_CHECKING:
    from obverse.review.job import ReviewJob

_NOT_TAKEN = ["auto_pairs", "tune_editor"]


@takes(*names_of(but=_NOT_TAKEN))
def review(
    spec: TrainSpec,
    file: File,
    folder: Annotated[
        Path | None,
        Option(
            "--dir",
            metavar="DIR",
            help="Keeps your decisions. By default, FILE's name and -review.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The model folder to save. By default, DIR/model.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="By default, a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Also score each value of this column.")
    ] = None,
    base: Annotated[
        str | None,
        Option(metavar="MODEL", help="Your own model, to start from: any MODEL of `audit`."),
    ] = None,
    rename: Rename = None,
    batch_size: BatchSize = BATCH_SIZE,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Find, cure and prove on one local page, where the model retrains as you work."""
    import webbrowser

    from filelock import FileLock
    from filelock import Timeout as Locked

    from obverse.review.job import ReviewJob
    from obverse.review.opening import open_review, refuse_losses
    from obverse.review.server import serve

    if rename and not base:
        raise ObverseError("--rename renames the labels of --base, so it needs that flag.")
    folder = folder or Path(f"{Path(file).stem}-review")
    job = ReviewJob(file, spec, folder, out or folder / "model", group)
    refuse_losses(job, base)
    if base:
        job = _with_base(job, base, GivenModel(base, rename, batch_size, timeout, spec), rename)
    work, take_in_flags = open_review(job)

    def announce(url: str) -> None:
        print(url, flush=True)
        print(f"Your decisions are kept in {folder}. Press Ctrl+C to stop.", file=sys.stderr)
        if browser:
            webbrowser.open(url)

    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", blocking=False), suppress(KeyboardInterrupt):
            take_in_flags()
            serve(work, port, announce)
    except Locked:
        raise ObverseError(f"Another review is using {folder}. Stop it, or give --dir.") from None


def _with_base(
    job: "ReviewJob", name: str, given: GivenModel, rename: list[str] | None
) -> "ReviewJob":
    """The `job` with the model of this `name`. One of Obverse's also gives its choices."""
    from obverse.evaluation.function_scorer import FunctionScorer
    from obverse.evaluation.predictions import classes_in_file
    from obverse.io.inputs import read_inputs
    from obverse.model.trained import spec_of
    from obverse.proof.suite import all_cures
    from obverse.review.job import Base, SharedScorer

    spec = job.spec
    if given.columns[0]:  # only Obverse's models know their columns
        own = spec_of(given.scorer([]))
        files = [one for one in names_of("table") if one != "label_separator"]
        kept = own.without(*files, *names_of("machine"), *names_of("drafter"), *_NOT_TAKEN)
        both = all_cures(own, spec).changed | {"describe": own.describe | spec.describe}
        spec = TrainSpec.of(**kept.without("method", "strength").changed | spec.changed | both)
    rows = read_inputs(job.file, spec).training
    scorer = given.scorer(rows.counts)
    classes_in_file(scorer, rows.counts, rows.name)
    scorer = SharedScorer(scorer) if isinstance(scorer, FunctionScorer) else scorer
    return replace(job, spec=spec, base=Base(name, scorer, rename or ()))
