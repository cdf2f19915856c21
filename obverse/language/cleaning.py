"""Takes out of a text what a model is to ignore: phrases, patterns and kinds of boilerplate.

`obverse export` ships this file, so it takes nothing from Obverse but its error. Saved models
clean with it too, so a change to what it matches changes their answers.
"""

import time
import unicodedata
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import Literal, NamedTuple, TypeVar

import regex

from obverse.errors import ObverseError

_Record = TypeVar("_Record", str, str | tuple[str, str])

# A letter of a script that puts spaces between its words. In the others, each letter is a word.
_LETTER = r"[\w--[\p{lb=ID}\p{lb=CJ}\p{lb=SA}\p{lb=NS}]]"
# Our own patterns take linear time: each repeat is possessive or bounded, or ends where the next
# match could start.
_REST_OF_LINK = rf"[{_LETTER}[!-~]--[<>\"]]*[{_LETTER}/=#&%+~-]"
_LINK = (
    rf"(?=[\w.+-]{{1,64}}?[.@:][\w/])"  # only saves time
    rf"(?:(?i:https?://|ftp://|(?<![a-z0-9])www\.){_REST_OF_LINK}"
    rf"|(?<![{_LETTER}.+-])[{_LETTER}.+-]++@[{_LETTER}-]++(?:\.[{_LETTER}-]++)++"
    rf"|(?<![{_LETTER}@-]|[{_LETTER}-]\.)[A-Za-z0-9-]++(?:\.[A-Za-z0-9-]++)++"
    r"(?i:(?<=\.(?:com|org|net|edu|gov|io|co\.uk))|(?<=\.[a-z]{2,7})(?=/\w))"
    rf"(?:(?=/){_REST_OF_LINK}|/)?)"
)
_OUTSIDE_LINKS = rf"{_LINK}(*SKIP)(*FAIL)|"
_HEADER = (
    r"(?i:from|to|cc|bcc|subject|date|sent|sender|received|references|organization|lines|path"
    r"|newsgroups|distribution|importance|precedence|status|keywords|xref"
    r"|(?:x|content|list|message|mime|reply|in-reply|return|user|thread)-[\w-]++)"
    r"|[A-Z][A-Za-z]*+(?:-[A-Z][A-Za-z.]*+)++"
)

KINDS = {
    # A text of one line is never taken for a header.
    "headers": rf"(?:\A(?=.*+\n)|(?<=\n))(?:(?:{_HEADER}):|From \S++ ++\w{{3}} \w{{3}} [ \d]\d )"
    r".*+(?:\n[ \t]++\S.*+)*+",
    "quotes": r"(?m)^[ \t]*+(?:>(?![\d:=_]).*+|On .{1,200}\bwrote:[ \t]*+$"
    r"|.{1,200}\b(?:wrote|writes):(?=[ \t\n]{1,8}>)|-{2,}+ ?(?i:original message) ?--(?s:.*+))",
    "markup": r"(?is)<(script|style)\b[^<>]*+>(?:(?!</?\1\b).)*+</\1\s*+>"
    r"|<!--(?:(?!<!--|-->).)*+-->|<[/!]?[a-z][\w:-]*+(?:\s[^<>]*+|/)?>"
    r"|&(?:#\d{1,7}|#x[\da-f]{1,6}|[a-z]{2,8});|(?<![^\n])#{1,6}(?= )|`{3,}+|\*{2,}+",
    "links": _LINK,
    "handles": rf"{_OUTSIDE_LINKS}(?<![{_LETTER}@])(?:@\w++)++",
    "hashtags": rf"{_OUTSIDE_LINKS}(?<![{_LETTER}&#])(?:#(?!\d++\b)\w++)++",
    "numbers": rf"{_OUTSIDE_LINKS}(?<!{_LETTER}|\d[.,])\d++(?!{_LETTER})"
    rf"(?:[.,:/-]\d++(?!{_LETTER}))*+",
}
"""The pattern of each kind that `--strip` takes. They need the flag `regex.V1`."""

