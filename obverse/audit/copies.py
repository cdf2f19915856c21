"""Counterfactual copies of a text: the same text, but for what should not matter."""

from collections.abc import Iterator, Sequence

import numpy as np

from obverse.audit.perturbations import share_at_start
from obverse.language.phrases import Phrases, add_phrase
from obverse.language.word_sets import word_set

_SWAPS = 3


class Copier:
    """Writes copies that keep a text's label, to train any model on.

    A text appears once with no ignored phrase and once with each. So every phrase is equally
    common under every label, and tells a model nothing.

    Args:
        texts: The user's texts, which show whether a phrase belongs at the start or the end.
        ignore: Phrases that should not matter.
        swap: Sets of interchangeable terms, as `word_set` takes them.
        copies: The most phrases to copy one text under. Of more, each text draws its own.
        seed: Seeds the draws.
    """

    def __init__(
        self,
        texts: Sequence[str],
        ignore: Sequence[str],
        swap: Sequence[str],
        copies: int,
        seed: int = 0,
    ) -> None:
        self._finder, self._most = Phrases(ignore), copies
        self._at_start = {phrase: share_at_start(phrase, texts) for phrase in ignore}
        self._sets = [word_set(name) for name in swap]
        self._rng = np.random.default_rng(seed)

    def copies_of(self, text: str) -> list[tuple[str, str]]:
        """Each distinct copy of the `text`, with its source: `ignore` or `swap`."""
        found = dict.fromkeys(self._with_each_phrase(text), "ignore")
        for terms in self._sets:
            for _ in range(min(_SWAPS, self._most)):
                found.setdefault(terms.swap(text, self._rng, neutral=True), "swap")
        found.pop(text, None)
        return list(found.items())

    def _with_each_phrase(self, text: str) -> Iterator[str]:
        if not self._at_start or not (bare := self._finder.remove_from(text)):
            return
        yield bare
        held = {phrase for *_, phrase in self._finder.find(text)}
        phrases = list(self._at_start)
        for index in np.sort(self._rng.permutation(len(phrases))[: self._most]):
            phrase = phrases[index]
            if held != {phrase}:  # or else the original is that copy
                yield add_phrase(bare, phrase, self._rng.random() < self._at_start[phrase])
