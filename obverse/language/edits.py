"""How generated sentences differ from their originals."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein


def mark_edits(original: str, revised: str) -> list[tuple[str, str]]:
    """Runs of words as (old, new). The two are equal where nothing changed."""
    old, new = original.split(), revised.split()
    return [
        (" ".join(old[op.src_start : op.src_end]), " ".join(new[op.dest_start : op.dest_end]))
        for op in Levenshtein.opcodes(old, new)
    ]


def edit_distance(original: Sequence[str], revised: Sequence[str]) -> float:
    """Words inserted, deleted or replaced, for each word of the original."""
    return Levenshtein.distance(original, revised) / max(1, len(original))
