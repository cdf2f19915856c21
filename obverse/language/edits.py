"""Word-level differences between a text and its revision."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from obverse.language.segments import word_spans
from obverse.records import Record, joined


def mark_edits(original: Record, revised: Record) -> list[tuple[str, str]]:
    """Align `original` with `revised`, as (old, new) runs of words. Unchanged runs are equal."""
    old, new = _words(joined(original)), _words(joined(revised))
    changes = Levenshtein.opcodes(*([word.strip() for word in side] for side in (old, new)))
    runs = []
    for op in changes:
        before = "".join(old[op.src_start : op.src_end]).strip()
        after = "".join(new[op.dest_start : op.dest_end]).strip()
        runs.append((before, before if op.tag == "equal" else after))
    return runs


def _words(text: str) -> list[str]:
    """Each word, with a space after it if the text has any there."""
    return [
        text[start:end] + " " * text[end : end + 1].isspace() for start, end in word_spans(text)
    ]


def edit_distance(original: Sequence[str], revised: Sequence[str]) -> float:
    """The word-level Levenshtein distance from `original` to `revised`, per original word."""
    return Levenshtein.distance(original, revised) / max(1, len(original))
