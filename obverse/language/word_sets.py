"""Sets of terms that should be interchangeable, such as the names of groups of people."""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from operator import add
from pathlib import Path

import numpy as np

from obverse.errors import ObverseError
from obverse.language.agreement import followed_by, precedes_a_noun
from obverse.language.phrases import Phrases
from obverse.records import Record, fields_of, record_of

BUILT_IN = {"identity": "identity.toml", "gender": "gender.toml", "names": "names.toml"}

_PARTNERS = 4


@dataclass(frozen=True)
class Form:
    """Terms of one grammatical form, each of which can stand in another's place.

    Attributes:
        terms: The terms that are looked for and swapped.
        neutral: Further terms that name no group. They are swapped in, but never looked for.
        ambiguous: Terms with other common meanings. They are only written into `sentences`.
        sentences: Sentences with `{}` in place of a term, to use beside the user's own texts.
        before_a_noun: Whether it is only for terms that stand before a noun, as in "her card".
    """

    terms: list[str]
    neutral: list[str] = field(default_factory=list)
    ambiguous: list[str] = field(default_factory=list)
    sentences: list[str] = field(default_factory=list)
    before_a_noun: bool = False


class WordSet:
    """Swaps terms for one another. Make one with `word_set`.

    Args:
        name: What the user called it.
        forms: Its terms. A term that is listed twice belongs to the first form that fits it.
        english: Whether "a" and "an" are made to fit a new term.
    """

    def __init__(self, name: str, forms: list[Form], english: bool = False) -> None:
        self.name, self.forms, self._join = name, forms, followed_by if english else add
        self._form_of = {
            (term, form.before_a_noun): form for form in reversed(forms) for term in form.terms
        }
        self.terms = Phrases(term for term, _ in self._form_of)

    def swap(self, text: Record, rng: np.random.Generator, neutral: bool = False) -> Record:
        """The text with each term replaced by a random other, the same one wherever it recurs.

        Args:
            text: The text. It comes back unchanged if it holds no term.
            rng: Draws the replacements.
            neutral: Whether a term may also become one that names no group.
        """
        chosen: dict[tuple[str, bool], str] = {}
        fields = list(fields_of(text))
        for at, field_text in reversed(list(enumerate(fields))):
            for start, end, term in reversed(self.terms.find(field_text)):
                use = term, (term, True) in self._form_of and precedes_a_noun(term, field_text, end)
                form = self._form_of[use]
                others = [one for one in form.terms + form.neutral * neutral if one != term]
                new = chosen.setdefault(use, others[rng.integers(len(others))])
                new = _cased_like(field_text[start:end], term, new)
                fields[at] = self._join(fields[at][:start], new) + fields[at][end:]
        return record_of(fields)

    def sentence_pairs(self, rng: np.random.Generator) -> Iterator[tuple[str, str]]:
        """Each built-in sentence with each term, paired with a few others that `rng` draws."""
        for form in self.forms:
            for sentence in form.sentences * _PARTNERS:
                before, _, after = sentence.partition("{}")
                terms = rng.permutation(form.terms + form.ambiguous).tolist()
                for old, new in zip(terms, [*terms[1:], terms[0]], strict=True):
                    yield self._join(before, old) + after, self._join(before, new) + after


def _cased_like(typed: str, listed: str, new: str) -> str:
    """`new` in the letter case that the user gave to the term that it replaces."""
    if typed == listed:
        return new
    if typed.isupper():
        return new.upper()
    return new.lower() if typed.islower() else new[0].upper() + new[1:]


@cache
def word_set(name: str) -> WordSet:
    """A built-in set by its name, or the user's own from terms joined by commas."""
    if file := BUILT_IN.get(name.strip().lower()):
        stored = tomllib.loads(Path(__file__).with_name(file).read_text(encoding="utf-8"))
        return WordSet(name, [Form(**form) for form in stored["forms"]], english=True)
    given = filter(None, map(str.strip, name.split(",")))
    terms = list({term.casefold(): term for term in given}.values())
    if len(terms) < 2:
        raise ObverseError(
            f"Cannot swap {name!r}. Name one of the sets {', '.join(BUILT_IN)}, or give two or "
            "more terms joined by commas, as in 'Visa,Mastercard'."
        )
    return WordSet(name, [Form(terms)])
