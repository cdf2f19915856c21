"""`--production`: labelled rows from where the model is used.

`train` corrects its head with them, in `model/correction.py`. Any other model takes them as rows.
"""

from collections.abc import Iterator

from obverse.cures.cure import Cure
from obverse.io.messages import Problem, counted
from obverse.records import Example

FEWEST_LABELS = 8


class ProductionRows(Cure):
    """For a shortcut that nobody can name, such as the whole source and style."""

    name, given_as = "production", "the production rows"

    def is_asked_for(self) -> bool:
        return bool(self.inputs.production)

    @property
    def can_judge(self) -> bool:
        """Whether there are enough labels to tell a correction that helps from one that hurts."""
        labels = [label for _, label in self.last_rows()]
        return len(labels) >= FEWEST_LABELS and len(set(labels)) > 1

    def problems(self) -> Iterator[Problem]:
        if (production := self.inputs.production) and not self.can_judge:
            found, column = len(production.labelled), self.inputs.training.label_column
            message = (
                f"a label in the column {column!r} was found for {counted(found, 'row')}. To "
                f"learn from production takes {FEWEST_LABELS} or more, of two classes or more, "
                "since unlabelled rows alone can do harm. `obverse audit MODEL FILE --production "
                "ROWS --to-label next.csv` chooses 64 to label"
            )
            yield Problem("few_labels", production.name, message)

    def last_rows(self) -> Iterator[Example]:
        """The labelled rows."""
        assert self.inputs.production
        rows, questions = self.inputs.production.examples, self.inputs.training.questions
        return map(Example, rows.texts, questions.indices(rows.labels, rows.name))
