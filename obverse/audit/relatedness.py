"""How much a cue has to do with what its label means, judged by a sentence encoder."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from obverse.audit.cues import Candidate, cleaning_of
from obverse.audit.meanings import Meanings
from obverse.audit.sample import Sample, opening

Vectors = NDArray[np.float32]

_EXAMPLES_READ = 4
_TEXTS_OF_A_CLASS = 50
_AGAINST_OTHERS = 0.5


def relatedness(
    candidates: Sequence[Candidate], meanings: Meanings, sample: Sample
) -> list[float | None]:
    """For each cue, the cosine between it and its label's meaning: about 0 if they are unrelated.

    An encoder puts all single words close together, so both are measured from the mean of ordinary
    words. If no label's meaning is stated, each is None.

    Args:
        candidates: The cues.
        meanings: What the labels mean.
        sample: The rows. Those of a class stand in for its meaning, if only other classes have one.
    """
    if not meanings.anchors or not candidates:
        return [None] * len(candidates)
    apart = cleaning_of(*(one.cue for one in candidates if one.detached))

    def average_text(chosen: NDArray[np.bool_]) -> Vectors:
        texts = [
            opening(apart(sample.texts[r])) for r in np.flatnonzero(chosen)[:_TEXTS_OF_A_CLASS]
        ]
        return meanings.encode(texts or [""]).mean(axis=0)

    def direction(label: int) -> Vectors:
        if meanings.is_sentiment(label):
            return meanings.contrast(label)
        if label in meanings.anchors:
            return _toward(label, meanings.anchors, meanings.ordinary)
        return average_text(sample.labels == label) - average_text(sample.labels != label)

    directions = {label: _unit(direction(label)) for label in {one.label for one in candidates}}
    spellings = list(map(_spellings, candidates))
    vectors = _unit(
        meanings.encode([text for some in spellings for text in some]) - meanings.ordinary
    )
    parts = np.split(vectors, np.cumsum(list(map(len, spellings)))[:-1])
    return [
        float((part @ directions[one.label]).mean())
        for one, part in zip(candidates, parts, strict=True)
    ]


def _toward(label: int, anchors: Mapping[int, Vectors], ordinary: Vectors) -> Vectors:
    """To a label's meaning from ordinary words, and a little from the other labels' meanings."""
    others = [anchor for index, anchor in anchors.items() if index != label] or [ordinary]
    own = anchors[label]
    return _unit(own - ordinary) + _AGAINST_OTHERS * _unit(own - np.mean(others, axis=0))


def _spellings(candidate: Candidate) -> list[str]:
    some = candidate.occurrences[:_EXAMPLES_READ] if candidate.is_pattern else []
    return [one.text for one in some] or [candidate.phrase]


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9)
