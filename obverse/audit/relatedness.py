"""How much a cue has to do with what its label means, judged by a sentence encoder."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from obverse.audit.cues import Candidate, cleaning_of
from obverse.audit.meanings import Meanings, Vector
from obverse.audit.sample import Sample, opening
from obverse.audit.word_relatedness import word_relatedness

_EXAMPLES_READ = 4
_TEXTS_OF_A_CLASS = 50


def relatedness(
    candidates: Sequence[Candidate], meanings: Meanings, sample: Sample
) -> list[float | None]:
    """How far each cue lies along the line from ordinary words, at 0, to its label's meaning, at 1.

    If no label's meaning is stated, each is None. With no encoder, it is `word_relatedness`.

    Args:
        candidates: The cues.
        meanings: What the labels mean.
        sample: The rows. Those of a class stand in for its meaning, if only other classes have one.
    """
    if not meanings.has_encoder:
        return word_relatedness(candidates, meanings.stated, sample)
    if not meanings.stated or not candidates:
        return [None] * len(candidates)
    lines = {label: anchor - meanings.ordinary for label, anchor in meanings.anchors.items()}
    usual_length = np.linalg.norm(list(lines.values()), axis=1).mean()
    without_tags = cleaning_of(*(one.cue for one in candidates if one.detached))

    def average_text(chosen: NDArray[np.bool_]) -> Vector:
        rows = np.flatnonzero(chosen)[:_TEXTS_OF_A_CLASS]
        texts = [opening(without_tags(sample.texts[row])) for row in rows]
        return meanings.encode(texts or [""]).mean(axis=0)

    for label in {one.label for one in candidates}:
        if meanings.is_sentiment(label):
            lines[label] = usual_length * meanings.contrast(label)
        elif label not in lines:
            line = average_text(sample.marks[:, label]) - average_text(~sample.marks[:, label])
            lines[label] = usual_length * line / max(float(np.linalg.norm(line)), 1e-9)

    spellings = list(map(_spellings, candidates))
    vectors = meanings.encode([text for some in spellings for text in some]) - meanings.ordinary
    parts = np.split(vectors, np.cumsum(list(map(len, spellings)))[:-1])
    return [
        float(part.mean(axis=0) @ line / max(line @ line, 1e-9))
        for part, line in zip(parts, (lines[one.label] for one in candidates), strict=True)
    ]


def _spellings(candidate: Candidate) -> list[str]:
    some = candidate.occurrences[:_EXAMPLES_READ] if candidate.is_pattern else []
    return [one.text for one in some] or [candidate.phrase]
