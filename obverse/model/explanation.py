"""The words that count most for a model's answer: those whose removal weakens it most."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from obverse.language.cleaning import KINDS, cut
from obverse.language.segments import LETTER, UNSPACED, word_spans
from obverse.model.trained import Model
from obverse.records import Record, fields_of, record_of

MOST_WORDS = 5

_LEAST_WEIGHT = 0.25  # as a share of the greatest
_PASSAGE_WORDS, _PASSAGES_KEPT = 12, 4
_MOST_CHARACTERS_A_TOKEN = 16
_WORD = regex.compile(
    rf"{KINDS['links']}|[@#]?{LETTER}+(?:['’-]{LETTER}+)*|(?=\p{{Extended_Pictographic}})\X"
    rf"|(?P<unspaced>[\w&&{UNSPACED}]+)",
    regex.V1,
)
# In a script with no spaces, any two neighbouring characters may be a word, or three in Thai.
_LIKELY_WORD = regex.compile(r"(?=\P{M})(?:(?=\p{Line_Break=SA})\X{3}|\X{2})")

_Place = tuple[int, int, int]  # a field, and a start and an end in it
_Margins = Callable[[Sequence[Sequence[str]]], NDArray[np.float64]]


class Reason(NamedTuple):
    """A word that counts for an answer.

    Attributes:
        word: The word, as the text first spells it.
        weight: How far the log-odds of the answer fall without it.
    """

    word: str
    weight: float


def explain(model: Model, texts: Sequence[Record]) -> Iterator[list[Reason]]:
    """For each of the `texts`, up to `MOST_WORDS` reasons for the `model`'s label, the best first.

    A text that gets no label has none. What the model ignores or truncates is never a reason.
    A long text is first narrowed to the passages that favour the label most, which bounds the cost.
    """
    labels = model.decide(model.probabilities(texts, quiet=True))
    for text, label in zip(model.cleaned(texts), labels, strict=True):
        yield [] if label is None else _reasons(model, text, model.labels.index(label))


def _reasons(model: Model, text: Record, label: int) -> list[Reason]:
    def margins(variants: Sequence[Sequence[str]]) -> NDArray[np.float64]:
        logits = model.logits(list(map(record_of, variants)))
        return logits[:, label] - np.logaddexp.reduce(np.delete(logits, label, axis=1), axis=1)

    fields = _best_passages([_passages(model, one) for one in fields_of(text)], margins)
    words = _words(fields)
    whole, *without = margins([fields, *(_without(fields, places) for places in words)])
    weights, reasons, taken = whole - np.array(without), list[Reason](), list[_Place]()
    for at in np.argsort(-weights, kind="stable"):
        if len(reasons) == MOST_WORDS or weights[at] <= max(0, _LEAST_WEIGHT * weights.max()):
            break
        field, start, end = words[at][0]
        if not any(field == f and start < e and s < end for f, s, e in taken):
            reasons.append(Reason(fields[field][start:end], float(weights[at])))
            taken += words[at]
    return reasons


def _passages(model: Model, field: str) -> list[str]:
    """As much of a `field` as the `model` reads, in runs of a few words that join back to it."""
    features = model.load_features()
    field = field[: _MOST_CHARACTERS_A_TOKEN * features.max_tokens]
    ends = [end for _, end in word_spans(field)]

    def is_cut(end: int) -> bool:
        return next(features.inspect([field[:end]])).cut

    if ends and is_cut(ends[-1]):
        ends = ends[: max(1, bisect(ends, False, key=is_cut))]
    stops = [*ends[_PASSAGE_WORDS - 1 : -1 : _PASSAGE_WORDS], *ends[-1:]]
    return [field[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


def _best_passages(passages: list[list[str]], margins: _Margins) -> list[str]:
    """Each field with only those of its `passages` that have the best `margins` by themselves."""
    fields = ["".join(own[:_PASSAGES_KEPT]) for own in passages]
    for at, own in enumerate(passages):
        if len(own) > _PASSAGES_KEPT:
            alone = margins([[*fields[:at], one.strip(), *fields[at + 1 :]] for one in own])
            fields[at] = "".join(own[best] for best in sorted(np.argsort(-alone)[:_PASSAGES_KEPT]))
    return [field.strip() for field in fields]


def _words(fields: list[str]) -> list[list[_Place]]:
    """The places of each different word. A repeated word is missed only if all of them go."""
    places = defaultdict(list)
    for at, field in enumerate(fields):
        for run in _WORD.finditer(field):
            inner = _LIKELY_WORD.finditer(field, *run.span(), overlapped=True)
            for match in (list(inner) if run["unspaced"] else []) or [run]:
                places[match[0].casefold()].append((at, match.start(), match.end()))
    # A row of pasted data has many words to a space.
    return list(places.values())[: 2 * _PASSAGE_WORDS * _PASSAGES_KEPT * len(fields)]


def _without(fields: list[str], places: list[_Place]) -> list[str]:
    return [
        cut(field, [(start, end) for holder, start, end in places if holder == at])
        for at, field in enumerate(fields)
    ]
