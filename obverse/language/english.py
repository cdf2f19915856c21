"""What the editor knows of English: its alphabet, its function words, and negation."""

import re
import unicodedata

from obverse.language.words import Draft

AUXILIARIES = frozenset("is are was were am do does did will would could should might must".split())
FUNCTION_WORDS = AUXILIARIES | frozenset(
    """
    a an the this that these those some any each every another other such i me my mine we us our you
    your he him his she her it its they them their itself himself herself themselves who whom whose
    which what when where why how there here of in on at by for from to into onto with about as than
    over under between through during before after up down out off and or so if because while since
    until then be been being have has had having can may shall ca wo ve re ll one also it's i'm i've
    i'd i'll he's she's that's there's they're you're we're we've you'll you've but yet though
    although above
    """.split()
)

_WITHOUT_NEGATION = {
    "not": "",
    "n't": "",
    "cannot": "can",
    "can't": "can",
    "won't": "will",
    "ain't": "is",
}
_TREEBANK_STEMS = {"ca": "can", "wo": "will", "ai": "is"}
_NEGATORS_TO_MASK = frozenset(
    {"no", "never", "nothing", "without", "hardly", "neither", "nor", "none"}
)
_NOT_NEGATING = frozenset({"only", "just", "least"})  # as in "not only"
_CLAUSE_BREAK = re.compile(r"[,;:.!?()]|--")
_WORDS_IN_SCOPE = 5
_LONGEST_WORD = 100  # BERT's tokenizer reads a longer one as the unknown token

# Words of no particular subject: the yardstick for how near a word comes to a label.
ORDINARY_WORDS = """
    table house went because green water number people city often open window year between small
    make three music paper road child early system question answer north river with during said took
    place street month letter group part line name hand
    """.split()


def plain(word: str | None) -> str:
    """`word` in lower case with straight apostrophes, for look-ups. A mask (None) gives ""."""
    return (word or "").lower().replace("’", "'")


def could_be_english(word: str) -> bool:
    """Whether `word` is in Latin letters alone, and of a word's length.

    Chinese, Japanese and Thai have no spaces, so one of their "words" may be a whole sentence.
    """
    return len(word) <= _LONGEST_WORD and all(_is_latin(c) for c in word if c.isalpha())


def mostly_latin(text: str) -> bool:
    """Whether at least half of `text`'s letters are Latin. A wide (East Asian) one counts twice."""
    if text.isascii():
        return True
    balance = sum(
        1 if _is_latin(letter) else -2 if unicodedata.east_asian_width(letter) == "W" else -1
        for letter in filter(str.isalpha, text)
    )
    return balance >= 0


def _is_latin(letter: str) -> bool:
    return ord(letter) <= 0xFF or unicodedata.name(letter, "").startswith("LATIN")


def is_negator(word: str) -> bool:
    """Whether `word`, in its `plain` form, is a negation such as "not", "never" or "isn't"."""
    return word in _WITHOUT_NEGATION or word in _NEGATORS_TO_MASK or word.endswith("n't")


def negations(draft: Draft) -> dict[int, range]:
    """Map the place of each unedited negator in `draft` to its scope: the places that it negates.

    A scope is the next few words, up to punctuation or "but".
    """
    words, found = [plain(cell.word) for cell in draft.cells], {}
    for place, word in enumerate(words):
        following = words[place + 1 : place + 2]
        if is_negator(word) and not draft.cells[place].edited and not _NOT_NEGATING & {*following}:
            end = place + 1
            while end < min(len(words), place + 1 + _WORDS_IN_SCOPE):
                if words[end] == "but" or _CLAUSE_BREAK.search(draft.cells[end].gap):
                    break
                end += 1
            found[place] = range(place + 1, end)
    return found


def affirmed(draft: Draft, place: int) -> dict[int, str | None]:
    """The edits for `Draft.write` that remove the negator at `place` in `draft`.

    "Not" is deleted and "can't" becomes "can". A negator that needs another word in its place,
    such as "never", is masked.
    """
    word = plain(draft.cells[place].word)
    before = plain(draft.cells[place - 1].word) if place else ""
    if word in _NEGATORS_TO_MASK or (word == "not" and not place):
        return {place: None}
    edits: dict[int, str | None] = {place: _WITHOUT_NEGATION.get(word, word.removesuffix("n't"))}
    # The Treebank writes "can't" as "ca n't".
    if word == "n't" and before in _TREEBANK_STEMS:
        edits[place - 1] = _TREEBANK_STEMS[before]
    return edits


def auxiliary_before(draft: Draft, place: int) -> int | None:
    """Where `draft` has an auxiliary verb after which "not" would negate the word at `place`."""
    for earlier in range(place - 1, max(-1, place - _WORDS_IN_SCOPE), -1):
        word = plain(draft.cells[earlier].word)
        if is_negator(word) or _CLAUSE_BREAK.search(draft.cells[earlier + 1].gap):
            break
        if word in AUXILIARIES or word in ("it's", "that's", "i'm"):
            return earlier
    return None
