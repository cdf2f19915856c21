"""How faithful and how varied a generator's sentences are."""

from collections.abc import Sequence

from obverse.research.dca.paradigms.lexicon import Lexicon

Sentences = Sequence[Sequence[str]]


def paradigm_fidelity(
    originals: Sentences, generated: Sentences, lexicon: Lexicon
) -> dict[str, float]:
    """In percent: of the words that a paradigm keeps, those kept; of the rest, valid swaps."""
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
    """Distinct n-grams as a share of all n-grams (Li et al. 2016)."""
    grams = [tuple(words[i : i + n]) for words in sentences for i in range(len(words) - n + 1)]
    return len(set(grams)) / max(1, len(grams))
