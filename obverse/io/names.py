"""What people call their text and label columns."""

import re
from collections.abc import Collection, Sequence

# From the surest names to the least sure. The first set must be the whole name.
TEXT = (
    {"text"},
    {"text"},
    {
        "review",
        "sentence",
        "comment",
        "tweet",
        "message",
        "content",
        "body",
        "utterance",
        "feedback",
    }
    | {"document", "post", "phrase", "question", "query", "input", "description", "transcript"},
    {"title", "headline", "summary", "subject"},
)
LABEL = (
    {"label"},
    {"sentiment", "class", "category", "target", "intent", "polarity", "liked", "emotion", "topic"}
    | {"rating", "star", "score", "tag", "spam", "recommended", "y", "label", "cat"},
)
ADDED_BY_AUGMENT = ("source_row", "source")
_LONGEST_NAME = 80
_COLUMNS_AT_EACH_END = 100


def words_of(name: str) -> list[str]:
    """A `name`'s words, in lower case and singular: `TweetTexts` gives `tweet` and `text`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return [word if word.endswith("ss") else word.removesuffix("s") for word in words]


def rank(name: str, known: Sequence[set[str]]) -> int | None:
    """How surely a name is of one role: 0 is the surest, and None is not at all.

    Args:
        name: A column's name. Its last word decides, so `review_id` is not a review.
        known: `TEXT` or `LABEL`.
    """
    if len(name := name.strip()) > _LONGEST_NAME:
        return None
    if known is LABEL and fold(name).startswith("is_"):
        return 1
    words = words_of(name)
    for tier, names in enumerate(known):
        if 0 < len(words) <= (3 if tier else 1) and words[-1] in names:
            return tier
    return None


def fold(name: str) -> str:
    """A column's `name` without its case or outer spaces."""
    return name.strip().casefold()


def recognised(row: Sequence[str], given: Collection[str]) -> int:
    """How much a row looks like a header.

    A known name counts 2 and a phrase that ends in one counts 1, once for the text and once for
    the label. Each given name counts 2.

    Args:
        row: The row's cells.
        given: Names that the header is expected to have.
    """
    # Long texts that are split at the wrong separator make rows of thousands of cells.
    cells = {cell.strip() for cell in (*row[:_COLUMNS_AT_EACH_END], *row[-_COLUMNS_AT_EACH_END:])}

    def sign(cell: str, known: Sequence[set[str]]) -> int:
        return 0 if rank(cell, known) is None else 1 if " " in cell else 2

    roles = sum(max((sign(cell, known) for cell in cells), default=0) for known in (TEXT, LABEL))
    return roles + 2 * len(set(map(fold, given)) & set(map(fold, row)))
