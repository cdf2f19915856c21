"""What annotation tools add to a table: which columns hold answers, and which answers count.

A tool is known by its columns, so that its export reads alike as JSON, CSV, Parquet or a workbook.
"""

import json
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import lru_cache

from obverse.io.labels import as_flag
from obverse.io.table import Table


class Export:
    """A table of no known tool, and the base of the tools' own classes.

    Args:
        table: The open table.

    Attributes:
        tool: The tool's name, for messages.
        refusals: What it calls the rows that `is_accepted` refuses.
        verdicts: The names of the columns that `is_accepted` reads.
        own: The places of the tool's own columns, which are never guessed to be text or label.
        answers: The places of the annotators' answers, if the tool says where they are.
        is_mixed: Whether answers stand among imported columns, and no name tells them apart.
    """

    tool = refusals = ""
    verdicts: Sequence[str] = ()
    is_mixed = False

    def __init__(self, table: Table) -> None:
        self._table = table
        self._at = {_key(name): at for at, name in enumerate(table.columns)}
        self.own: Collection[int] = ()
        self.answers = self._places(table.answers)

    @property
    def deciding(self) -> list[int]:
        """The columns that would overrule a label which a person adds to a row."""
        return [*self.answers, *self._places(self.verdicts)]

    def is_accepted(self, row: Sequence[str], label_at: int) -> bool:
        """Whether a `row`'s answer at `label_at` counts."""
        return True

    def is_answered(self, row: Sequence[str], label_at: int) -> bool:
        """Whether a `row` with no label at `label_at` has none, and is not just unlabelled."""
        return label_at not in self.answers or bool(row[label_at].strip())

    def answer(self, row: Sequence[str], label_at: int) -> str:
        """The cell of a `row` at `label_at`, with whatever else is needed to read it."""
        return row[label_at]

    def _places(self, names: Collection[str]) -> list[int]:
        return [self._at[key] for key in map(_key, names) if key in self._at]

    def _cell(self, row: Sequence[str], name: str) -> str:
        return row[self._at[key]].strip() if (key := _key(name)) in self._at else ""


class Prodigy(Export):
    """Each task has a suggested `label` or the chosen options in `accept`, and an `answer`."""

    tool, refusals = "Prodigy", "rejected or ignored"
    verdicts = ("answer",)

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        filled = [name for name in ("accept", "cats", "label", "spans") if _values(table, name)]
        self.answers = self._places(filled[:1] or ["answer"])
        if filled[:1] == ["label"] and self._asks_about_one_label():
            self.answers = self._places(["answer"])

    def is_accepted(self, row: Sequence[str], label_at: int) -> bool:
        answer = self._cell(row, "answer").casefold()
        return answer != "ignore" and (answer != "reject" or label_at == self._at["answer"])

    def _asks_about_one_label(self) -> bool:
        labels, rejected = set(), False
        for _, row in self._table.rows():
            labels.add(self._cell(row, "label"))
            rejected = rejected or self._cell(row, "answer").casefold() == "reject"
            if len(labels - {""}) > 1:
                return False
        return rejected


class FlatLabelStudio(Export):
    """JSON-MIN, CSV and TSV: a row for each annotation, with a column for each question."""

    tool, refusals, is_mixed = "Label Studio", "skipped or not annotated", True
    verdicts = ("annotation_id", "was_cancelled")

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        own = "id annotator annotation_id created_at updated_at lead_time agreement was_cancelled"
        self.own = self._places(own.split())

    def is_accepted(self, row: Sequence[str], label_at: int) -> bool:
        annotated = self._cell(row, "annotation_id")
        return bool(annotated) and not as_flag(self._cell(row, "was_cancelled"))


class ClassicArgilla(Export):
    """Argilla 1's datasets for text classification: an `annotation` and its `status`."""

    tool, refusals = "Argilla", "discarded or not yet validated"
    verdicts = ("status",)

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self.answers = self._places(["annotation"])

    def is_accepted(self, row: Sequence[str], label_at: int) -> bool:
        return self._cell(row, "status").casefold() not in ("discarded", "edited")

    def is_answered(self, row: Sequence[str], label_at: int) -> bool:
        return self._cell(row, "status").casefold() == "validated"


class Argilla(Export):
    """`Q.responses` beside `Q.responses.status`, or in Argilla 1 `Q` beside `Q-suggestion`."""

    tool, refusals = "Argilla", "discarded, a draft or still pending"

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        self.answers = self._places(_argilla_questions(table.columns))
        self.own = [
            at
            for name, at in self._at.items()
            if name in ("id", "status") or re.search("suggestion|responses(users|status)", name)
        ]

    def is_accepted(self, row: Sequence[str], label_at: int) -> bool:
        statuses = re.findall(
            r"""["'](submitted|discarded|draft|pending)["']""", self.answer(row, label_at)
        )
        return "submitted" in statuses or not statuses

    def is_answered(self, row: Sequence[str], label_at: int) -> bool:
        return "submitted" in self.answer(row, label_at)

    def answer(self, row: Sequence[str], label_at: int) -> str:
        statuses = self._cell(row, f"{self._table.columns[label_at]}.status")
        if not (statuses and row[label_at].startswith("[")):
            return row[label_at]
        # The two lists become the object that Argilla 1 has, in JSON or in Python as they are.
        with suppress(ValueError, RecursionError):
            return json.dumps({"value": json.loads(row[label_at]), "status": json.loads(statuses)})
        return f"{{'value': {row[label_at]}, 'status': {statuses}}}"


class Qualtrics(Export):
    """A survey's questions stand beside the facts of each response."""

    tool = "Qualtrics"

    def __init__(self, table: Table) -> None:
        super().__init__(table)
        own = (
            "StartDate,EndDate,Status,IPAddress,Progress,Duration (in seconds),Finished,"
            "RecordedDate,ResponseId,RecipientLastName,RecipientFirstName,RecipientEmail,"
            "ExternalReference,LocationLatitude,LocationLongitude,DistributionChannel,UserLanguage"
        )
        self.own = self._places(own.split(","))


@lru_cache(4096)
def _key(name: str) -> str:
    """A column's name as it still is after a spreadsheet or a database has respelled it."""
    return re.sub(r"[\W_]", "", name.casefold())


def _values(table: Table, name: str) -> set[str]:
    """The distinct filled cells of a column, in the table's sample."""
    places = [at for at, column in enumerate(table.columns) if _key(column) == name]
    return {row[at].strip().casefold() for row in table.sample for at in places} - {"", "[]"}


def _argilla_questions(columns: Sequence[str]) -> list[str]:
    keys = set(map(_key, columns))
    return [
        name
        for name in columns
        if name.casefold().endswith(".responses") or _key(f"{name}-suggestion-metadata") in keys
    ]


def export_of(table: Table) -> Export:
    """The tool that wrote a `table`, as far as it changes how the labels are read."""
    names = set(map(_key, table.columns))
    answers = _values(table, "answer")
    is_task = not names.isdisjoint(("label", "accept", "inputhash", "taskhash"))
    if is_task and answers and answers <= {"accept", "reject", "ignore"}:
        return Prodigy(table)
    if names >= {"annotator", "annotationid", "leadtime"}:
        return FlatLabelStudio(table)
    if names >= {"annotation", "annotationagent"}:
        return ClassicArgilla(table)
    if _argilla_questions(table.columns):
        return Argilla(table)
    return Qualtrics(table) if names >= {"startdate", "responseid"} else Export(table)
