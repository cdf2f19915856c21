"""Predictions for a table of any length, a chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from obverse.io.columns import Places
from obverse.io.examples import clean
from obverse.io.label_lists import label_cell, prediction_cell
from obverse.io.messages import counted
from obverse.io.text_columns import read_text
from obverse.io.writing import Cell, CsvStyle, input_columns, write_table
from obverse.model.encoder_problems import unreadable_advice
from obverse.model.trained import Model
from obverse.progress import progress
from obverse.records import Record

_CHUNK_ROWS = 2048
_CHUNK_CHARACTERS = 4_000_000


def _chunks(rows: Iterable[list[str]]) -> Iterator[list[list[str]]]:
    chunk: list[list[str]] = []
    size = 0
    for row in rows:
        chunk.append(row)
        size += sum(map(len, row))
        if len(chunk) == _CHUNK_ROWS or size >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _reasons(model: Model, texts: Sequence[Record]) -> Iterator[str]:
    from obverse.model.explanation import explain  # only once a reason is asked for

    for reasons in explain(model, texts):
        yield ", ".join(one.word for one in reasons)


def write_predictions(
    model: Model,
    columns: Sequence[str],
    rows: Iterable[list[str]],
    text_at: Places,
    size: int,
    out: Path | None,
    style: CsvStyle,
    explained: bool = False,
) -> list[str]:
    """Write every row with the model's columns after its own.

    Args:
        model: The model that predicts.
        columns: The names of the input's columns.
        rows: The input's rows. Only a chunk of them is held at a time.
        text_at: The place of the text among the columns.
        size: How many rows there are, for the progress bar.
        out: The file to write. With None, CSV goes to standard output.
        style: How CSV and TSV are written.
        explained: Whether the words that count most for each prediction follow it, as `because`.

    Returns:
        Warnings for the user.
    """
    encoder, counts = model.load_features(), Counter[str]()
    cut = f"truncated at {encoder.limit}"
    unreadable = unreadable_advice(encoder)
    added = model.output_columns
    added[1:1] = ["because"] * explained
    names = input_columns(columns, added)
    changes = (pair for pair in zip(columns, names, strict=True) if pair[0] != pair[1])
    notes = [f"the input's column {old!r} is now {new!r}" for old, new in changes]
    # Where an empty cell may be an abstention, a row with no label gets `[]`.
    cell_of = partial(label_cell, marks="") if model.abstain_below else prediction_cell

    def predicted() -> Iterator[list[Cell]]:
        with progress("Predicting", size, "rows") as counter:
            for chunk in _chunks(rows):
                texts = [clean(read_text(row, text_at)) for row in chunk]
                cleaned = model.cleaned(texts)
                if not counts:
                    encoder.announce_cost(cleaned, size)
                for found in encoder.inspect(cleaned):
                    counts[cut] += found.cut
                    counts[unreadable] += found.unreadable
                reasons = _reasons(model, texts)
                for row, text, (label, *probabilities) in zip(
                    chunk, texts, model.predict_rows(texts), strict=True
                ):
                    if label is None:
                        unsure = f"confidence below {model.abstain_below:g}"
                        empty = "the model ignores all of the text" if text else "empty text"
                        cause = empty if probabilities[0] is None else unsure
                        counts[f"with no prediction: {cause}"] += 1
                    because = [next(reasons)] if explained else []
                    cell = None if label is None else str(cell_of(label))
                    yield [*row, cell, *because, *probabilities]
                    counter.update()

    write_table([*names, *added], len(model.labels), predicted(), out, style)
    return notes + [f"{counted(count, 'row')} {fault}" for fault, count in counts.items() if count]
