"""What people call their text and label columns, and how that shows which row is the header."""

import re
from collections import Counter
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
    | {"rating", "star", "score", "tag", "spam", "recommended", "y", "label"},
)


def words_of(name: str) -> list[str]:
    """`tweet_text`, `TweetText` and `Tweet texts` all give `tweet` and `text`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return [word if word.endswith("ss") else word.removesuffix("s") for word in words]


def rank(name: str, known: Sequence[set[str]]) -> int | None:
    """How sure a name is, 0 being the surest. Its last word decides: `review_id` is no review."""
    words = words_of(name)
    if known is LABEL and fold(name).startswith("is_"):
        return 1
    for tier, names in enumerate(known):
        if 0 < len(words) <= (3 if tier else 1) and words[-1] in names:
            return tier
    return None


def fold(name: str) -> str:
    """A name without its case or outer spaces."""
    return name.strip().casefold()


def recognised(row: Sequence[str], given: Collection[str]) -> int:
    """A row's signs of being a header: 2 for a known or given name, and 1 for a phrase like one."""
    wanted = set(map(fold, given))

    def sign(cell: str, known: Sequence[set[str]]) -> int:
        return 0 if rank(cell, known) is None else 1 if " " in cell.strip() else 2

    roles = sum(max((sign(cell, known) for cell in row), default=0) for known in (TEXT, LABEL))
    return roles + 2 * len(wanted & set(map(fold, row)))


def find_header(rows: Sequence[Sequence[str]], given: Collection[str]) -> int:
    """The header among a file's first non-empty rows. What stands above it is a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    # An unnamed index column leaves the header one cell short.
    wide = [i for i, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]
    # `spam` and `question` may be labels as well as names, but a label recurs in its column.
    recurring = Counter(cell for row in set(map(tuple, rows)) for cell in enumerate(row))
    unique = [[cell for at, cell in enumerate(row) if recurring[at, cell] == 1] for row in rows]
    signs = [recognised(row, given) for row in unique]

    def outranks_the_first(index: int, place: int) -> bool:
        named = any(recognised([cell], given) > 1 for cell in unique[index])
        wordy = any(len(cell.split()) > 3 for cell in rows[index])
        sure = signs[index] >= 4 or (place <= 2 and not wordy)
        return named and sure and signs[index] > signs[wide[0]]

    later = [index for place, index in enumerate(wide) if outranks_the_first(index, place)]
    if usual == 1 and " " not in "".join(rows[0]).strip() and filled[0] == 1:
        # In a single column, only a phrase can be told from a header.
        later = [index for index in later if filled[index] > 1]
    return max(later, key=lambda index: signs[index], default=wide[0])
