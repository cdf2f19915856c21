"""The file of production rows for a user to label, which `--production` reads back."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from obverse.errors import ObverseError
from obverse.io.columns import each_place
from obverse.io.examples import Examples
from obverse.io.production import Production, ProductionFile, named_columns
from obverse.io.table import open_table
from obverse.io.writing import TO_EDIT, write_table
from obverse.records import Record, fields_of

Column = tuple[str, int]
"""A column's name, and how many earlier columns of its file have that name."""


class SheetToLabel:
    """Where and how to write the rows to label. It refuses a file that would lose anything.

    Args:
        out: The file to write.
        production: The rows to choose from.
        training: The training rows, whose label column it gets.

    Attributes:
        label_column: The name of the empty column.
    """

    def __init__(self, out: Path, production: Production, training: Examples) -> None:
        if len(production.labelled) == len(production.texts):
            raise ObverseError(
                f"Every row of {production.name} has a label, so none is left to label."
            )
        self._out, self._production = out, production
        text_column, self.label_column = named_columns(training)
        first = production.files[0]
        own = [first.columns[at] for at in each_place(first.text_at)]
        texts = fields_of(text_column) if any(map(str.isdigit, own)) else own
        self._places = {file.name: self._layout(file, texts) for file in production.files}
        self._columns = list(dict.fromkeys(c for one in self._places.values() for c in one))
        self._header = [*(name for name, _ in self._columns), self.label_column]
        if out.is_file() and out.stat().st_size and not self._is_untouched():
            raise ObverseError(
                f"--to-label would overwrite {out}, which may hold your labels. Choose another "
                f"name, and to use those labels, add --production {out}."
            )

    def write(self, texts: Sequence[Record], raw_cells: bool = False) -> None:
        """Write production's rows with these `texts`. `raw_cells` leaves formulas unescaped."""
        rows, row_of = [], dict(zip(self._production.texts, self._production.rows, strict=True))
        for row in (row_of[text] for text in texts):
            at = self._places[row.file.name]
            rows.append([*(row.cells[at[c]] if c in at else "" for c in self._columns), ""])
        try:
            write_table(self._header, 0, rows, self._out, TO_EDIT._replace(raw=raw_cells))
        except ObverseError as error:
            raise ObverseError(str(error).replace("--out", "--to-label", 1)) from None

    @staticmethod
    def _layout(file: ProductionFile, texts: Sequence[str]) -> dict[Column, int]:
        """The place of each column of a `file` but its label. The text gets the names `texts`."""
        renamed = dict(zip(each_place(file.text_at), texts, strict=True))
        earlier, places = Counter(texts), {}
        for at, name in enumerate(file.columns):
            if at in renamed:
                places[renamed[at], 0] = at
            elif at not in file.label_places:
                name = f"column {name}" if name.isdigit() else name
                places[name, earlier[name]] = at
                earlier[name] += 1
        return places

    def _is_untouched(self) -> bool:
        """Whether the file is an earlier one of these, with nothing in its label column."""
        try:
            with open_table(self._out, self.label_column) as table:
                same = table.columns == self._header
                return same and not any(cells[-1].strip() for _, cells in table.rows())
        except ObverseError:
            return False
