"""Groups texts of similar length into batches with about equal numbers of tokens."""

from collections.abc import Iterator, Sequence


def token_batches(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Batches of indices into `lengths`, longest texts first.

    Args:
        lengths: The number of tokens in each text.
        budget: The most tokens in a batch, padding included. A longer text is a batch of its own.
    """
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, budget // max(1, lengths[order[start]]))
        yield order[start : start + size]
        start += size
