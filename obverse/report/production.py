"""The audit of production as sentences, tables and JSON."""

from collections.abc import Sequence
from typing import Any

from obverse.audit.production import ProductionAudit
from obverse.audit.production_accuracy import LabelAccuracy
from obverse.audit.production_difference import FEWEST_ROWS, PhraseShares
from obverse.io.messages import counted
from obverse.report.excerpts import excerpt
from obverse.report.grid import Grid, percent, with_interval
from obverse.report.shell import shell_command

_PHRASES_LISTED, _LABELS_LISTED = 10, 20
_WORTH_TELLING = 0.1  # of production, that no labelled row stands for


def production_summary(found: ProductionAudit) -> list[str]:
    """Whether production differs, and how accurate the model is there, as an audit `found`."""
    measure = f"an AUC of {found.difference:.2f}, where 0.5 is alike and 1 is wholly different"
    if min(len(found.texts), len(found.training_texts)) < FEWEST_ROWS:
        first = f"It takes {FEWEST_ROWS} rows of each file to say whether production differs."
    elif found.differs:
        first = (
            f"Production differs from the training file: their texts are told apart with {measure}."
        )
    else:
        first = f"Production shows no clear difference from the training file: {measure}."
    return [first, *_accuracy_lines(found)]


def _accuracy_lines(found: ProductionAudit) -> list[str]:
    lines = []
    if accuracy := found.accuracy:
        value, low, high = map(percent, accuracy.estimate)
        measure = accuracy.measure[0].upper() + accuracy.measure[1:]
        lines.append(
            f"{measure} in production: {value}% (95% interval {low} to {high}), from "
            f"{counted(accuracy.rows, 'labelled row')}."
        )
        if accuracy.unrepresented >= _WORTH_TELLING:
            lines.append(
                f"That is partly a guess: by the model's confidence and prediction, "
                f"{percent(accuracy.unrepresented)}% of production is unlike any labelled row. "
                "Label the rows that --to-label chooses, which cover all of it."
            )
    if found.trained_on:
        rows = counted(found.trained_on, "labelled row")
        lines.append(f"The model was trained on {rows}. Only its held-out answers to them count.")
    if not accuracy and not found.to_label:
        lines.append(
            "Only labels can show the accuracy in production. The audit's --to-label FILE writes "
            "the rows to label."
        )
    return lines


def labelling_request(rows: int, file: str, column: str, multi_label: bool) -> str:
    """Asks the user to label the `rows` in a `file`'s `column`, which may be `multi_label`."""
    how = ", with ; between labels and [] for a row that has none" * multi_label
    return (
        f"Wrote {counted(rows, 'row')} to {file}. Fill in its column {column!r}{how}, and then "
        f"add {shell_command(['--production', file])} to this audit, or to `obverse train`."
    )


def production_grids(found: ProductionAudit, missing: Sequence[PhraseShares]) -> list[Grid]:
    """The tables of how production differs.

    Args:
        found: The audit of production.
        missing: What the model leans on and production lacks, the most important first.
    """
    note = "Whatever the model learned from these phrases is of no use there."
    grids = [
        _phrase_grid("The model leans on these, and production lacks them", missing, note),
        _phrase_grid("New in production", found.new_phrases, ""),
        _side_by_side(found),
        _by_label(found.accuracy.labels if found.accuracy else ()),
    ]
    return [grid for grid in grids if grid.rows]


def _phrase_grid(title: str, phrases: Sequence[PhraseShares], note: str) -> Grid:
    rows = [[excerpt(phrase), *map(percent, shares)] for phrase, *shares in phrases]
    header = ["phrase", "% of training rows", "% of production"]
    return Grid(title, header, rows[:_PHRASES_LISTED], note=note)


def _side_by_side(found: ProductionAudit) -> Grid:
    old, new = found.training_shares, found.predicted_shares
    moved = set(sorted(old, key=lambda label: -abs(new[label] - old[label]))[:_LABELS_LISTED])
    lengths = (f"{one.median:,} ({one.low:,} to {one.high:,})" for one in found.lengths)
    rows = [
        ["characters: median (quartiles)", *lengths],
        *([f"% {y}", percent(old[y]), percent(new[y])] for y in old if y in moved),
    ]
    if found.with_no_label:
        rows.append(["% with no label", *map(percent, found.with_no_label[::-1])])
    note = "The shares are the training file's labels, and the model's predictions in production."
    if len(moved) < len(old):
        note += f" These {len(moved)} of {len(old):,} labels differ most."
    return Grid("Lengths and labels", ["", "training file", "production"], rows, note=note)


def _by_label(labels: Sequence[LabelAccuracy]) -> Grid:
    shown = sorted(labels, key=lambda one: -one.rows)[:_LABELS_LISTED]
    rows = [[str(one.label), f"{one.rows:,}", with_interval(one.f1)] for one in shown]
    note = f"These {len(shown)} of {len(labels):,} have the most rows." * (len(shown) < len(labels))
    header = ["label", "labelled rows", "F1 [95% interval]"]
    return Grid("Each label in production", header, rows, note=note)


def production_facts(found: ProductionAudit, missing: Sequence[PhraseShares]) -> dict[str, Any]:
    """What `audit --json` prints under `production`. The arguments are `production_grids`'s."""
    facts: dict[str, Any] = {
        "rows": found.rows,
        "labelled": found.labelled,
        "trained_on": found.trained_on,
        "differs": found.differs,
        "difference": found.difference,
        "predicted_shares": found.predicted_shares,
        "training_shares": found.training_shares,
        "lengths": {
            side: one._asdict()
            for side, one in zip(("training", "production"), found.lengths, strict=True)
        },
        "missing_phrases": [one._asdict() for one in missing],
        "new_phrases": [one._asdict() for one in found.new_phrases],
    }
    if accuracy := found.accuracy:
        value, *interval = accuracy.estimate
        facts |= {"accuracy": value, "interval": interval, "unrepresented": accuracy.unrepresented}
        facts["measure"] = accuracy.measure
        facts["classes"] = {
            str(label): {"rows": rows, "f1": f1.value, "interval": f1[1:]}
            for label, rows, f1 in accuracy.labels
        }
    return facts
