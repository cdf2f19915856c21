"""The commands `flip` and `suggest`, which write counterfactuals."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from obverse.cli.choices import DRAFTER, MACHINE, TABLE, takes
from obverse.cli.options import File, Folder, ForExcel, Out, RawCells, refuse_overwriting
from obverse.errors import warn
from obverse.io import limits
from obverse.io.options import TableOptions
from obverse.io.writing import CsvStyle
from obverse.spec import TrainSpec

if TYPE_CHECKING:
    from obverse.workflow.flipping import RowsToEdit


@contextmanager
def _rows(
    spec: TrainSpec, folder: Path, file: str, out: Path | None, most_rows: int | None = None
) -> Iterator["RowsToEdit"]:
    """The file's rows. An unreadable file is refused before torch is imported."""
    from obverse.io.table import open_table
    from obverse.model.folder import load_model

    model = load_model(folder, spec.device, spec.precision)
    saved_as = TableOptions.of(spec, True).for_task(model.questions, model.spec.label_separator)
    refuse_overwriting(out, [file, *spec.paths(), *model.model_names], folder)
    given = spec.text_column or model.text_column, spec.label or model.label_column
    with open_table(file, *given, most_rows=most_rows, saved_as=saved_as) as table:
        from obverse.workflow.flipping import RowsToEdit

        rows = RowsToEdit.of(model, table, spec.text_column, spec.label)
        print(rows.description, file=sys.stderr)
        for problem in table.problems:
            warn(problem)
        yield rows


@takes(*TABLE, *MACHINE, *DRAFTER)
def flip(
    spec: TrainSpec,
    folder: Folder,
    file: File,
    to: Annotated[
        str | None,
        Option(
            metavar="LABEL",
            help="By default, each row's likeliest other label. With many labels a row, LABEL "
            "is added, and 'not LABEL' takes it away.",
        ),
    ] = None,
    out: Out = None,
    raw_cells: RawCells = False,
    for_excel: ForExcel = False,
) -> None:
    """Write a counterfactual for each row, as a pairs file."""
    with _rows(spec, folder, file, out) as rows:
        from obverse.editing.drafter import Goal
        from obverse.workflow.flipping import write_flips

        goal = None if to is None else Goal.named(to, rows.model.questions)
        editor = rows.drafter(spec, folder, True, goal)
        for note in write_flips(rows, editor, goal, out, CsvStyle(raw_cells, for_excel)):
            warn(note)


@takes(*TABLE, "seed", *MACHINE, *DRAFTER)
def suggest(
    spec: TrainSpec,
    folder: Folder,
    file: File,
    k: Annotated[int, Option("-k", min=1, max=1000, metavar="N", help="How many rows.")] = 16,
    out: Out = None,
    raw_cells: RawCells = False,
) -> None:
    """Pick random rows of each class, with drafts to correct, as a pairs file."""
    with _rows(spec, folder, file, out, limits.LABELLED_ROWS) as rows:
        from obverse.workflow.flipping import write_suggestions

        editor = rows.drafter(spec, folder, False)
        for note in write_suggestions(
            rows, editor, k, spec.seed, out, CsvStyle(raw_cells, for_excel=True)
        ):
            warn(note)
