"""The script that MLflow runs to load a registered model. Nothing is pickled."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from obverse.io.label_lists import prediction_cell
from obverse.model.folder import load_model
from obverse.records import Record, quoted_columns, record_of
from obverse.tuning.cured_model import CuredModel, is_cured

_ADVICE = 'Send the texts as JSON, such as {"inputs": ["first text", "second text"]}.'


class ServedModel(PythonModel):
    """Takes a list of texts, or a table with the text columns. Gives the columns of `predict`."""

    def load_context(self, context: Any) -> None:
        folder = Path(context.artifacts["model"])
        self.model = CuredModel(folder) if is_cured(folder) else load_model(folder)

    # MLflow would turn type hints on this method into a schema that refuses one form of input.
    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        found = self.model.predict_rows(_texts(model_input, self.model.text_column))
        rows = [[prediction_cell(label), *probabilities] for label, *probabilities in found]
        return pd.DataFrame(rows, columns=self.model.output_columns, dtype=object)


def _texts(request: Any, text_column: Record) -> Sequence[Record]:
    """The texts of a request, as MLflow has parsed it.

    MLflow reads `text/csv` with pandas' defaults, so `007` may arrive as 7, and `NA` or `null` as
    NaN. The spelling is lost by then, and a model signature would not save `NA`. Such a table is
    refused, because a prediction would be for another text than the one that was sent.
    """
    try:
        table = pd.DataFrame(request)
    except ValueError as error:
        raise _refusal("The request is neither a list of texts nor a table.") from error
    if table.shape == (0, 0):
        return []
    if isinstance(fields := text_column, tuple):
        if set(fields) <= set(table.columns):
            table = table[list(fields)]
        elif list(table.columns) != [0, 1]:
            raise _refusal(f"Each row needs the two fields {quoted_columns(text_column)}.")
        both = (_cells(table[name], True) for name in table.columns)
        return [record_of(row) for row in zip(*both, strict=True)]
    named = [name for name in (text_column, "text") if name in table.columns]
    if not named and len(table.columns) != 1:
        raise _refusal(f"The table has no column called {text_column!r}.")
    cells = table[named[0] if named else table.columns[0]]
    is_table = isinstance(request, pd.DataFrame)
    if is_table and not named and cells.empty:
        raise _refusal("The table has no rows. The first line of a CSV file is its header.")
    return _cells(cells, is_table)


def _cells(cells: Any, is_table: bool) -> list[str]:
    if is_table and not all(cell is None or isinstance(cell, str) for cell in cells):
        raise _refusal(
            "The text column has numbers, booleans or missing values. MLflow turns CSV cells "
            "such as 007, NA and null into those."
        )
    return ["" if pd.isna(cell) else str(cell) for cell in cells]


def _refusal(reason: str) -> MlflowException:
    """An error that MLflow answers with status 400. It answers any other with a stack trace."""
    return MlflowException.invalid_parameter_value(f"{reason} {_ADVICE}")


set_model(ServedModel())
