"""Patterns with slots: a fixed phrase beside names or numbers that vary, as in a dateline."""

from collections import Counter
from collections.abc import Sequence

import regex

from obverse.audit.cues import Candidate
from obverse.language.segments import SENTENCE_END
from obverse.records import FIELD_MARK, Record, joined

_PIECE = regex.compile(r"\d+(?:[.,:/-]\d+)*\b|\p{Lu}{1,2}\.|\w+(?:['’-]\w+)*|\s+|\S")
_LINE_END = regex.compile(rf"\s*(?:\n|{FIELD_MARK})")
_ENDS_SENTENCE = regex.compile(rf"{SENTENCE_END}$")
_SPACED_SLOT = regex.compile(r"(?:\\s\+)?(\.\{0,\d+\}\?)(?:\\s\+)?")
_BETWEEN_NAMES = frozenset(" ,/&")
_NEARLY_ALL = 0.8
_CONTEXT, _NARROWEST_SLOT = 100, 40  # in characters


def slot_pattern(candidate: Candidate, texts: Sequence[Record]) -> str:
    """A regular expression for a phrase with the slots around it, or "" if it has none.

    Args:
        candidate: The phrase, such as `(Reuters) -`.
        texts: The texts that it occurs in, such as `LIMA (Reuters) - The mayor said`.
    """
    befores, afters = [], []
    for row, start, end, _ in candidate.occurrences:
        line = joined(texts[row])
        before = _LINE_END.split(line[max(0, start - _CONTEXT) : start])[-1]
        befores.append(_pieces(before)[::-1])
        afters.append(_pieces(_LINE_END.split(line[end : end + _CONTEXT])[0]))
    left = _grown(befores, "(?m)^")
    right = [] if _ENDS_SENTENCE.search(candidate.phrase) else _grown(afters, "$")
    if not left and not right:
        return ""
    pattern = "".join([*left[::-1], literal(candidate.phrase), *right])
    pattern = _SPACED_SLOT.sub(r"\1", pattern)  # a slot takes its spaces, so that it may be empty
    return f"(?m){pattern}" if right[-1:] == ["$"] and left[-1:] != ["(?m)^"] else pattern


def literal(text: str) -> str:
    """A regular expression for a `text`, in which any white space matches any other."""
    escaped = regex.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
    return regex.sub(r"\s+", r"\\s+", escaped)


def _pieces(text: str) -> list[str]:
    return [" " if piece.isspace() else piece for piece in _PIECE.findall(text)]


def _grown(sides: list[list[str]], anchor: str) -> list[str]:
    """The parts of a pattern for what nearly all `sides` start with, as far as their last slot.

    A slot of names needs something fixed on its far side: more text, or the `anchor` that ends the
    line. Growing stops at the end of a sentence.
    """
    parts, kept, needed = list[str](), 0, _NEARLY_ALL * len(sides)
    is_open = False
    while True:
        [(piece, count)] = Counter("".join(side[:1]) for side in sides).most_common(1)
        if count >= needed:
            if not piece or _ENDS_SENTENCE.fullmatch(piece):
                return [*parts, literal(piece) or anchor] if is_open else parts[:kept]
            parts.append(literal(piece))
            sides = [side[1:] for side in sides if side[:1] == [piece]]
            if piece != " " and kept + is_open:
                kept, is_open = len(parts), False
            continue
        slots = [_slot(side) for side in sides]
        if is_open or sum(map(bool, slots)) < needed:
            return parts[:kept]
        filled = sorted(("".join(slot) for slot in slots if slot), key=len)
        sides = [side[len(slot) :] for side, slot in zip(sides, slots, strict=True) if slot]
        if all(map(str.isdigit, filled)):
            parts.append(r"\d+")
            kept = len(parts)
        else:
            parts.append(f".{{0,{max(_NARROWEST_SLOT, len(filled[-1]))}}}?")
            is_open = True


def _slot(side: list[str]) -> list[str]:
    """The names and numbers that a `side` starts with."""
    length = 0
    for place, piece in enumerate(side):
        if piece[0].isupper() or piece[0].isdigit():
            length = place + 1
        elif piece not in _BETWEEN_NAMES:
            break
    return side[:length]
