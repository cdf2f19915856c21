"""The command `augment`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from obverse.audit.options import COPIES
from obverse.cli.any_model import given_pairs
from obverse.cli.choices import CURES, DRAFTER, MACHINE, TABLE, takes
from obverse.cli.options import File, ForExcel, Out, RawCells, refuse_overwriting
from obverse.errors import ObverseError, warn
from obverse.io.options import TableOptions
from obverse.io.writing import CsvStyle
from obverse.records import quoted_columns
from obverse.spec import TrainSpec

_TEXTS_SAMPLED = 2000


@takes(*CURES, *TABLE, "seed", *MACHINE, *DRAFTER)
def augment(
    spec: TrainSpec,
    file: File,
    out: Out = None,
    folder: Annotated[
        Path | None,
        Option("--model", metavar="DIR", help="A model, to draft a flip of each row for."),
    ] = None,
    copies: Annotated[
        int, Option(min=1, metavar="N", help="The most ignored phrases to copy each row under.")
    ] = COPIES,
    raw_cells: RawCells = False,
    for_excel: ForExcel = False,
) -> None:
    """Write the rows and their counterfactual copies, to train your own model on."""
    from itertools import islice

    from obverse.io.examples import Examples
    from obverse.io.inputs import Inputs
    from obverse.io.table import open_table
    from obverse.io.table_labels import find_labels
    from obverse.io.text_columns import read_text, text_columns
    from obverse.model.folder import load_model
    from obverse.workflow.augmenting import LabelledTable, drafted_flips, write_augmented
    from obverse.workflow.copies import Copier

    if not (folder or spec.changed.keys() & CURES):
        raise ObverseError("Say what to copy, with --ignore, --strip, --swap, --pairs or --model.")
    if (spec.drafter != "auto" or spec.llm) and not folder:
        raise ObverseError("--drafter and --llm need --model.")
    model = load_model(folder, spec.device, spec.precision) if folder else None
    refuse_overwriting(out, [file, *spec.paths(), *(model.model_names if model else ())], folder)
    column, label, saved_as = spec.text_column, spec.label, TableOptions.of(spec)
    if model:  # the rows keep even those labels that it does not know
        saved_as = saved_as.for_task(model.questions, model.spec.label_separator)
        saved_as = replace(saved_as, known_labels=())
    usual = model.columns if model else (None, None)
    with open_table(file, column or usual[0], label or usual[1], saved_as=saved_as) as table:
        text_at = text_columns(table, column, usual[0])
        rows = LabelledTable(table, text_at, find_labels(table, text_at, label, usual[1]).report())
        columns = read_text(table.columns, text_at), rows.labels.name
        print(
            f"Read {table.name} ({table.description}): text in {quoted_columns(columns[0])}, "
            f"label in {columns[1]!r}.",
            file=sys.stderr,
        )
        for problem in table.problems:
            warn(problem)
        some = islice(table.rows(), 0, None, 1 + table.size // _TEXTS_SAMPLED)
        sample = Examples(table.name, [read_text(row, text_at) for _, row in some])
        copier = Copier(
            spec, Inputs(sample, given_pairs(spec, rows.labels.questions, columns)), copies
        )
        if len(sample.texts) == table.size:  # what a sample lacks, another row may hold
            for problem in copier.problems:
                warn(problem)
        flips = editor = None
        if model and folder:
            from obverse.workflow.flipping import RowsToEdit

            editor = RowsToEdit(model, table, text_at, rows.labels).drafter(spec, folder, True)
            flips = drafted_flips(model, editor, rows.labels.classes, table.name)
        counts = write_augmented(rows, copier, flips, out, CsvStyle(raw_cells, for_excel))
    sources = ", ".join(f"{count:,} {source}" for source, count in counts.items())
    print(f"Wrote {counts.total():,} rows: {sources or 'none'}.", file=sys.stderr)
    if editor:
        print(f"The drafts are by the drafter {editor.name!r}.", file=sys.stderr)
        for cause, count in editor.faults.items():
            warn(f"{count:,} not drafted: {cause}")
    if spec.swap and not counts["swap"]:
        warn("no text holds a term of --swap, so nothing was swapped.")
