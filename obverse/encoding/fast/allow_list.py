"""Checks an encoder's settings against lists of known settings."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from obverse.encoding.config_files import read_json

AllowList = Mapping[str, Sequence[Any] | None]
"""Each known setting's accepted values, or None if any value is accepted."""


class Declined(Exception):
    """The fast path cannot promise the vectors of sentence-transformers. The message says why."""


def any_value(names: str) -> AllowList:
    """An allow-list that accepts any value for each of the space-separated `names`."""
    return dict.fromkeys(names.split())


def require_known(source: str, settings: Mapping[str, Any], known: AllowList) -> None:
    """Raise `Declined` at the first setting, or value, that is not on the list.

    Args:
        source: The file that the settings are from, for the message.
        settings: What the file says.
        known: What it may say.
    """
    for name, value in settings.items():
        accepted = known.get(name, ())
        if accepted is not None and value not in accepted:
            raise Declined(f"its {source} sets {name} to {json.dumps(value):.60}")


def read_known(folder: Path, name: str, known: AllowList) -> dict[str, Any]:
    """The settings in the file `name` in `folder`, all of which must be `known`."""
    settings: dict[str, Any] = read_json(folder, name)
    require_known(name, settings, known)
    return settings
