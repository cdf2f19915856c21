"""The words and columns that predict a label, as tables to read and as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from obverse.audit.columns import Column
from obverse.audit.targets import Targets
from obverse.audit.words import Suspect, lean
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.report.excerpts import excerpt
from obverse.report.grid import Grid, percent


def word_grid(suspects: Sequence[Suspect], models: Mapping[str, Scorer]) -> Grid:
    """A table of words that may be shortcuts.

    Args:
        suspects: The words.
        models: Classifiers with the same labels. Each gets a column of that name for its leans.
    """
    labels = next(iter(models.values())).labels
    rows = [
        [
            one.found.word,
            str(labels[one.found.label]),
            excerpt("".join(one.sentences[:1]), one.found.word),
            percent(one.found.share),
            percent(one.found.share_elsewhere),
            *(f"{lean(model, one):+.2f}" for model in models.values()),
        ]
        for one in suspects
    ]
    note = (
        "These predict the label, but an edit that changes the label would keep them. The lean is "
        "what the word adds to its label's log-odds: near 0, the model ignores it."
    )
    header = ["word", "label", "example", "% of its rows", "% of others", *models]
    return Grid("Likely shortcut words", header, rows, 3, note)


def column_grid(columns: Sequence[Column]) -> Grid:
    """A table of the `columns` that predict a label."""
    rows = [
        [
            column.name,
            "; ".join(f"{excerpt(v)}: {share:.0%} {y}" for v, y, share in column.examples),
            f"{column.strength:.2f}",
            "not measurable" if column.lean is None else f"{column.lean:.2f}",
        ]
        for column in columns
    ]
    note = (
        "The model never reads these, but it can learn how their texts differ. Strength is "
        "Cramér's V. The lean is the gap in log-odds between values, among rows of one label."
    )
    return Grid(
        "Columns that predict the label", ["column", "values", "strength", "lean"], rows, 2, note
    )


def as_facts(
    model: Scorer, suspects: Sequence[Suspect], columns: Sequence[Column]
) -> dict[str, Any]:
    """The keys `words` and `columns` of `audit --json`.

    Args:
        model: The classifier, on which each word's lean is measured.
        suspects: The words.
        columns: The columns.
    """
    names = Targets(questions_of(model)).names
    words = [
        one.found._asdict()
        | {
            "label": names[one.found.label],
            "lean": lean(model, one),
            "examples": one.sentences[:3],
        }
        for one in suspects
    ]
    others = [
        {
            "column": column.name,
            "label": column.label,
            "strength": column.strength,
            "lean": column.lean,
            "examples": [
                {"value": value, "label": label, "share": share}
                for value, label, share in column.examples
            ],
        }
        for column in columns
    ]
    return {"words": words, "columns": others}
