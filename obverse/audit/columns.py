"""The columns of a file, other than its text, that predict the label."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.audit.statistics import association, column_groups
from obverse.evaluation.scorer import Scorer, by_question, log_odds, questions_of
from obverse.records import Record

_ROWS_SCORED = 400
_FEWEST_IN_A_GROUP = 5


class Column(NamedTuple):
    """A column that predicts the label.

    Attributes:
        name: The column's name.
        strength: How well it predicts the label, as Cramér's V, from 0 to 1.
        lean: The widest gap in the model's log-odds between two of its values, among the rows of
            one label. None if the column never varies within a label.
        examples: Its commonest values, each with its commonest class and that class's share.
        label: With many labels a row, the one that it predicts best, which the figures are of.
    """

    name: str
    strength: float
    lean: float | None
    examples: list[tuple[str, Any, float]]
    label: Any = None


def column_shortcuts(
    scorer: Scorer,
    texts: Sequence[Record],
    answers: NDArray[np.int64],
    columns: Mapping[str, list[str]],
) -> list[Column]:
    """The columns that predict the label, the strongest first.

    The model never reads them. But if texts differ by a column, such as their source, the model
    may learn that difference in place of the label.

    Args:
        scorer: The classifier.
        texts: The texts.
        answers: Each text's right answer to each of the classifier's questions.
        columns: The cells of each other column, by its name.
    """
    found, questions, models = [], list(questions_of(scorer)), by_question(scorer)
    for name, cells in columns.items():
        groups = column_groups(cells)
        strengths = [association(groups, labels, len(questions)) for labels in answers.T]
        if not strengths[best := int(np.argmax(strengths))]:
            continue
        model, labels = models[best], answers[:, best]
        values = [value for value, _ in Counter(groups.tolist()).most_common(4)]
        gaps = []
        for label in np.unique(labels):
            parts = [np.flatnonzero((labels == label) & (groups == value)) for value in values]
            parts = [rows for rows in parts if len(rows) >= _FEWEST_IN_A_GROUP]
            if len(parts) > 1:
                size = max(_FEWEST_IN_A_GROUP, _ROWS_SCORED // len(parts) // len(model.labels))
                odds = (log_odds(model, [texts[r] for r in rows[:size]], label) for rows in parts)
                gaps.append(float(np.ptp([part.mean() for part in odds])))
        shares = [
            np.bincount(labels[groups == value]) / (groups == value).sum() for value in values
        ]
        examples = [
            (v, model.labels[s.argmax()], float(s.max()))
            for v, s in zip(values, shares, strict=True)
        ]
        lean = max(gaps, default=None)
        found.append(Column(name, strengths[best], lean, examples, questions[best].label))
    return sorted(found, key=lambda column: -column.strength)
