"""The English grammar that swapping one term for another must keep."""

import re

from obverse.language.english import FUNCTION_WORDS, plain

_NEXT_WORD = re.compile(
    r"(?:(?:/| or )(?:his|her)\b)?[ \t]+[\"“‘'$€£#]?(\w[\w'’-]*)", re.IGNORECASE
)
_NEVER_OWNED = (FUNCTION_WORDS | {"not", "too"}) - {"every", "one", "other", "will"}
# These may be owned, but far more often follow an object, as in "call her back".
_AFTER_AN_OBJECT = frozenset(
    """
    again all alone already always angry anymore anything anyway away back both come cry directly
    earlier either enough even ever every everything feel get go happy immediately instead just know
    later laugh leave more much never no nothing now often once one personally please properly
    quickly really recently sad say see several something soon sorry stay take tell think
    today tomorrow tonight twice understand very wait well without yesterday
    """.split()
)
_ARTICLE = re.compile(r"(?<![\w'’-])(an?)(\s+)\Z", re.IGNORECASE)
_VOWEL_SOUND = re.compile("[aio]|e(?!u)|un(?!i)", re.IGNORECASE)
_LOOK_BACK = 8


def precedes_a_noun(pronoun: str, text: str, end: int) -> bool:
    """Whether a `pronoun` that stops at `end` in the `text` is used as in "her card".

    It is judged by the next word alone, so "gave her flowers" is taken for such a use too.
    """
    if not (found := _NEXT_WORD.match(text, end)):
        return False
    following = plain(found[1])
    return following not in _NEVER_OWNED and (pronoun == "his" or following not in _AFTER_AN_OBJECT)


def followed_by(before: str, term: str) -> str:
    """The text `before` and then a built-in `term`, with any "a" or "an" made to fit it."""
    if not (found := _ARTICLE.search(before, max(0, len(before) - _LOOK_BACK))):
        return before + term
    ending = ("N" if found[1].isupper() and term.isupper() else "n") * bool(
        _VOWEL_SOUND.match(term)
    )
    return f"{before[: found.start() + 1]}{ending}{found[2]}{term}"
