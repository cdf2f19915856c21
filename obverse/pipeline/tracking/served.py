"""The script that MLflow runs to load a registered model. Nothing is pickled."""

from pathlib import Path
from typing import Any

import pandas as pd
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from obverse.model.folder import load_model


class ServedModel(PythonModel):
    """Takes a list of texts, or a table with a text column. Gives the columns of `predict`."""

    def load_context(self, context: Any) -> None:
        self.model = load_model(Path(context.artifacts["model"]))

    # MLflow would turn type hints on this method into a schema that refuses one form of input.
    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        table = pd.DataFrame(model_input)
        named = [name for name in (self.model.text_column, "text") if name in table.columns]
        if not named and len(table.columns) != 1:
            raise ValueError("Send a list of texts, or a table with a column called 'text'.")
        texts = table[named[0] if named else table.columns[0]]
        rows = self.model.predict_rows(["" if pd.isna(text) else str(text) for text in texts])
        return pd.DataFrame(rows, columns=self.model.output_columns, dtype=object)


set_model(ServedModel())
