"""The commands `flip` and `suggest`, which write counterfactuals."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Option

from obverse.cli.guidance import Describe, DrafterChoice, Llm, LlmTimeout, LlmUrl, descriptions
from obverse.cli.options import (
    DeviceName,
    Encoding,
    File,
    Folder,
    Label,
    MaskedModelName,
    NoHeader,
    Out,
    PrecisionName,
    SpreadsheetSafe,
    Text,
    refuse_overwriting,
)
from obverse.editing.options import LLM_TIMEOUT, Drafting
from obverse.errors import warn
from obverse.fields import join_columns
from obverse.io import limits
from obverse.io.options import TableOptions
from obverse.io.paths import refuse_destroying

if TYPE_CHECKING:
    from obverse.model.trained import Model
    from obverse.workflow.flipping import RowsToEdit


@contextmanager
def _rows(
    model: "Model",
    file: str,
    text: str | None,
    label: str | None,
    saved_as: TableOptions,
    most_rows: int | None = None,
) -> Iterator["RowsToEdit"]:
    """The file's rows. An unreadable file is refused before torch is imported."""
    from obverse.io.table import open_table

    given = text or model.text_column, label or model.label_column
    with open_table(file, *given, most_rows=most_rows, saved_as=saved_as) as table:
        from obverse.workflow.flipping import RowsToEdit

        rows = RowsToEdit.of(model, table, text, label)
        print(rows.description, file=sys.stderr)
        for problem in table.problems:
            warn(problem)
        yield rows


def flip(
    folder: Folder,
    file: File,
    to: Annotated[
        str | None, Option(metavar="LABEL", help="By default, each row's likeliest other label.")
    ] = None,
    out: Out = None,
    text: Text = None,
    label: Label = None,
    masked_model: MaskedModelName = None,
    spreadsheet_safe: SpreadsheetSafe = False,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
    no_header: NoHeader = False,
    encoding: Encoding = None,
    describe: Describe = None,
    drafter: DrafterChoice = "auto",
    llm: Llm = None,
    llm_url: LlmUrl = None,
    llm_timeout: LlmTimeout = LLM_TIMEOUT,
) -> None:
    """Write a counterfactual for each row, as a pairs file."""
    from obverse.io.labels import label_indices
    from obverse.model.folder import load_model

    choices = drafter, descriptions(describe), llm, llm_url, llm_timeout, masked_model, folder
    drafting = Drafting(*choices, bulk=True)
    refuse_overwriting(file, out, folder)
    saved_as = TableOptions(not no_header, encoding, lines=True)
    model = load_model(folder, device, precision)
    if out:
        refuse_destroying(out, [*model.model_names, masked_model])
    target = None if to is None else label_indices([to], model.labels, "--to")[0]
    with _rows(model, file, join_columns(text), label, saved_as) as rows:
        from obverse.workflow.flipping import write_flips

        editor = rows.drafter(drafting, target)
        for note in write_flips(rows, editor, target, out, spreadsheet_safe):
            warn(note)


def suggest(
    folder: Folder,
    file: File,
    k: Annotated[int, Option("-k", min=1, max=1000, metavar="N", help="How many rows.")] = 16,
    out: Out = None,
    text: Text = None,
    label: Label = None,
    seed: Annotated[int, Option(min=0, max=2**31, metavar="N", help="Seeds the choice.")] = 0,
    masked_model: MaskedModelName = None,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
    no_header: NoHeader = False,
    encoding: Encoding = None,
    describe: Describe = None,
    drafter: DrafterChoice = "auto",
    llm: Llm = None,
    llm_url: LlmUrl = None,
    llm_timeout: LlmTimeout = LLM_TIMEOUT,
) -> None:
    """Pick random rows of each class, with drafts to correct, as a pairs file."""
    from obverse.model.folder import load_model

    choices = drafter, descriptions(describe), llm, llm_url, llm_timeout, masked_model, folder
    drafting = Drafting(*choices, seed=seed)
    refuse_overwriting(file, out, folder)
    saved_as = TableOptions(not no_header, encoding, lines=True)
    model = load_model(folder, device, precision)
    if out:
        refuse_destroying(out, [*model.model_names, masked_model])
    with _rows(model, file, join_columns(text), label, saved_as, limits.LABELLED_ROWS) as rows:
        from obverse.workflow.flipping import write_suggestions

        editor = rows.drafter(drafting)
        for note in write_suggestions(rows, editor, k, seed, out):
            warn(note)
