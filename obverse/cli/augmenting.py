"""The command `augment`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from obverse.audit.options import COPIES
from obverse.cli.any_model import Seed, given_pairs
from obverse.cli.guidance import Ignore, IgnoreFile, Swap, ignored_phrases
from obverse.cli.options import (
    DeviceName,
    Encoding,
    File,
    Label,
    NoHeader,
    Out,
    PairsFile,
    PrecisionName,
    SpreadsheetSafe,
    Text,
    refuse_overwriting,
)
from obverse.errors import ObverseError, warn
from obverse.io.paths import refuse_destroying
from obverse.io.reading import Reading

_TEXTS_SAMPLED = 2000


def augment(
    file: File,
    out: Out = None,
    ignore: Ignore = None,
    ignore_file: IgnoreFile = None,
    swap: Swap = None,
    pairs: PairsFile = None,
    folder: Annotated[
        Path | None,
        Option("--model", metavar="DIR", help="A model whose editor drafts a flip of each row."),
    ] = None,
    copies: Annotated[
        int, Option(min=1, metavar="N", help="The most ignored phrases to copy each row under.")
    ] = COPIES,
    text: Text = None,
    label: Label = None,
    no_header: NoHeader = False,
    encoding: Encoding = None,
    spreadsheet_safe: SpreadsheetSafe = False,
    seed: Seed = 0,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
) -> None:
    """Write the rows and their counterfactual copies, to train your own model on."""
    from itertools import islice

    from obverse.audit.copies import Copier
    from obverse.io.columns import label_column, text_column
    from obverse.io.table import open_table
    from obverse.model.folder import load_model
    from obverse.workflow.augmenting import LabelledTable, drafted_flips, write_augmented

    if not (ignore or ignore_file or swap or pairs or folder):
        raise ObverseError("Say what to copy, with --ignore, --swap, --pairs or --model.")
    refuse_overwriting(file, out, folder)
    model = load_model(folder, device, precision) if folder else None
    if out:
        refuse_destroying(out, [pairs, ignore_file, model.encoder.name if model else None])
    phrases, reading = ignored_phrases(ignore, ignore_file), Reading(not no_header, encoding)
    usual = model.task.columns if model else (None, None)
    with open_table(file, text or usual[0], label or usual[1], reading=reading) as table:
        text_at = text_column(table, text, usual[0])
        rows = LabelledTable(table, text_at, label_column(table, text_at, label, usual[1]))
        columns = table.columns[text_at], table.columns[rows.label_at]
        print(
            f"Read {table.name} ({table.description}): text in {columns[0]!r}, label in "
            f"{columns[1]!r}.",
            file=sys.stderr,
        )
        for problem in table.problems:
            warn(problem)
        some = islice(table.rows(), 0, None, 1 + table.size // _TEXTS_SAMPLED)
        copier = Copier([row[text_at] for _, row in some], phrases, swap or (), copies, seed)
        given = given_pairs(pairs, rows.classes, columns, reading)
        flips = drafted_flips(model, folder, rows.classes, table.name) if model else None
        counts = write_augmented(rows, copier, given, flips, out, spreadsheet_safe)
    sources = ", ".join(f"{count:,} {source}" for source, count in counts.items())
    print(f"Wrote {counts.total():,} rows: {sources or 'none'}.", file=sys.stderr)
    if swap and not counts["swap"]:
        warn("no text holds a term of --swap, so nothing was swapped.")
