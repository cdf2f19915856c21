"""How faithful and how varied a generator's sentences are."""

from collections.abc import Sequence

from obverse.research.dca.paradigms.lexicon import Lexicon

Sentences = Sequence[Sequence[str]]


def paradigm_fidelity(
    originals: Sentences, generated: Sentences, lexicon: Lexicon
) -> dict[str, float]:
    """How closely generated sentences follow the rules of a paradigm.

    Args:
        originals: The source sentences.
        generated: Their rewritings, word for word.
        lexicon: Each word's candidate substitutes.

    Returns:
        Three percentages. `kept_words`: of the words with no candidates, those left unchanged.
            `valid_swaps`: of the words with candidates, those replaced by one. `swapped_share`: of
            all words, those with candidates.
    """
    words = [
        pair
        for original, written in zip(originals, generated, strict=True)
        for pair in zip(original, written, strict=True)
    ]
    kept = [new == old for old, new in words if old not in lexicon]
    swapped = [new in lexicon[old] for old, new in words if old in lexicon]
    return {
        "kept_words": 100 * sum(kept) / max(1, len(kept)),
        "valid_swaps": 100 * sum(swapped) / max(1, len(swapped)),
        "swapped_share": 100 * len(swapped) / len(words),
    }


def distinct(sentences: Sentences, n: int) -> float:
    """Distinct-n (Li et al. 2016): the distinct n-grams of `sentences`, as a share of all."""
    grams = [tuple(words[i : i + n]) for words in sentences for i in range(len(words) - n + 1)]
    return len(set(grams)) / max(1, len(grams))
