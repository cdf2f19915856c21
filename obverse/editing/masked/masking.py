"""The editor's forward process: it chooses which words to mask, in a few different ways."""

from collections.abc import Iterator, Sequence
from math import ceil

from obverse.language.english import (
    FUNCTION_WORDS,
    affirmed,
    auxiliary_before,
    could_be_english,
    is_negator,
    negations,
    plain,
)
from obverse.language.words import Draft

# The least weight of a carrier, in standard deviations of ordinary words' weights.
CARRIES = 2.0
_LEAST_SHARE_MASKED = 0.1
_NAME_DISCOUNT = 0.4  # a capitalised word within a sentence is probably a name
_MOST_SHARE_EDITED = 0.4
_EDITS_ALWAYS_ALLOWED = 2


def editable(draft: Draft, place: int) -> bool:
    """Whether the word at `place` in `draft` may be masked: an unedited English content word."""
    cell = draft.cells[place]
    word = plain(cell.word)
    fixed = cell.edited or word in FUNCTION_WORDS or is_negator(word)
    return not fixed and len(word) > 1 and word[0].isalpha() and could_be_english(word)


class Masking:
    """The ways to mask one draft, given how much each of its words carries the old label.

    Args:
        draft: The text, with any earlier edits.
        weights: For each cell, how much its original word favours the old label over the new.

    Attributes:
        scopes: The place of each negator, and the places that it negates.
        room: How many more words may be edited.
        negators: The places of the negators whose removal moves the text toward the new label.
        ranked: The editable places outside those negators' scopes, highest weight first.
        carriers: Those of `ranked` that weigh at least `CARRIES`. A carrier is a word that clearly
            carries the old label, as "dull" does in a negative review.
    """

    def __init__(self, draft: Draft, weights: Sequence[float]) -> None:
        self.draft, self.scopes = draft, negations(draft)
        self.weights = [
            weight * (_NAME_DISCOUNT if place and cell.old.istitle() else 1)
            for place, (cell, weight) in enumerate(zip(draft.cells, weights, strict=True))
        ]
        most_edits = max(_EDITS_ALWAYS_ALLOWED, ceil(_MOST_SHARE_EDITED * len(draft.cells)))
        self.room = most_edits - draft.edits
        self.negators = [place for place in self.scopes if self._negation_carries(place)]
        negated = {place for at in self.negators for place in self.scopes[at]}
        free = (place for place in range(len(weights)) if editable(draft, place))
        self.ranked = sorted(set(free) - negated, key=lambda place: -self.weights[place])
        self.carriers = [place for place in self.ranked if self.weights[place] >= CARRIES]

    def _negation_carries(self, place: int) -> bool:
        """Whether removing the negator at `place` moves the text toward the new label."""
        scope = [self.weights[p] for p in self.scopes[place] if editable(self.draft, p)]
        strongest = max(scope, key=abs, default=0.0)
        return strongest < 0 if abs(strongest) >= 2 * CARRIES else self.weights[place] > 0

    def masked(self, count: int, negators: bool = True) -> Draft:
        """The draft with its highest-weighted words masked.

        Args:
            count: How many words to mask, if there is `room`.
            negators: Whether to remove `self.negators` too.
        """
        edits: dict[int, str | None] = {}
        for place in self.negators if negators else ():
            edits |= affirmed(self.draft, place)
        room = max(self.room - len(edits), 0 if edits else 1)
        chosen = self.ranked[: min(count, room)]
        # "Too" makes any word after it a complaint, so it is masked with that word.
        chosen += [p - 1 for p in chosen if p and plain(self.draft.cells[p - 1].word) == "too"]
        return self.draft.write(dict.fromkeys(chosen) | edits)

    def first(self) -> Iterator[Draft]:
        """The first round's drafts: the carriers masked, and then a few variations on that."""
        least = ceil(_LEAST_SHARE_MASKED * len(self.draft.cells)) - len(self.negators)
        count = max(len(self.carriers), least)
        yield self.masked(count)
        yield self.masked(count + 1) if count < 2 else self.masked(count - 1)
        yield from self._negated(count)
        yield _shortened(self.masked(count))

    def further(self) -> Iterator[Draft]:
        """A later round's drafts, for a text that has not flipped: more masks, or an added word."""
        if self.room > 0:
            yield self.masked(max(1, len(self.carriers)))
            yield self.masked(max(2, len(self.carriers) + 1))
            yield from self._negated(1)
            yield _shortened(self.masked(3))
            for place in self.ranked[:1]:
                if place and self.draft.cells[place].gap == " ":
                    yield self.draft.insert(place - 1, None)

    def again(self) -> Draft:
        """The draft with the words that the language model wrote masked again."""
        written = (p for p, cell in enumerate(self.draft.cells) if cell.fit)
        return self.draft.write(dict.fromkeys(written))

    def _negated(self, count: int) -> Iterator[Draft]:
        """The draft with "not" before its highest-weighted word, if an auxiliary verb allows it."""
        if self.ranked and (verb := auxiliary_before(self.draft, self.ranked[0])) is not None:
            others = [p for p in self.ranked[1:count] if not verb < p <= self.ranked[0] + 1]
            yield self.draft.write(dict.fromkeys(others[: self.room - 1])).insert(verb, "not")


def _shortened(draft: Draft) -> Draft:
    """The draft with each run of masks reduced to its last, most often the head of the phrase."""
    masks = draft.masks
    doubled = [p for p in masks if p and p + 1 in masks and draft.cells[p + 1].gap == " "]
    return draft.write(dict.fromkeys(doubled, ""))
