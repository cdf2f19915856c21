"""Two text fields, such as a claim and its evidence, held as one string.

Pairs, folds, phrases and caches then treat both kinds of row alike. The fields are taken apart
again where a model reads them, and where a table is written. The names of two columns are joined
in the same way.
"""

from collections.abc import Callable, Sequence

from obverse.errors import ObverseError

SEPARATOR = "\N{TRIPLE VERTICAL BAR DELIMITER}"
MOST_FIELDS = 2
_STAND_IN = "|||"


def join_fields(fields: Sequence[str]) -> str:
    """One or two `fields` as one text. It is empty if they all are."""
    if len(fields) == 1:
        return fields[0]
    parts = [field.replace(SEPARATOR, _STAND_IN).strip() for field in fields]
    return f" {SEPARATOR} ".join(parts).strip() if any(parts) else ""


def split_fields(text: str) -> tuple[str, ...]:
    """The fields of a `text`: two if `join_fields` made it of two, and otherwise itself."""
    return two_fields(text) if SEPARATOR in text else (text,)


def two_fields(text: str) -> tuple[str, str]:
    """Both fields of a `text`. The second is empty if it has only one."""
    first, _, second = text.partition(SEPARATOR)
    return first.strip(), second.strip()


def in_each_field(change: Callable[[str], str], text: str) -> str:
    """The `text` with a `change` made to each of its fields alone."""
    return join_fields([change(field) for field in split_fields(text)])


def join_columns(names: str | Sequence[str] | None) -> str | None:
    """The name, or the `names`, of the text columns as one. None if there is none."""
    if names is None or isinstance(names, str):
        return names
    if len(names) > MOST_FIELDS:
        raise ObverseError(
            f"--text names {len(names)} columns, and the limit is {MOST_FIELDS}. Join some of "
            "them into one first."
        )
    if len(names) > 1 and not all(name.strip() for name in names):
        raise ObverseError("--text needs the name of a column.")
    return join_fields(names) if names else None


def quoted_columns(name: str) -> str:
    """The `name` of one or two text columns, for a message."""
    return " and ".join(map(repr, split_fields(name)))


UNNAMED = join_fields(["first", "second"])
"""The name of two fields that came from Python with no names."""
