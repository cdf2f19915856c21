"""Baselines that rewrite a sentence by a rule over WordNet: SynDA and DSA."""

from collections.abc import Sequence

import numpy as np

from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.vocabulary import Sentence

NEGATORS = frozenset({"not", "n't", "no", "never", "cannot", "neither", "nor", "hardly"})

_GEOMETRIC = 0.5


def synda(sentence: Sentence, synonyms: Lexicon, rng: np.random.Generator) -> list[str]:
    """SynDA (Zhang et al. 2015): replace r random words of `sentence` by their j-th `synonyms`.

    `rng` draws both r and j from a geometric distribution.
    """
    written = list(sentence)
    places = [place for place, word in enumerate(sentence) if word in synonyms]
    for place in rng.permutation(places)[: rng.geometric(_GEOMETRIC)]:
        options = synonyms[sentence[place]]
        written[place] = options[min(rng.geometric(_GEOMETRIC), len(options)) - 1]
    return written


def dsa(sentence: Sentence, tags: Sequence[str], antonyms: Lexicon) -> list[str]:
    """DSA (Xia et al. 2015): reverse a sentence's sentiment by rule.

    Each negator is dropped, and the words after it stay as they are, up to the next punctuation.
    Elsewhere, adjectives, adverbs and verbs become their antonyms.

    Args:
        sentence: The words to rewrite.
        tags: Each word's Penn Treebank tag.
        antonyms: Each word's antonyms. The first is used.
    """
    written, negated = [], False
    for word, tag in zip(sentence, tags, strict=True):
        if word in NEGATORS:
            negated = True
            continue
        negated &= any(map(str.isalnum, word))
        swap = not negated and tag.startswith(("JJ", "RB", "VB")) and word in antonyms
        written.append(antonyms[word][0] if swap else word)
    return written or list(sentence)
