"""The drafter's part in training: `--auto-pairs` and `--tune-editor`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from obverse.editing.options import Drafting
from obverse.editing.pairs import automatic_pairs
from obverse.errors import ObverseError
from obverse.io.inputs import Inputs
from obverse.io.messages import Problem
from obverse.io.pairs import Pairs, pair_cells, pair_columns
from obverse.io.writing import write_table
from obverse.model.folder import (
    ADAPTER,
    WRITTEN_PAIRS,
)
from obverse.model.session import Options, Session
from obverse.workflow.drafters import choose_drafter


class Editing(NamedTuple):
    """What the editor is to do during training.

    Attributes:
        auto_pairs: Whether it writes pairs from the training rows.
        tune: Whether it is tuned on them, and the result saved with the model.
        masked_model: Its masked language model, if not the default one.
        drafting: Who writes the pairs. By default `auto`, with no language model.
    """

    auto_pairs: bool = False
    tune: bool = False
    masked_model: str | None = None
    drafting: Drafting | None = None


def with_drafted_pairs(
    inputs: Inputs, options: Options, editing: Editing, warn: Callable[[Problem], object]
) -> tuple[Inputs, dict[str, str | bytes]]:
    """The inputs with the pairs that a drafter writes, and its files for the model folder.

    A first model is audited, and the drafts keep the shortcut phrases that it leans on.

    Args:
        inputs: The training rows, pairs and test files.
        options: How to train.
        editing: What the drafter is to do.
        warn: Receives what the user should know about the drafts.
    """
    first = Session(
        replace(inputs, tests=()), replace(options, method="recommended"), lambda _: None
    )
    examples, labels = inputs.training, first.data.labels.tolist()
    drafting = replace(
        editing.drafting or Drafting(), masked_model=editing.masked_model, seed=options.seed
    )
    if editing.tune and drafting.drafter == "auto" and not drafting.llm:
        drafting = replace(drafting, drafter="masked")
    editor = choose_drafter(
        first.model(),
        examples.texts,
        labels,
        drafting,
        note=lambda said: warn(Problem("blind_critic", examples.name, said)),
    )
    files: dict[str, str | bytes] = {}
    if editing.tune:
        from obverse.editing.masked.editor import MaskedEditor
        from obverse.editing.masked.loading import tuned_adapter

        if not isinstance(editor, MaskedEditor):
            raise ObverseError(f"--tune-editor is for the masked editor, not for {editor.name}.")
        files[ADAPTER] = tuned_adapter(editor, examples.texts, labels, options.seed)
    if not editing.auto_pairs:
        return inputs, files
    pairs = automatic_pairs(editor, examples.texts, labels, options.seed)
    names, column = first.labels, examples.text_column
    cells = ((p.text, names[p.label], p.revised, names[p.revised_label]) for p in pairs.usable)
    rows = ([*pair_cells(pair, column), editor.name] for pair in cells)
    with TemporaryDirectory() as scratch:
        table = Path(scratch, WRITTEN_PAIRS)
        write_table([*pair_columns(column), "drafter"], 0, rows, table, safe=True)
        files[WRITTEN_PAIRS] = table.read_bytes()
    written = [pair._replace(row=examples.rows[pair.row]) for pair in pairs.usable]
    own = inputs.pairs or Pairs(pairs.name)
    return replace(inputs, pairs=replace(own, usable=own.usable + written)), files
