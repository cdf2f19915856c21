"""The command `review`."""

import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from obverse.cli.choices import takes
from obverse.cli.options import File
from obverse.errors import ObverseError
from obverse.io.options import TableOptions
from obverse.io.paths import STANDARD_INPUT, refuse_destroying
from obverse.spec import TrainSpec, names_of

if TYPE_CHECKING:
    from obverse.io.inputs import Inputs


@takes(*names_of(but=["auto_pairs", "tune_editor"]))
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
) -> None:
    """Find, cure and prove on one local page, where the model retrains as you work."""
    import webbrowser

    from filelock import FileLock, Timeout

    from obverse.cures.registry import cures_of
    from obverse.io.inputs import data_problems, read_inputs, refuse_untrainable
    from obverse.io.phrases import with_listed_phrases
    from obverse.model.folder import check_destination
    from obverse.review.decisions import IGNORE, NOTES, PAIRS
    from obverse.review.server import serve
    from obverse.review.state import Review, ReviewJob

    tables = [file, *spec.tests]
    if "-" in (*tables, *spec.production):
        raise ObverseError(f"review needs files that `train` can read again, not {STANDARD_INPUT}.")
    folder = folder or Path(f"{Path(file).stem}-review")
    out = out or folder / "model"
    for name in (PAIRS, IGNORE, NOTES):
        refuse_destroying(folder / name, [*tables, *spec.production])
    check_destination(out, [file, *spec.paths()])
    inputs, spec = read_inputs(file, spec), with_listed_phrases(spec)
    refuse_untrainable(list(data_problems(inputs)))
    cures_of(spec, inputs)  # refuses a wrong phrase or set before the page opens
    groups = _groups(inputs, tables, group or spec.balance_by, TableOptions.of_tests(spec))
    job = ReviewJob(file, replace(inputs, pairs=None), spec, folder, out, groups)

    def announce(url: str) -> None:
        print(url, flush=True)
        print(f"Your decisions are kept in {folder}. Press Ctrl+C to stop.", file=sys.stderr)
        if browser:
            webbrowser.open(url)

    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", blocking=False), suppress(KeyboardInterrupt):
            work = Review(job)
            work.decisions.take_in(inputs.every_pair, spec.ignore)
            if spec.strength != "auto":
                work.decisions.change_notes(strength=spec.strength)
            serve(work, port, announce)
    except Timeout:
        raise ObverseError(f"Another review is using {folder}. Stop it, or give --dir.") from None


def _groups(
    inputs: "Inputs", files: list[str], column: str | None, saved_as: TableOptions
) -> dict[str, list[str]]:
    """The cells of `column`, by the name of each of the `files` that has it."""
    from obverse.io.examples import read_examples

    usual, found = inputs.training.columns, {}
    for file in files if column else ():
        with suppress(ObverseError):
            rows = read_examples(file, group=column, usual=usual, saved_as=saved_as)
            found[rows.name] = rows.groups
    if column and not found:
        raise ObverseError(f"Neither the file nor a test file has the column {column!r} (--group).")
    return found
