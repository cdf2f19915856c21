"""Changes to a text that should leave its label alone."""

import re
from collections.abc import Callable

import numpy as np

from obverse.records import Record

Perturbation = Callable[[str, np.random.Generator], str]
"""Changes a text, or returns it as it is if the change does not apply."""

_FINAL_MARKS = ".!?。！？"
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")


def change_case(text: str, rng: np.random.Generator) -> str:
    """The `text` all in capitals or all in lower case, as `rng` draws."""
    changed = [one for one in (text.lower(), text.upper()) if one != text] or [text]
    return changed[rng.integers(len(changed))]


def change_spacing(text: str, rng: np.random.Generator) -> str:
    """The `text` with one space doubled, which `rng` draws, and another space at its end."""
    spaces = [match.start() for match in re.finditer(" ", text)] or [0]
    at = spaces[rng.integers(len(spaces))]
    return f"{text[:at]} {text[at:]} "


def change_punctuation(text: str, rng: np.random.Generator) -> str:
    """The `text` without its final mark, or with a full stop if it has none. `rng` is not used."""
    return (text.rstrip(_FINAL_MARKS + " ") or text) if text[-1:] in _FINAL_MARKS else f"{text}."


def add_typo(text: str, rng: np.random.Generator) -> str:
    """The `text` with two neighbouring letters swapped, inside a word that `rng` draws."""
    places = [
        at
        for word in _LONG_WORD.finditer(text)
        for at in range(word.start() + 1, word.end() - 1)
        if text[at] != text[at + 1]
    ]
    if not places:
        return text
    at = places[rng.integers(len(places))]
    return text[:at] + text[at + 1] + text[at] + text[at + 2 :]


BUILT_IN: dict[str, Perturbation] = {
    "letter case": change_case,
    "spacing": change_spacing,
    "punctuation": change_punctuation,
    "typing slips": add_typo,
}


def perturbed(change: Perturbation, rng: np.random.Generator, text: Record) -> Record:
    """The `text` with a `change`, which `rng` draws, made to each of its fields that has words."""
    if isinstance(text, str):
        return change(text, rng)
    first, second = (field and change(field, rng) for field in text)
    return first, second
