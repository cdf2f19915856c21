"""AGC (Wang and Culotta 2021): finds causal words by matching contexts, and writes antonyms."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.vocabulary import Sentence

_MIN_COEFFICIENT = 1.0
_ROWS_AT_ONCE = 1024


def causal_words(
    sentences: Sequence[Sentence],
    labels: NDArray[np.int64],
    coefficients: Mapping[str, float],
    encode: Callable[[Sequence[str]], NDArray[np.float32]],
    similarity: float,
) -> set[str]:
    """The words that decide the label: nearly the same context has another word and label.

    A word's context is its sentence without it. Only words with large coefficients are tried.

    Args:
        sentences: The training sentences.
        labels: The class of each.
        coefficients: Each word's weight, from `word_coefficients`.
        encode: Turns texts into unit vectors.
        similarity: The cosine above which two contexts match.
    """
    found = [
        (word, label, " ".join(other for other in sentence if other != word))
        for sentence, label in zip(sentences, labels, strict=True)
        for word in dict.fromkeys(sentence)
        if abs(coefficients.get(word, 0)) >= _MIN_COEFFICIENT
    ]
    if not found:
        return set()
    words, context_labels, contexts = map(np.array, zip(*found, strict=True))
    vectors, causal = encode(contexts.tolist()), set()
    for start in range(0, len(words), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        comparable = (context_labels[rows, None] != context_labels) & (words[rows, None] != words)
        matched = (comparable & (vectors[rows] @ vectors.T > similarity)).any(axis=1)
        causal.update(words[rows][matched].tolist())
    return causal


def opposing(causal: set[str], coefficients: Mapping[str, float], antonyms: Lexicon) -> Lexicon:
    """For each word in `causal`, its `antonyms` that have the opposite sign in `coefficients`."""
    options = {
        word: [a for a in antonyms.get(word, ()) if coefficients.get(a, 0) * coefficients[word] < 0]
        for word in sorted(causal)
    }
    return {word: others for word, others in options.items() if others}
