"""The words that count most for a model's answer: those whose removal weakens it most."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from obverse.encoding.windows import Windows
from obverse.evaluation.function_scorer import FunctionScorer
from obverse.evaluation.scorer import Scorer, by_question, log_odds, questions_of
from obverse.io.questions import each_label
from obverse.language.cleaning import KINDS, cut
from obverse.language.segments import LETTER, UNSPACED, word_spans
from obverse.model.trained import Model
from obverse.records import Record, fields_of, record_of

MOST_WORDS = 5

_LEAST_WEIGHT = 0.25  # as a share of the greatest
_PASSAGE_WORDS, _PASSAGES_KEPT = 12, 4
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


def explain(model: Scorer, texts: Sequence[Record]) -> Iterator[list[Reason]]:
    """For each of the `texts`, up to `MOST_WORDS` reasons for the `model`'s label, the best first.

    A text that gets no label has none. If it gets several, they take turns to give their best.
    What the model ignores or truncates is never a reason. A long text is first narrowed to the
    passages that favour a label most, which keeps the cost in line with its length.
    """
    if isinstance(model, Model):
        decided, texts = model.decide(model.probabilities(texts, True)), model.cleaned(texts)
    else:
        decided = questions_of(model).predictions(model.scores(texts))
    for text, decision in zip(texts, decided, strict=True):
        labels = [] if decision is None else each_label(decision)
        passages = [_passages(model, field) for field in fields_of(text)] if labels else []
        each = [_reasons(passages, partial(_margins, model, label)) for label in labels]
        distinct: dict[str, Reason] = {}
        for reason in filter(None, chain.from_iterable(zip_longest(*each))):
            distinct.setdefault(reason.word.casefold(), reason)
        yield list(distinct.values())[:MOST_WORDS]


def _margins(model: Scorer, label: Any, variants: Sequence[Sequence[str]]) -> NDArray[np.float64]:
    """The log-odds of a `label` for each of the `variants` of a text's fields."""
    texts, at = list(map(record_of, variants)), model.labels.index(label)
    multi_label = questions_of(model).multi_label
    if not isinstance(model, Model):
        scorer, answer = (by_question(model)[at], 1) if multi_label else (model, at)
        return log_odds(scorer, texts, answer)
    logits = model.logits(texts)  # unlike probabilities, they never round to certainty
    rivals = 0 if multi_label else np.logaddexp.reduce(np.delete(logits, at, axis=1), axis=1)
    return logits[:, at] - rivals


def _reasons(passages: list[list[str]], margins: _Margins) -> list[Reason]:
    fields = _best_passages(passages, margins)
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


def _passages(model: Scorer, field: str) -> list[str]:
    """As much of a `field` as the `model` reads, in runs of a few words that join back to it."""
    windows = model.windows if isinstance(model, Model) else None
    field = field[: (windows or Windows()).most_characters]
    ends = [end for _, end in word_spans(field)]
    if ends and _is_truncated(model, field):
        read = bisect(ends, False, key=lambda end: _is_truncated(model, field[:end]))
        ends = ends[: max(1, read)]
    stops = [*ends[_PASSAGE_WORDS - 1 : -1 : _PASSAGE_WORDS], *ends[-1:]]
    return [field[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]


def _is_truncated(model: Scorer, text: str) -> bool:
    if isinstance(model, Model):  # word counts read on where an encoder beside them stops
        return not model.vocabulary and next(model.load_features().inspect([text])).cut
    return isinstance(model, FunctionScorer) and bool(model.tokenise and model.tokenise(text)[1])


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
