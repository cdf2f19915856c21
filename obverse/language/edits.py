"""Word-level differences between a text and its revision."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein


def mark_edits(original: str, revised: str) -> list[tuple[str, str]]:
    """Align `original` with `revised`, as (old, new) runs of words. Unchanged runs are equal."""
    old, new = original.split(), revised.split()
    return [
        (" ".join(old[op.src_start : op.src_end]), " ".join(new[op.dest_start : op.dest_end]))
        for op in Levenshtein.opcodes(old, new)
    ]


def edit_distance(original: Sequence[str], revised: Sequence[str]) -> float:
    """The word-level Levenshtein distance from `original` to `revised`, per original word."""
    return Levenshtein.distance(original, revised) / max(1, len(original))
