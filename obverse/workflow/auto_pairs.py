"""The drafter's part in training: `--auto-pairs` and `--tune-editor`."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from obverse.editing.pairs import automatic_pairs
from obverse.errors import ObverseError
from obverse.extras import TORCH, require
from obverse.io.inputs import Inputs
from obverse.io.messages import Problem
from obverse.io.pairs import Pairs, pair_cells, pair_columns
from obverse.io.writing import TO_EDIT, write_table
from obverse.model.folder import ADAPTER, WRITTEN_PAIRS
from obverse.model.session import Session, Warn
from obverse.spec import TrainSpec
from obverse.workflow.drafters import choose_drafter


def with_drafted_pairs(
    inputs: Inputs, spec: TrainSpec, warn: Warn = lambda _: None
) -> tuple[Inputs, dict[str, str | bytes]]:
    """The inputs with any pairs that a drafter is to write, and its files for the model folder.

    A first model is audited, and the drafts keep the shortcut phrases that it leans on.

    Args:
        inputs: The training rows, pairs and test files.
        spec: How to train, and what the drafter is to do.
        warn: Receives what the user should know about the drafts.
    """
    if not (spec.auto_pairs or spec.tune_editor):
        return inputs, {}
    if spec.tune_editor or spec.drafter == "masked":
        require("The word editor", *TORCH)
    if spec.llm:
        require("--llm", "openai")
    examples, questions = inputs.training, inputs.training.questions
    if spec.tune_editor and questions.multi_label:
        raise ObverseError("--tune-editor needs one label a row. Leave it out.")
    first = Session(replace(inputs, tests=()), spec.but(method="recommended"))
    labels = questions.indices(examples.labels, examples.name)
    is_open = spec.tune_editor and spec.drafter == "auto" and not spec.llm
    editor = choose_drafter(
        first.model(),
        examples.texts,
        labels,
        spec.but(drafter="masked") if is_open else spec,
        note=lambda said: warn(Problem("blind_critic", examples.name, said)),
    )
    files: dict[str, str | bytes] = {}
    if spec.tune_editor:
        from obverse.editing.masked.editor import MaskedEditor
        from obverse.editing.masked.loading import tuned_adapter

        if not isinstance(editor, MaskedEditor):
            raise ObverseError(f"--tune-editor is for the masked editor, not for {editor.name}.")
        files[ADAPTER] = tuned_adapter(editor, examples.texts, labels, spec.seed)
    if not spec.auto_pairs:
        return inputs, files
    pairs = automatic_pairs(editor, examples.texts, labels, spec.seed, questions)
    name, column = questions.name, examples.text_column
    cells = ((p.text, name(p.label), p.revised, name(p.revised_label)) for p in pairs.usable)
    rows = ([*pair_cells(pair, column), editor.name] for pair in cells)
    with TemporaryDirectory() as scratch:
        table = Path(scratch, WRITTEN_PAIRS)
        write_table([*pair_columns(column), "drafter"], 0, rows, table, TO_EDIT)
        files[WRITTEN_PAIRS] = table.read_bytes()
    written = [pair._replace(row=examples.rows[pair.row]) for pair in pairs.usable]
    own = inputs.pairs or Pairs(pairs.name)
    return replace(inputs, pairs=replace(own, usable=own.usable + written)), files
