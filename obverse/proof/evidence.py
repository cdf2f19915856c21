"""When a count is beyond chance, and how many cases it takes to show a rate."""

import math
from collections.abc import Sequence

from scipy.special import bdtrc

from obverse.proof.options import MAX_FAILURES

LEVEL = 0.05
"""How often chance alone may fail a sound model, in one test or in one comparison."""


def cases_needed(rate: float, tests: int = 1) -> int:
    """How many cases must all pass to show, with 95% confidence, that at most `rate` would fail.

    No number shows a rate of 0, so that needs as many as the default rate does. Several `tests`
    share the 5%.
    """
    if rate >= 1:
        return 1
    return math.ceil(math.log(LEVEL / tests) / math.log1p(-(rate or MAX_FAILURES)))


def chance_of(count: int, total: int, rate: float) -> float:
    """The probability of `count` or more events in `total` trials at this `rate`."""
    return float(bdtrc(count - 1, total, rate)) if count else 1.0


def beyond_chance(counts: Sequence[tuple[int, int]], rate: float, level: float) -> list[bool]:
    """Which of several counts are too high for a rate, allowing for how many there are.

    The level is shared out as Bonferroni does, but only among the counts that have enough trials
    to reach their share (Tarone 1990). Many thin classes then cannot hide a loss in another.

    Args:
        counts: Each is a number of events, and the number of trials.
        rate: The probability of an event.
        level: The greatest probability that any count is marked by chance.
    """
    least = [chance_of(total, total, rate) for _, total in counts]
    shares = next(k for k in range(1, len(least) + 2) if sum(p <= level / k for p in least) <= k)
    return [chance_of(*count, rate) <= level / shares for count in counts]
