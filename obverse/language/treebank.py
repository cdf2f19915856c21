"""Raw text in the style of the Stanford Sentiment Treebank, which word-level networks read."""

import re

_WORD = re.compile(r"\w+(?=n't)|n't|'(?:s|re|ve|ll|d|m)\b|\w+(?:-\w+)*|\.\.\.|[^\w\s]")


def treebank_words(text: str) -> list[str]:
    """Lower case, with punctuation and clitics as words of their own."""
    return _WORD.findall(text.lower().replace("’", "'"))