_PIECE = regex.compile(rf"{_LINK}|{_LETTER}+|\S", regex.V1)
_LOOKALIKES = dict.fromkeys("’‘`´", "'") | dict.fromkeys("“”„", '"') | dict.fromkeys("‐‑–—", "-")
_CLOSING = regex.compile(r"[\p{Terminal_Punctuation})]*")
_RUN_TOGETHER = regex.compile(rf"[{_LETTER}.,;:!?]{_LETTER}", regex.V1)
_FEW_PHRASES = 16
_MOST_ROUNDS = 8  # a bound keeps the time linear, however deeply a text nests its phrases
_SECONDS, _SECONDS_A_CHARACTER = 1.0, 2e-6  # for one text
_MEAN_SECONDS, _MEAN_SECONDS_A_CHARACTER = 5e-3, 2e-5  # for many, once `_SECONDS` are used up


class Cue(NamedTuple):
    """One thing to take out.

    Attributes:
        choice: The choice of training that names it. With hyphens, that is its flag.
        value: The phrase, the pattern or the kind, as it was given.
    """

    choice: Literal["ignore", "ignore_pattern", "strip"]
    value: str


class Found(NamedTuple):
    """A `cue`, and where it `start`s and `end`s in a text."""

    start: int
    end: int
    cue: Cue


@dataclass
class _Node:
    """A place in the trie of phrases: those that end here, and where each next piece leads."""

    cues: list[Cue] = field(default_factory=list)
    next: dict[str, "_Node"] = field(default_factory=dict)


class Cleaning:
    """Called on a text, or on a tuple of fields, it gives what the encoder is to read.

    Whatever any cue matches is taken out at once, so their order does not matter. That is repeated
    for what then appears, but a pattern is applied only once, or `^\\w+` would take every word.

    Args:
        phrases: Plain text. It matches whole words in any letter case and spacing, with straight or
            curly quotes and with any dash, and never a part of a link or of an e-mail address.
        patterns: Regular expressions, in Python's syntax.
        kinds: Keys of `KINDS`.

    Attributes:
        cues: All of those. A cleaning that has none is false, and changes nothing.
    """

    def __init__(
        self, phrases: Iterable[str] = (), patterns: Iterable[str] = (), kinds: Iterable[str] = ()
    ) -> None:
        self.phrases, self.patterns, self.kinds = (
            list(dict.fromkeys(given)) for given in (phrases, patterns, kinds)
        )
        self._trie, self._needed = _Node(), set[str]()
        self.cues = list(map(self._add_phrase, self.phrases))
        self._compiled = {Cue("ignore_pattern", one): _compile(one) for one in self.patterns}
        self._compiled |= {Cue("strip", k): regex.compile(KINDS[k], regex.V1) for k in self.kinds}
        self.cues += self._compiled
        self._overtime = dict.fromkeys(self._compiled, 0.0)

    def __bool__(self) -> bool:
        return bool(self.cues)

    @property
    def arguments(self) -> dict[str, list[str]]:
        """What makes the same cleaning again, to store as JSON."""
        return {"phrases": self.phrases, "patterns": self.patterns, "kinds": self.kinds}

    def __call__(self, text: _Record) -> _Record:
        """The `text` without the cues. If nothing is left of any field, that is ""."""
        if not self.cues:
            return text
        if isinstance(text, str):
            return self._clean(text)
        first, second = map(self._clean, text)
        return (first, second) if first or second else ""

    def find(self, text: str, but: Collection[Cue] = ()) -> list[Found]:
        """Each match in one `text` of any cue `but` some patterns, in order. They may overlap."""
        matches = (self._matches(cue, text) for cue in self._compiled if cue not in but)
        return sorted(chain(self._phrases_in(text), *matches), key=lambda f: (f.start, -f.end))

    def _clean(self, text: str) -> str:
        text, applied = text.strip(), set[Cue]()
        for _ in range(_MOST_ROUNDS):
            if not (found := self.find(text, but=applied)):
                break
            applied |= {one.cue for one in found if one.cue.choice == "ignore_pattern"}
            text = cut(text, (one[:2] for one in found))
        return text

    def _add_phrase(self, phrase: str) -> Cue:
        if not (pieces := _pieces(unicodedata.normalize("NFC", phrase))):
            raise ObverseError("A phrase or term cannot be empty.")
        node = self._trie
        for piece in pieces:
            node = node.next.setdefault(piece, _Node())
        node.cues.append(cue := Cue("ignore", phrase))
        self._needed.add(max(pieces, key=len).strip("'\"-"))  # their lookalikes match too
        return cue

    def _phrases_in(self, text: str) -> Iterator[Found]:
        """The time does not grow with the number of phrases. With few, most texts are skipped."""
        if len(self._needed) <= _FEW_PHRASES:
            folded = text.casefold()
            if not any(piece in folded for piece in self._needed):
                return
        pieces, spans = _pieces(text), list[tuple[int, int]]()
        for first in [at for at, piece in enumerate(pieces) if piece in self._trie.next]:
            node = self._trie
            for last in range(first, len(pieces)):
                if pieces[last] not in node.next:
                    break
                node = node.next[pieces[last]]
                for cue in node.cues:
                    spans = spans or [match.span() for match in _PIECE.finditer(text)]
                    yield Found(spans[first][0], spans[last][1], cue)

    def _matches(self, cue: Cue, text: str) -> list[Found]:
        is_ours, seconds = cue.choice == "strip", _SECONDS + _SECONDS_A_CHARACTER * len(text)
        due = time.thread_time() + _MEAN_SECONDS + _MEAN_SECONDS_A_CHARACTER * len(text)
        with suppress(TimeoutError):
            matches = self._compiled[cue].finditer(text, timeout=None if is_ours else seconds)
            found = [Found(match.start(), match.end(), cue) for match in matches if match[0]]
            # Half a second on every text would never pass the limit for one, and never finish.
            self._overtime[cue] = max(0.0, self._overtime[cue] + time.thread_time() - due)
            if is_ours or self._overtime[cue] <= _SECONDS:
                return found
        self._overtime[cue] = 0.0  # a server's next request starts afresh
        raise ObverseError(
            f"--ignore-pattern '{cue.value}' is too slow: it passed its time limit on a text of "
            f"{len(text):,} characters. Avoid a repeat inside a repeat, as in (\\w+ ?)+, and write "
            ".{0,80} in place of .*"
        )


