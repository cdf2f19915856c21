"""Finding the edited text in a language model's reply."""

import re

from rapidfuzz import fuzz
from rapidfuzz.distance import LCSseq

from obverse.io.problems import text_key
from obverse.language.segments import word_spans

REFUSED = "the language model refused"
MALFORMED = "the language model's reply was malformed"
NO_EDIT = "the language model's reply was no edit of the text"

_MOST_GROWTH, _SPARE_CHARACTERS = 2, 120
_LEAST_SHARE_KEPT, _WORDS_FREE_TO_CHANGE = 1 / 4, 4

_THINKING = re.compile(r"\A.*</think>\s*", re.S)
_ASSENT = r"(?:sure(?: thing)?|certainly|of course|okay|ok|done|got it)"
_WRAPPINGS = [
    re.compile(pattern, re.S | re.I)
    for pattern in (
        rf"(?:{_ASSENT}|here)\b[^\n]{{0,100}}:\s*\n(.+)",
        rf"{_ASSENT}[!.,](.*)",
        r"(?:here(?:['’]s| is) (?:the|your|an?) |\W{0,2})(?:edited|revised|new)"
        r"(?: text| version| sentence)?\W{0,2}:\**(.+)",
        r"```\w*\n(.+)```",
        r'["“„«「]([^"“”„«»「」]+)["”“»」]',
    )
]
_REFUSAL = re.compile(
    r"(?:(?:i['’]m |i am )?sorry\W+(?:but )?|as an ai\b.{0,40}?)?i(?: can['’]?t| cannot| won['’]t|"
    r"(?: am|['’]m) (?:unable|not able) to) (?:help|assist|comply|fulfil|provide|write|edit|"
    r"rewrite|create|generate|do that)",
    re.I,
)
_ABOUT_THE_EDIT = re.compile(
    r"\b(?:changed|edited|flipped|replaced|revised|rewrote|rewritten|swapped) "
    r"(?:the (?:label|sentence|sentiment|text|words?)\b|[\"“'‘])"
    r"|\b(?:edited|original|revised) (?:sentence|text)\b|\bcounterfactual|\bthe label (?:is|to)\b",
    re.I,
)


class NoReplyError(Exception):
    """One request gave no usable reply, and others still may. The message says why."""


def read_revision(reply: str, original: str) -> str:
    """The edited text in a model's reply, without the words and marks that models put around it.

    Args:
        reply: The reply.
        original: The text that was to be edited. What it has itself is not taken for a wrapping.

    Raises:
        NoReplyError: The reply is a refusal, the original again, or no edit of it.
    """
    text = _unwrapped(reply if _THINKING.match(original) else _THINKING.sub("", reply), original)
    if _REFUSAL.match(text) and not _REFUSAL.match(original):
        raise NoReplyError(REFUSED)
    text = _unwrapped(_without_remarks(text, original), original)
    if text_key(text) == text_key(original):
        raise NoReplyError("the language model returned the text unchanged")
    if not text or len(text) > _MOST_GROWTH * len(original) + _SPARE_CHARACTERS:
        raise NoReplyError(MALFORMED)
    if not _is_edit(text, original):
        raise NoReplyError(NO_EDIT)
    return text


def _unwrapped(text: str, original: str) -> str:
    for wrapping in _WRAPPINGS:
        if (inside := wrapping.fullmatch(text)) and not wrapping.fullmatch(original):
            text = inside[1].strip()
    return text


def _without_remarks(text: str, original: str) -> str:
    """The `text` without any first and last lines that only make it less like the `original`."""
    lines = text.split("\n")
    while len(lines) > original.count("\n") + 1:
        candidates = lines, lines[1:], lines[:-1]
        best = max(candidates, key=lambda some: fuzz.ratio("\n".join(some), original))
        if best is lines:
            break
        lines = best
    return "\n".join(lines).strip()


def _is_edit(text: str, original: str) -> bool:
    """Whether the `text` keeps some of the `original`'s words, and does not speak of editing."""
    if _ABOUT_THE_EDIT.search(text) and not _ABOUT_THE_EDIT.search(original):
        return False
    new, old = (
        [re.sub(r"\W", "", one[start:end].casefold()) for start, end in word_spans(one)]
        for one in (text, original)
    )
    longest = max(len(new), len(old))
    kept = LCSseq.similarity(new, old)
    return kept >= _LEAST_SHARE_KEPT * longest or longest - kept <= _WORDS_FREE_TO_CHANGE
