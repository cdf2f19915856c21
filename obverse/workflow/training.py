"""Training on a user's files: the work of `obverse train` and of the `train` stage."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from obverse.editing.masked.editor import MaskedEditor
from obverse.editing.masked.loading import tuned_adapter
from obverse.editing.options import Drafting
from obverse.editing.pairs import automatic_pairs
from obverse.errors import ObverseError
from obverse.io.pairs import Pairs, pair_cells, pair_columns
from obverse.io.problems import Problem
from obverse.io.writing import write_table
from obverse.model.card import model_card
from obverse.model.checks import Inputs
from obverse.model.folder import (
    ADAPTER,
    CARD,
    REPORT,
    WRITTEN_PAIRS,
    save_model,
    written_pairs_name,
)
from obverse.model.session import Options, Session
from obverse.model.trials import compare
from obverse.model.verdict import session_verdict
from obverse.report.training import Training, summarise_training, training_page
from obverse.workflow.drafters import choose_drafter

_OWN_PAIRS = (
    "The editor wrote pairs, which are in {}. It kept the drafts that a model found easy, "
    "so a gain on held-out pairs proves less than one on a test file."
)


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


def train_model(
    inputs: Inputs,
    options: Options,
    out: Path,
    warn: Callable[[Problem], object],
    editing: Editing | None = None,
) -> Training:
    """Check the data, compare the methods, and save the chosen one with its report.

    Args:
        inputs: The training rows, pairs and test files.
        options: How to train.
        out: The model folder to write.
        warn: Receives each problem in the data.
        editing: What the editor is to do, if anything.
    """
    files: dict[str, str | bytes] = {}
    if editing and (editing.auto_pairs or editing.tune):
        inputs, files = with_drafted_pairs(inputs, options, editing, warn)
    session = Session(inputs, options, warn)
    model, trials = session.model(), compare(session)
    lines = session_verdict(session, trials)
    if WRITTEN_PAIRS in files:
        lines.append(_OWN_PAIRS.format(written_pairs_name(out, inputs.files)))
    training = summarise_training(session, trials, lines)
    files |= {CARD: model_card(model), REPORT: training_page(training)}
    save_model(model, out, files, inputs.files)
    return training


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
