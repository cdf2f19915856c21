"""Shortcuts, as tables to read and as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from obverse.audit.columns import Column
from obverse.audit.words import Suspect, lean
from obverse.model.trained import Model
from obverse.report.grid import Grid, percent

_EXAMPLE_CHARACTERS = 70

BLIND = (
    "The labels are no sentiments, so only the model and your pairs can tell a word that causes "
    "the label from one that merely goes with it. A shortcut that the model learned may be missing."
)


def _example(suspect: Suspect) -> str:
    sentence = " ".join("".join(suspect.sentences[:1]).split())
    start = max(0, sentence.lower().find(suspect.found.word) - _EXAMPLE_CHARACTERS // 2)
    end = start + _EXAMPLE_CHARACTERS
    return "…" * (start > 0) + sentence[start:end] + "…" * (end < len(sentence))


def word_grid(suspects: Sequence[Suspect], models: Mapping[str, Model]) -> Grid:
    """With a column for each model's lean."""
    labels = next(iter(models.values())).labels
    rows = [
        [
            one.found.word,
            str(labels[one.found.label]),
            _example(one),
            percent(one.found.share),
            percent(one.found.share_elsewhere),
            *(f"{lean(model, one):+.2f}" for model in models.values()),
        ]
        for one in suspects
    ]
    note = (
        "These predict the label, but a counterfactual would leave them alone. The lean is what "
        "the word adds to its label's log-odds: near 0, the model ignores it."
    )
    header = ["word", "label", "example", "% of its rows", "% of others", *models]
    return Grid("Likely shortcut words", header, rows, 3, note)


def column_grid(columns: Sequence[Column], labels: Sequence[Any]) -> Grid:
    rows = [
        [
            column.name,
            "; ".join(f"{v}: {share:.0%} {labels[y]}" for v, y, share in column.examples),
            f"{column.strength:.2f}",
            "not measurable" if column.lean is None else f"{column.lean:.2f}",
        ]
        for column in columns
    ]
    note = (
        "The model never reads these, but texts that differ by them teach it the same. Strength is "
        "Cramér's V. The lean is the gap in log-odds between values, among rows of one label."
    )
    return Grid(
        "Columns that predict the label", ["column", "values", "strength", "lean"], rows, 2, note
    )


def as_facts(
    model: Model, suspects: Sequence[Suspect], columns: Sequence[Column]
) -> dict[str, Any]:
    """What `audit --json` prints."""
    words = [
        one.found._asdict()
        | {
            "label": model.labels[one.found.label],
            "lean": lean(model, one),
            "examples": one.sentences[:3],
        }
        for one in suspects
    ]
    others = [
        {
            "column": column.name,
            "strength": column.strength,
            "lean": column.lean,
            "examples": [
                {"value": value, "label": model.labels[label], "share": share}
                for value, label, share in column.examples
            ],
        }
        for column in columns
    ]
    return {"words": words, "columns": others}
