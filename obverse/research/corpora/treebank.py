"""Tokenises raw text in the style of the Stanford Sentiment Treebank, for word-level networks."""

import re

_WORD = re.compile(r"\w+(?=n't)|n't|'(?:s|re|ve|ll|d|m)\b|\w+(?:-\w+)*|\.\.\.|[^\w\s]")


def treebank_words(text: str) -> list[str]:
    """Split `text` into lower-case words. Punctuation and clitics such as "n't" stand alone."""
    return _WORD.findall(text.lower().replace("’", "'"))
