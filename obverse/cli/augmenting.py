"""The command `augment`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from obverse.audit.options import COPIES
from obverse.cli.any_model import Seed, given_pairs
from obverse.cli.guidance import (
    Describe,
    DrafterChoice,
    Ignore,
    IgnoreFile,
    Llm,
    LlmTimeout,
    LlmUrl,
    Swap,
    descriptions,
    ignored_phrases,
)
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
from obverse.editing.options import LLM_TIMEOUT, Drafting
from obverse.errors import ObverseError, warn
from obverse.fields import join_columns, quoted_columns
from obverse.io.options import TableOptions
from obverse.io.paths import refuse_destroying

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
        Option("--model", metavar="DIR", help="A model, to draft a flip of each row for."),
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
    describe: Describe = None,
    drafter: DrafterChoice = "auto",
    llm: Llm = None,
    llm_url: LlmUrl = None,
    llm_timeout: LlmTimeout = LLM_TIMEOUT,
) -> None:
    """Write the rows and their counterfactual copies, to train your own model on."""
    from itertools import islice

    from obverse.audit.copies import Copier
    from obverse.io.columns import label_column
    from obverse.io.table import open_table
    from obverse.io.text_columns import read_text, text_columns
    from obverse.model.folder import load_model
    from obverse.workflow.augmenting import LabelledTable, drafted_flips, write_augmented

    if not (ignore or ignore_file or swap or pairs or folder):
        raise ObverseError("Say what to copy, with --ignore, --swap, --pairs or --model.")
    drafting = Drafting(
        drafter, descriptions(describe), llm, llm_url, llm_timeout, None, folder, True, seed
    )
    if (drafter != "auto" or llm) and not folder:
        raise ObverseError("--drafter and --llm need --model.")
    column = join_columns(text)
    refuse_overwriting(file, out, folder)
    model = load_model(folder, device, precision) if folder else None
    if out:
        refuse_destroying(out, [pairs, ignore_file, *(model.model_names if model else ())])
    phrases, saved_as = ignored_phrases(ignore, ignore_file), TableOptions(not no_header, encoding)
    usual = model.task.columns if model else (None, None)
    with open_table(file, column or usual[0], label or usual[1], saved_as=saved_as) as table:
        text_at = text_columns(table, column, usual[0])
        rows = LabelledTable(table, text_at, label_column(table, text_at, label, usual[1]))
        columns = read_text(table.columns, text_at), table.columns[rows.label_at]
        print(
            f"Read {table.name} ({table.description}): text in {quoted_columns(columns[0])}, "
            f"label in {columns[1]!r}.",
            file=sys.stderr,
        )
        for problem in table.problems:
            warn(problem)
        some = islice(table.rows(), 0, None, 1 + table.size // _TEXTS_SAMPLED)
        copier = Copier(
            [read_text(row, text_at) for _, row in some], phrases, swap or (), copies, seed
        )
        given = given_pairs(pairs, rows.classes, columns, saved_as)
        flips = editor = None
        if model:
            from obverse.workflow.flipping import RowsToEdit

            editor = RowsToEdit(model, table, text_at, rows.label_at).drafter(drafting)
            flips = drafted_flips(model, editor, rows.classes, table.name)
        counts = write_augmented(rows, copier, given, flips, out, spreadsheet_safe)
    sources = ", ".join(f"{count:,} {source}" for source, count in counts.items())
    print(f"Wrote {counts.total():,} rows: {sources or 'none'}.", file=sys.stderr)
    if editor:
        print(f"The drafts are by the drafter {editor.name!r}.", file=sys.stderr)
        for cause, count in editor.faults.items():
            warn(f"{count:,} not drafted: {cause}")
    if swap and not counts["swap"]:
        warn("no text holds a term of --swap, so nothing was swapped.")
