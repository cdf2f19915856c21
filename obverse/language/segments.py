"""Letters, words and sentence ends in any script, by the Unicode properties in `regex`."""

import regex

from obverse.records import Record, joined

UNSPACED = r"[\p{Line_Break=ID}\p{Line_Break=CJ}\p{Line_Break=SA}\p{Line_Break=NS}]"
"""A pattern for a character of a script with no spaces, where a word may end anywhere."""

LETTER = rf"[\w--{UNSPACED}]"
"""A pattern for a letter of any other script. It needs the flag `regex.V1`."""

SENTENCE_END = r"\p{Sentence_Terminal}"
"""A pattern for a mark that ends a sentence, such as `.`, `。` or `؟`."""

_WORD = regex.compile(rf"[\w&&{UNSPACED}]\p{{M}}*|[\S--[\w&&{UNSPACED}]]+", regex.V1)
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation})]")
_NO_SPACE = regex.compile(rf"[[\w&&{UNSPACED}][\p{{P}}&&[\p{{ea=W}}\p{{ea=F}}]]]", regex.V1)


def word_spans(text: str) -> list[tuple[int, int]]:
    """Where each word of the `text` starts and ends, with its punctuation.

    In a script with no spaces, each letter counts as a word.
    """
    return [match.span() for match in _WORD.finditer(text)]


def count_words(text: Record) -> int:
    """The number of `word_spans` in the `text`."""
    line = joined(text)
    return len(line.split() if line.isascii() else _WORD.findall(line))


def is_closing(character: str) -> bool:
    """Whether the `character` ends a clause or a sentence, and so takes no space before it."""
    return bool(_CLOSING.match(character))


def join_words(before: str, after: str) -> str:
    """The text `before` and the text `after`, with a space unless both sides' scripts have none."""
    unspaced = _NO_SPACE.match(before[-1:]) and _NO_SPACE.match(after[:1])
    unspaced = unspaced and not is_closing(after[0])  # or it would seem to close `before`
    return f"{before}{'' if unspaced else ' '}{after}"
