"""A paradigm is a sentence with each word that has candidates swapped for one of them."""

from collections.abc import Mapping, Sequence

import numpy as np

Lexicon = Mapping[str, Sequence[str]]
"""Each word's candidate substitutes. Words with none are absent."""


def draw_paradigm(sentence: Sequence[str], lexicon: Lexicon, rng: np.random.Generator) -> list[str]:
    """Swap each word of `sentence` for one of its candidates in `lexicon`, uniformly by `rng`.

    The baselines use this form, which needs no vocabulary. Training uses `draw_uniformly`.
    """
    options = (lexicon.get(word, (word,)) for word in sentence)
    draws = rng.random(len(sentence))
    return [words[int(draw * len(words))] for words, draw in zip(options, draws, strict=True)]
