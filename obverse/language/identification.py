"""Whether texts are in English, for the parts of Obverse that know no other language."""

from collections.abc import Sequence
from functools import cache
from statistics import median
from typing import Any

from obverse.language.english import FUNCTION_WORDS, mostly_latin, plain
from obverse.records import Record, joined

_TEXTS_READ, _CHARACTERS_READ = 200, 500
_LEAST_RATIO = 0.1  # the probability of English, over that of the likeliest language
_PLAINLY_ENGLISH = 0.3  # the share of function words, which is about 0.45 in English prose


def mostly_english(texts: Sequence[Record]) -> bool:
    """Whether most of the `texts` are English, judged by an even sample of them."""
    lines = map(joined, texts[:: 1 + len(texts) // _TEXTS_READ])
    some = [line[:_CHARACTERS_READ] for line in lines if line]
    words = [plain(word) for text in some for word in text.split()]
    latin = 2 * sum(map(mostly_latin, some)) >= len(some)
    # Most files are plainly English, and need not wait a second for the identifier to load.
    if latin and sum(word in FUNCTION_WORDS for word in words) >= _PLAINLY_ENGLISH * len(words):
        return True
    return latin and median(map(_english_ratio, some)) >= _LEAST_RATIO


def _english_ratio(text: str) -> float:
    ranked = _identifier().rank(text[:_CHARACTERS_READ])
    return dict(ranked)["en"] / ranked[0][1]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
