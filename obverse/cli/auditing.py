"""The command `audit`."""

import sys
from typing import Annotated

from typer import Option

from obverse.cli.options import (
    AsJson,
    DeviceName,
    Encoding,
    File,
    Folder,
    Label,
    MaskedModelName,
    NoHeader,
    PairsFile,
    PrecisionName,
    Text,
    print_json,
)
from obverse.errors import ObverseError, warn
from obverse.io.reading import Reading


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
    no_header: NoHeader = False,
    encoding: Encoding = None,
) -> None:
    """List the words and columns that predict the label without causing it."""
    from obverse.io.examples import read_examples
    from obverse.io.labels import label_indices
    from obverse.io.pairs import read_pairs
    from obverse.io.problems import reading_problems
    from obverse.model.checks import refuse_untrainable
    from obverse.model.folder import load_model
    from obverse.report.terminal import describe_examples, print_grid

    model = load_model(folder, device, precision)
    usual, reading = model.task.columns, Reading(not no_header, encoding)
    examples = read_examples(file, text, label, usual=usual, others=True, reading=reading)
    print(describe_examples(examples), file=sys.stderr)
    refuse_untrainable(examples.problems)
    indices = label_indices(examples.labels, model.labels, examples.name)
    read = read_pairs(pairs, model.labels, usual, reading) if pairs else None
    given = read.usable if read else []
    for problem in reading_problems(examples, read):
        warn(problem)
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
