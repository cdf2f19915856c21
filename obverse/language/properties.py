"""Properties of a whole text, such as its length."""

from collections.abc import Callable

import regex


def _share_of(pattern: str) -> Callable[[str], float]:
    runs = regex.compile(f"{pattern}+")
    return lambda text: sum(map(len, runs.findall(text))) / max(1, len(text))


PROPERTIES: dict[str, Callable[[str], float]] = {
    "length": len,
    "capital letters": _share_of(r"\p{Lu}"),
    "digits": _share_of(r"\d"),
    "punctuation": _share_of(r"\p{P}"),
    "exclamation marks": _share_of("[!！]"),
    "question marks": _share_of("[?？؟]"),
    "line breaks": _share_of(r"\n"),
    "emoji": _share_of(r"\p{Emoji_Presentation}"),
}
"""The length is in characters, and each other property is a share of them."""
