"""`--swap`: terms that should be interchangeable."""

from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

import numpy as np

from obverse.cures.cure import (
    PENALTY,
    ROWS_EDITED,
    Case,
    Copy,
    Cure,
    Edit,
    Edits,
    HeldOutScore,
    Rng,
    changed_cases,
    draw,
)
from obverse.io.messages import Problem, some_of
from obverse.language.identification import mostly_english
from obverse.language.phrases import add_phrase
from obverse.language.word_sets import BUILT_IN, WordSet, word_set
from obverse.records import Record

# Chosen on development data; docs/recommended.md has the reasons.
_PENALTY_OF_SENTENCES, _PENALTY_BESIDE_SENTENCES = 4000.0, 30.0
_COPIES, _FEWEST_CASES = 3, 100


class Swap(Cure):
    """Replaces each term of a set by another of that set."""

    name, given_as, removes_a_cue = "swap", "--swap", True
    score = HeldOutScore("held-out rows unchanged by a swap", "swap_agreement", True, False)

    def is_asked_for(self) -> bool:
        return bool(self._sets)

    def problems(self) -> Iterator[Problem]:
        file, sets = self.inputs.training.name, self._sets
        if absent := [repr(s.name) for s in sets if not any(map(s.terms.occur_in, self.texts))]:
            yield Problem(
                "absent_phrase", file, f"the terms to swap never occur: {some_of(absent)}"
            )
        english = [one.name for one in sets if one.name.strip().lower() in BUILT_IN]
        for name in english if english and not mostly_english(self.texts) else ():
            message = (
                f"most texts are not in English, and --swap {name} knows English only. Give your "
                "own terms, joined by commas"
            )
            yield Problem("not_english", file, message)

    def edits(self, rng: Rng) -> Iterator[Edits]:
        """Random rows with their terms swapped, and each set's own sentences with each term."""
        for one in self._sets:
            holding = [row for row, text in enumerate(self.texts) if one.terms.occur_in(text)]
            rows = draw(holding, ROWS_EDITED, rng)
            sentences = [Edit(*sides) for sides in one.sentence_pairs(rng)]
            own = self.row_edits((r, one.swap(self.texts[r], rng, neutral=True)) for r in rows)
            yield Edits(own, _PENALTY_BESIDE_SENTENCES if sentences else PENALTY, scored=True)
            yield Edits(sentences, _PENALTY_OF_SENTENCES)

    def copies(self, text: Record, label: int, most: int, rng: Rng) -> Iterator[Copy]:
        for one in self._sets:
            yield from (Copy(one.swap(text, rng, neutral=True)) for _ in range(min(_COPIES, most)))

    def moved(self, text: Record, rng: Rng) -> Record:
        for one in self._sets:
            text = one.swap(text, rng, neutral=True) if rng.random() < 0.5 else text
        return text

    def tests(self, texts: list[Record], most: int, seed: int) -> dict[str, list[Case]]:
        """Swaps in the user's texts. Where those have few or none, other cases are made."""

        def cases(one: WordSet, rng: Rng) -> list[Case]:
            swap = partial(one.swap, rng=rng)
            found = list(islice(changed_cases(texts, swap), most))
            sentences = [Case(*sides) for sides in one.sentence_pairs(rng)]
            missing = max(0, _FEWEST_CASES - len(found))
            found += [sentences[at] for at in rng.permutation(len(sentences))[:missing]]
            planted = (
                add_phrase(text, str(rng.choice(one.terms.phrases))) for text in texts[:most]
            )
            found = found or list(changed_cases(planted, swap))
            return [case._replace(direction=_direction(one, case)) for case in found]

        return {f"swap: {one.name}": cases(one, np.random.default_rng(seed)) for one in self._sets}

    @cached_property
    def _sets(self) -> list[WordSet]:
        return list(map(word_set, dict.fromkeys(self.spec.swap)))


def _direction(terms: WordSet, case: Case) -> str:
    """The first term that a case takes out, and the first that it puts in."""
    old, new = (terms.terms.find(side) for side in (case.text, case.changed))
    return f"{old[0][2]} to {new[0][2]}" if old and new else ""