def cut(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """The `text` without some `spans`, each a start and an end. They come in order.

    Of the white space on the two sides of a cut, the wider stays. Closing punctuation that touches
    the end of a cut goes with it, unless it still has a clause to close.
    """
    parts, position = [], 0
    for start, end in spans:
        parts += [text[position:start]] if start >= position else []
        position = max(position, end)
    kept, gap = list[str](), ""
    for at, part in enumerate([*parts, text[position:]]):
        last = kept[-1][-1] if kept else ""
        closing = _CLOSING.match(part)[0] if at else ""
        if closing and (_CLOSING.fullmatch(last) or "\n" in gap):
            part, closing = part.removeprefix(closing), ""
        words = part.strip()
        before, _, after = part.partition(words) if words else (part, "", "")
        gap = "" if closing else max(gap, before, key=lambda one: (one.count("\n"), len(one)))
        if words:
            gap = gap or " " * bool(_RUN_TOGETHER.match(last + words[0]))
            kept += [gap * bool(last), words]
            gap = after
    return "".join(kept)


def _pieces(text: str) -> list[str]:
    """The words, links and marks of a `text`, each in the one form in which they are compared."""
    return [_LOOKALIKES.get(piece) or piece.casefold() for piece in _PIECE.findall(text)]


def _compile(pattern: str) -> "regex.Pattern[str]":
    try:
        compiled = regex.compile(unicodedata.normalize("NFC", pattern))
    except (regex.error, ValueError, RecursionError) as error:
        raise ObverseError(
            f"--ignore-pattern '{pattern}' is not a regular expression: {error}. For plain text, "
            "use --ignore."
        ) from None
    if compiled.match(""):
        raise ObverseError(
            f"--ignore-pattern '{pattern}' matches the empty text. Make it need at least one "
            "character, as with + in place of *."
        )
    return compiled
