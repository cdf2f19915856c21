"""What a label's name says, if anything."""

import re
from typing import Any

_WORD_BREAK = re.compile(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])")
_SAY_NOTHING = frozenset(
    "label labels class category cat group type cluster topic intent tag yes true false none other "
    "others neither zero one two".split()
)
_ABBREVIATIONS = {"pos": "positive", "neg": "negative", "neu": "neutral"}


def name_in_words(label: Any) -> str | None:
    """The words of a `label`, as `lost card` for `lost_card`. None for one such as `0` or `yes`."""
    words = [word.lower() for word in _WORD_BREAK.split(str(label)) if word]
    if all(word in _SAY_NOTHING or (len(word) < 3 and word.isascii()) for word in words):
        return None
    return " ".join(_ABBREVIATIONS.get(word, word) for word in words)
