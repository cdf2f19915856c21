"""What is wrong with the phrases to ignore, the terms to swap and the groups to balance."""

from collections import Counter
from collections.abc import Iterator, Sequence

from obverse.errors import ObverseError
from obverse.io.examples import Examples
from obverse.io.messages import Problem
from obverse.model.same_label import Source

_FEWEST_IN_A_GROUP = 5
_NAMED = 5


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def source_problems(sources: Sequence[Source], training: Examples) -> Iterator[Problem]:
    """The phrases and sets among `sources` that no row of `training` holds."""
    absent = [source for source in sources if not source.occurs]
    if phrases := [repr(source.name) for source in absent if source.kind == "ignore"]:
        message = (
            f"a phrase to ignore never occurs: {_listed(phrases)}. Check the spelling; phrases "
            "match whole words, in any letter case"
        )
        yield Problem("absent_phrase", training.name, message)
    if sets := [repr(source.name) for source in absent if source.kind == "swap"]:
        message = f"the terms to swap never occur: {_listed(sets)}"
        yield Problem("absent_phrase", training.name, message)


def group_problems(training: Examples) -> Iterator[Problem]:
    """The groups of `training` that balancing cannot help. Groups of one row each are refused."""
    groups, name = sorted(set(training.groups)), training.name
    if len(groups) > max(2, len(training.texts) / _FEWEST_IN_A_GROUP):
        raise ObverseError(
            f"The column to balance by has {len(groups):,} values in {len(training.texts):,} rows. "
            "It must name a few groups, such as a source or a topic."
        )
    if len(groups) == 1:
        yield Problem("small_group", name, "the column to balance by has one value only")
    sizes = Counter(zip(training.groups, training.labels, strict=False))
    cells = [(sizes[g, y], f"{y!r} in {g!r}") for g in groups for y in training.counts]
    if empty := [cell for size, cell in cells if not size]:
        message = (
            f"no row has the label {_listed(empty)}, and weights cannot make up for rows that are "
            "missing. Add some, or write pairs"
        )
        yield Problem("small_group", name, message)
    if small := [cell for size, cell in cells if 0 < size < _FEWEST_IN_A_GROUP]:
        message = f"very few rows have the label {_listed(small)}, so each of them weighs heavily"
        yield Problem("small_group", name, message)
