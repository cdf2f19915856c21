"""Rasa's NLU training data, in YAML or in the Markdown of Rasa 1."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.decoding import read_lines
from obverse.io.raw_rows import RawRows, as_text

# `[Leeds](city)`, `[Leeds]{"entity": "city"}` and `[Leeds][{"entity": "city"}]`
_ENTITY = re.compile(r"\[([^\[\]]++)\](?:\([^()]++\)|\{[^{}]++\}|\[\{[^\[\]]++\])")
_COMMENT = re.compile(r"<!--[^<>]*-->")


def is_rasa(lines: list[str], suffix: str) -> bool:
    """Whether a file with these first `lines` and this `suffix` is YAML, or Rasa's Markdown."""
    first = next((line for line in lines if not line.startswith(("#", "---"))), "")
    is_yaml = first.startswith(("version:", "nlu:")) and "nlu:" in map(str.rstrip, lines)
    return is_yaml or suffix in (".yml", ".yaml") or _is_markdown(lines)


def rasa(path: Path, encoding: str, lines: list[str]) -> RawRows:
    """Each example of an intent, without the marks of its entities.

    Args:
        path: The file. Its synonyms, patterns and lookup tables are no examples.
        encoding: Its encoding.
        lines: Its first lines.
    """
    limits.check_size(path.stat().st_size, limits.YAML_BYTES, "a Rasa file")
    text, rows, size = "".join(read_lines(path, encoding)), [], 0
    for example, intent in _markdown(text) if _is_markdown(lines) else _yaml(text):
        # YAML can repeat a block by its name, and so unpack to far more than its size.
        limits.check_size(size := size + len(example) + 1, limits.YAML_BYTES, "a Rasa file")
        rows.append([as_text(_ENTITY.sub(r"\1", example).strip()), as_text(intent)])
    return RawRows("Rasa's NLU data", lambda: iter(rows), ["text", "label"])


def _is_markdown(lines: list[str]) -> bool:
    return lines[0].startswith(("##", "<!--")) and any(s.startswith("## intent:") for s in lines)


def _markdown(text: str) -> Iterator[tuple[str, str]]:
    intent = None
    for line in map(str.strip, _COMMENT.sub("", text).splitlines()):
        if line.startswith("##"):
            kind, _, name = line.lstrip("# ").partition(":")
            intent = name.strip() if kind == "intent" else None
        elif intent is not None and line.startswith(("-", "*", "+")):
            yield line[1:], intent


def _yaml(text: str) -> Iterator[tuple[str, str]]:
    for item in _items(text):
        match item:
            case {"intent": str(intent), "examples": str(block)}:
                for line in map(str.strip, block.splitlines()):
                    if line.startswith("-"):
                        yield line[1:], intent
                    elif line and not line.startswith("#"):
                        raise ObverseError(f"the example {line[:80]!r} does not begin with `- `.")
            case {"intent": str(intent), "examples": list(examples)}:
                for example in examples:
                    example = example.get("text") if isinstance(example, dict) else example
                    if not isinstance(example, str):
                        raise ObverseError(f"an example of the intent {intent!r} has no `text`.")
                    yield example, intent


def _items(text: str) -> list[Any]:
    from ruamel.yaml import YAML, YAMLError

    try:
        with warnings.catch_warnings(action="ignore"):
            # The base loader reads every value as text, so that the intent `no` is not False.
            document = YAML(typ="base", pure=True).load(text)
    except (YAMLError, ValueError, TypeError, AssertionError, OverflowError) as error:
        raise ObverseError(f"it is not valid YAML ({' '.join(str(error).split())}).") from error
    if not isinstance(document, dict) or not isinstance(document.get("nlu"), list):
        raise ObverseError(
            "it is YAML with no list `nlu`. The only YAML that Obverse reads is Rasa's NLU data. "
            "Save the rows as CSV or JSON."
        )
    return document["nlu"]
