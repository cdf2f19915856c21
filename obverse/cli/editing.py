"""The commands that use the editor."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Option

from obverse.cli.models import (
    AsJson,
    DeviceName,
    File,
    Folder,
    Label,
    MaskedModelName,
    Out,
    PairsFile,
    PrecisionName,
    SpreadsheetSafe,
    Text,
    print_json,
    refuse_overwriting,
)
from obverse.errors import ObverseError, warn

if TYPE_CHECKING:
    from obverse.model.flipping import Rows
    from obverse.model.trained import Model


@contextmanager
def _rows(model: "Model", file: str, text: str | None, label: str | None) -> Iterator["Rows"]:
    """The file's rows. An unreadable file is refused before torch is imported."""
    from obverse.data.table import open_table

    with open_table(file, text or model.text_column, label or model.label_column) as table:
        from obverse.model.flipping import Rows

        rows = Rows.of(model, table, text, label)
        print(rows.description, file=sys.stderr)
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
) -> None:
    """Write a counterfactual for each row, as a pairs file."""
    from obverse.data.labels import label_indices
    from obverse.model.folder import load_model

    refuse_overwriting(file, out)
    model = load_model(folder, device, precision)
    target = None if to is None else label_indices([to], model.labels, "--to")[0]
    with _rows(model, file, text, label) as rows:
        from obverse.model.editing import make_editor
        from obverse.model.flipping import write_flips

        editor = make_editor(model, folder, masked_model, rough=True)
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
) -> None:
    """Pick the rows most worth revising, with drafts to correct, as a pairs file."""
    from obverse.model.folder import load_model

    refuse_overwriting(file, out)
    model = load_model(folder, device, precision)
    with _rows(model, file, text, label) as rows:
        from obverse.model.editing import make_editor
        from obverse.model.flipping import write_suggestions

        editor = make_editor(model, folder, masked_model, wary=True)
        for note in write_suggestions(rows, editor, k, seed, out):
            warn(note)


def audit(
    folder: Folder,
    file: File,
    pairs: PairsFile = None,
    top: Annotated[int, Option(min=1, max=200, metavar="N", help="How many words to list.")] = 20,
    text: Text = None,
    label: Label = None,
    as_json: AsJson = False,
    masked_model: MaskedModelName = None,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
) -> None:
    """List the words and columns that predict the label without causing it."""
    from obverse.data.examples import read_examples
    from obverse.data.labels import label_indices
    from obverse.data.pairs import read_pairs
    from obverse.model.folder import load_model
    from obverse.report.terminal import describe_examples, print_grid

    model = load_model(folder, device, precision)
    usual = model.text_column, model.label_column
    examples = read_examples(file, text, label, usual=usual, others=True)
    print(describe_examples(examples), file=sys.stderr)
    indices = label_indices(examples.labels, model.labels, examples.name)
    given = read_pairs(pairs, model.labels, usual).usable if pairs else []
    if len(set(indices)) < 2:
        raise ObverseError(f"{examples.name} has one label only, so nothing in it predicts one.")

    import numpy as np

    from obverse.diffusion.editor import Effort
    from obverse.model.audit import column_shortcuts, suspects
    from obverse.model.editing import make_editor
    from obverse.report import shortcuts

    editor, labels = make_editor(model, folder, masked_model, True, Effort(1, 1)), np.array(indices)
    if not any(editor.critic.prompts):
        warn(shortcuts.BLIND)
    words = suspects(examples.texts, labels, editor.critic, given, editor, top)
    columns = column_shortcuts(model, examples.texts, labels, examples.others)
    if as_json:
        print_json({"rows": len(labels)} | shortcuts.as_facts(model, words, columns))
        return
    if words:
        print_grid(shortcuts.word_grid(words, {"lean": model}))
    if columns:
        print_grid(shortcuts.column_grid(columns, model.labels))
    if not words and not columns:
        print("No word or column predicts the label without carrying it.")
