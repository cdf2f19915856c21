"""What people call their text and label columns, and how that shows which row is the header."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

# From the surest names to the least sure.
TEXT = (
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
    | {"rating", "star", "score", "tag", "spam", "recommended", "y"},
)


def words_of(name: str) -> list[str]:
    """`tweet_text`, `TweetText` and `Tweet texts` all give `tweet` and `text`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())
    return [word if word.endswith("ss") else word.removesuffix("s") for word in words]


def rank(name: str, known: Sequence[set[str]]) -> int | None:
    """How sure a name is, 0 being the surest. Its last word decides: `review_id` is no review."""
    words = words_of(name)
    for tier, names in enumerate(known):
        if 0 < len(words) <= 3 and words[-1] in names:
            return tier + (tier > 0 or len(words) > 1)
    return None


def fold(name: str) -> str:
    """A name without its case or outer spaces."""
    return name.strip().casefold()


def recognised(row: Sequence[str], given: Collection[str]) -> int:
    """A row's signs of being a header: a text name, a label name, and each name given."""
    roles = sum(any(rank(cell, known) is not None for cell in row) for known in (TEXT, LABEL))
    return roles + len({fold(cell) for cell in row} & {fold(name) for name in given})


def find_header(rows: Sequence[Sequence[str]], given: Collection[str]) -> int:
    """The header among a file's first non-empty rows. What stands above it is a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    # An unnamed index column leaves the header one cell short.
    first = next(i for i, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2)))
    signs = [recognised(row, given) for row in rows]
    # A later row needs more than one sign, since `question` may be a label as well as a name.
    later = [i for i, count in enumerate(signs) if count > 1 and filled[i] > 1]
    best = max(sorted({first, *later}), key=lambda i: signs[i])
    if usual > 1 or filled[best] > 1:
        return best
    # In a single column, all that tells a title is a phrase that stands above a known word.
    phrases = [" " in "".join(row).strip() for row in rows[:4]]
    below = phrases.index(False) if False in phrases else 0
    return below if signs[below] else 0
