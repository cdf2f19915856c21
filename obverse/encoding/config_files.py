"""Reads the JSON files in a pretrained model's folder."""

import json
from pathlib import Path
from typing import Any


def read_json(folder: Path, name: str) -> Any:
    """The content of the file `name` in `folder`, or an empty dictionary if there is none."""
    path = folder / name
    return json.loads(path.read_bytes()) if path.exists() else {}


def is_bert_or_roberta(folder: Path) -> bool:
    """Whether the model in `folder` is of a type that the fast path can run at all."""
    try:
        return read_json(folder, "config.json").get("model_type") in ("bert", "roberta")
    except (OSError, ValueError, AttributeError):
        return False
