"""AGC (Wang and Culotta 2021): find the causal words by matching, and write their antonyms."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.vocabulary import Sentence

_LEAST_COEFFICIENT = 1.0
_ROWS_AT_ONCE = 1024


def causal_words(
    sentences: Sequence[Sentence],
    labels: NDArray[np.int64],
    coefficients: Mapping[str, float],
    encode: Callable[[Sequence[str]], NDArray[np.float32]],
    similarity: float,
) -> set[str]:
    """The strong words with a context that nearly equals one under another word and label."""
    found = [
        (word, label, " ".join(other for other in sentence if other != word))
        for sentence, label in zip(sentences, labels, strict=True)
        for word in dict.fromkeys(sentence)
        if abs(coefficients.get(word, 0)) >= _LEAST_COEFFICIENT
    ]
    if not found:
        return set()
    words, owners, contexts = map(np.array, zip(*found, strict=True))
    vectors, causal = encode(contexts.tolist()), set()
    for start in range(0, len(words), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        rivals = (owners[rows, None] != owners) & (words[rows, None] != words)
        matched = (rivals & (vectors[rows] @ vectors.T > similarity)).any(axis=1)
        causal.update(words[rows][matched].tolist())
    return causal


def opposing(causal: set[str], coefficients: Mapping[str, float], antonyms: Lexicon) -> Lexicon:
    """Each causal word's antonyms whose coefficient has the other sign."""
    options = {
        word: [a for a in antonyms.get(word, ()) if coefficients.get(a, 0) * coefficients[word] < 0]
        for word in sorted(causal)
    }
    return {word: others for word, others in options.items() if others}
