"""A command's JSON as Python objects: keys are attributes, and tables become data frames."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from obverse.extras import require
from obverse.report.notebook import rows_html

if TYPE_CHECKING:
    import pandas
    import polars

# The keys that may hold figures by name, each with the column that its table gives the names.
_BY_NAME = {"classes": "label", "groups": "group"}


class Facts(dict[Any, Any]):
    """A JSON object, whose keys are also attributes.

    Attributes:
        optional: The keys that the JSON leaves out where they do not apply. As attributes they are
            then None.
    """

    optional: ClassVar[tuple[str, ...]] = ()

    def __init__(self, facts: dict[Any, Any]) -> None:
        super().__init__({key: _wrapped(key, value) for key, value in facts.items()})

    def __getattr__(self, name: str) -> Any:
        # A key may be a user's label, which must not pass for a hook such as `_repr_html_`.
        if not name.startswith("_") and (name in self or name in self.optional):
            return self.get(name)
        raise AttributeError(f"There is no {name!r} among {list(self)}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(key for key in self if isinstance(key, str)), *self.optional]


class Tabular:
    """What has rows, to give as a data frame or to show in a notebook."""

    def to_dicts(self) -> list[dict[str, Any]]:
        """The rows, in plain dicts and lists."""
        raise NotImplementedError

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a pandas data frame, with a column for each key."""
        require("`to_pandas`", "pandas")
        import pandas

        return pandas.DataFrame(self.to_dicts())

    def to_polars(self) -> "polars.DataFrame":
        """The rows as a polars data frame, with a column for each key."""
        require("`to_polars`", "polars")
        import polars

        return polars.DataFrame(self.to_dicts(), infer_schema_length=None, strict=False)

    def _repr_html_(self) -> str:
        return rows_html(self.to_dicts())


class Table(Tabular, list[Facts]):
    """A JSON list of objects, such as an audit's `phrases`."""

    def to_dicts(self) -> list[dict[str, Any]]:
        return list(map(_plain, self))


class NamedRows(Tabular, Facts):
    """Figures by name, such as those of each of the `classes`. `column` holds the names."""

    def __init__(self, facts: dict[Any, Any], column: str) -> None:
        dict.__init__(self, {name: Facts(row) for name, row in facts.items()})
        self._column = column

    def to_dicts(self) -> list[dict[str, Any]]:
        return [{self._column: name, **_plain(row)} for name, row in self.items()]


def _wrapped(key: Any, value: Any) -> Any:
    if isinstance(value, Facts):
        return value
    if isinstance(value, dict):
        return NamedRows(value, _BY_NAME[key]) if key in _BY_NAME else Facts(value)
    if isinstance(value, list | tuple):
        items = [_wrapped(None, item) for item in value]
        return Table(items) if all(isinstance(item, Facts) for item in items) else items
    return value.item() if isinstance(value, np.generic) else value


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else value
