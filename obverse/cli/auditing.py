"""The command `audit`."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Option

from obverse.cli.options import (
    AsJson,
    DeviceName,
    File,
    Folder,
    Label,
    MaskedModelName,
    PairsFile,
    PrecisionName,
    Text,
    print_json,
)
from obverse.errors import ObverseError, warn

if TYPE_CHECKING:
    pass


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
    from obverse.io.examples import read_examples
    from obverse.io.labels import label_indices
    from obverse.io.pairs import read_pairs
    from obverse.model.folder import load_model
    from obverse.report.terminal import describe_examples, print_grid

    model = load_model(folder, device, precision)
    usual = model.task.columns
    examples = read_examples(file, text, label, usual=usual, others=True)
    print(describe_examples(examples), file=sys.stderr)
    indices = label_indices(examples.labels, model.labels, examples.name)
    given = read_pairs(pairs, model.labels, usual).usable if pairs else []
    if len(set(indices)) < 2:
        raise ObverseError(f"{examples.name} has one label only, so nothing in it predicts one.")

    import numpy as np

    from obverse.audit.columns import column_shortcuts
    from obverse.audit.words import suspects
    from obverse.editing.masked.editor import Effort
    from obverse.editing.masked.loading import make_editor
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
