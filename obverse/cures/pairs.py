"""`--pairs`: texts with revisions that change their label, or keep it.

Those that change it become offsets, in `offsets/`. Those that keep it are penalised here.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import regex

from obverse.cures.cure import Case, Copy, Cure, Edit, Edits, HeldOutScore, Rng, draw
from obverse.language.phrases import Phrases
from obverse.language.segments import SENTENCE_END
from obverse.records import Example, Pair, Record, joined
from obverse.spec import Method

_FEWEST_TO_REPEAT, _REPEATS, _PAIRS_REPEATED = 5, 8, 128
_ENDS_GREETING = regex.compile(r"(?:[^\w\s]\s+|(?=\p{P})[\p{ea=W}\p{ea=F}])$")


class GivenPairs(Cure):
    """The user's pairs, and any that a drafter has written."""

    name, given_as = "pair", "your pairs"
    score = HeldOutScore("held-out same-label pairs", "same_label_accuracy", True, True)

    def is_asked_for(self) -> bool:
        return bool(self.inputs.every_pair)

    def edits(self, rng: Rng) -> Iterator[Edits]:
        """The pairs that keep the label, and their boilerplate taken out of other rows too.

        One pair shows a signature's effect on one text, a noisy guide to its effect on others.
        """
        keeping = self.inputs.pairs.same_label if self.inputs.pairs else []
        yield Edits([Edit(p.text, p.revised, p.label, p.text) for p in keeping], scored=True)
        lines, repeats, found = list(map(joined, self.texts)), [], {}
        for pair in keeping[:_PAIRS_REPEATED]:
            if not (phrase := boilerplate(joined(pair.text), joined(pair.revised))):
                continue
            rows = [r for r, t in enumerate(lines) if t.endswith(phrase) or t.startswith(phrase)]
            if len(rows) >= _FEWEST_TO_REPEAT:
                found[phrase] = one = Phrases([phrase])
                for text in (self.texts[row] for row in draw(rows, _REPEATS, rng)):
                    if (without := one.remove_from(text)) not in ("", text):
                        repeats.append(Edit(text, without, held_out_with=pair.text))
        note = (
            f"Your same-label pairs take out {', '.join(map(repr, found))}. Other rows have that "
            "too, so it was taken out of some of those as well."
        )
        yield Edits(repeats, note=note)

    def copies(self, text: Record, label: int, most: int, rng: Rng) -> list[Copy]:
        """The revisions of the first row that is their original."""
        return [Copy(p.revised, p.revised_label) for p in self._waiting.pop((text, label), ())]

    def last_rows(self) -> Iterator[Example]:
        """Both sides of the pairs whose original is no row."""
        for original, pairs in self._waiting.items():
            yield Example(*original)
            yield from (Example(pair.revised, pair.revised_label) for pair in pairs)

    def tests(self, texts: list[Record], most: int, seed: int) -> dict[str, list[Case]]:
        keeping, changing = [], []
        for _, text, label, revised, target in self.inputs.every_pair:
            if label == target:
                keeping.append(Case(text, revised))
            else:
                changing.append(Case(text, revised, (label, target)))
        every = {"pairs that keep the label": keeping, "pairs that change the label": changing}
        return {name: cases for name, cases in every.items() if cases}

    @cached_property
    def _waiting(self) -> dict[tuple[Record, int], list[Pair]]:
        by_original = defaultdict(list)
        for pair in self.inputs.every_pair:
            by_original[pair.text, pair.label].append(pair)
        return by_original


def unmet_need(method: Method, pairs: Sequence[Pair], classes: int) -> str | None:
    """What a `method` of offsets lacks, with these label-changing `pairs` and so many `classes`."""
    if method in ("mean_offset", "mean_offset_regression"):
        if classes > 2:
            return f"two classes, and the data has {classes}"
        if len({pair.label for pair in pairs}) < 2:
            return "pairs that change the label, starting from each of the two classes"
    return "pairs that change the label" if method == "direction" and not pairs else None


def boilerplate(text: str, revised: str) -> str:
    """A signature or greeting that only one side of a pair has, or an empty string.

    Only an edit at the very end or the very start counts. One inside a sentence depends on its
    context, and need not keep the label of another text.

    Args:
        text: One side of the pair.
        revised: The other.
    """
    short, long = sorted((text, revised), key=len)
    tail, head = long.removeprefix(short), long.removesuffix(short)
    ends_sentence = regex.match(SENTENCE_END, short[-1:])
    # Chinese and Japanese put no space after a sentence.
    if tail != long and (tail[:1].isspace() or (ends_sentence and not short[-1].isascii())):
        return tail.strip() if ends_sentence or not tail.strip()[:1].islower() else ""
    return head.strip() if head != long and _ENDS_GREETING.search(head) else ""
