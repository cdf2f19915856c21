"""Finds the texts that an encoder's vocabulary cannot represent."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import cache, cached_property

from tokenizers import Tokenizer

# An English vocabulary has up to about 250 entries in another script, nearly all single letters.
# A multilingual one has many hundreds or thousands for each script that it was trained on.
_LEAST_ENTRIES_OF_A_SCRIPT = 300
_UNDECODABLE = "\N{REPLACEMENT CHARACTER}"


@cache
def _script(letter: str) -> str:
    """The first word of the letter's Unicode name, such as LATIN, CYRILLIC or CJK."""
    return unicodedata.name(letter, "").partition(" ")[0]


class Readability:
    """Judges texts against one tokenizer's vocabulary.

    A text is unreadable in three cases:

    - Most of its letters are in a script that the vocabulary can at best spell letter by letter,
      or byte by byte.
    - Most of its tokens are the unknown token, not counting those for emoji and other symbols.
    - It has no letter or digit, and most of its symbols are not in the vocabulary.

    Args:
        tokenizer: The encoder's tokenizer.
        added_tokens: How many tokens the encoder adds to every text: its prompt and its markers.
    """

    def __init__(self, tokenizer: Tokenizer, added_tokens: int) -> None:
        self._tokenizer, self._added_tokens = tokenizer, added_tokens
        # A Unigram model does not expose its unknown token, which by convention is "<unk>".
        self._unknown = tokenizer.token_to_id(getattr(tokenizer.model, "unk_token", "") or "<unk>")
        self._knows = cache(self._is_in_vocabulary)

    def is_unreadable(self, text: str, tokens: Sequence[int]) -> bool:
        """Whether the encoder cannot read `text`, of which it sees these `tokens`."""
        unknown_tokens = 0 if self._unknown is None else tokens.count(self._unknown)
        if not text.isascii():
            letters, symbols = Counter[bool](), Counter[bool]()
            for character, count in Counter(text).items():
                if character.isalnum():
                    # A Chinese, Japanese or Korean character says more than one letter does.
                    weight = 2 if unicodedata.east_asian_width(character) == "W" else 1
                    letters[self._knows(character)] += weight * count
                elif unicodedata.category(character) == "So":
                    symbols[self._knows(character)] += count
            deciding = letters or symbols
            if deciding[False] > deciding[True]:
                return True
            unknown_tokens -= symbols[False]
        return 2 * unknown_tokens > max(0, len(tokens) - self._added_tokens)

    def _is_in_vocabulary(self, character: str) -> bool:
        normalizer = self._tokenizer.normalizer
        normalised = normalizer.normalize_str(character).strip() if normalizer else character
        return all(
            part.isascii() or _script(part) == "LATIN" or part in self._characters
            for part in normalised
        )

    @cached_property
    def _characters(self) -> set[str]:
        """The vocabulary's symbols, and its letters in the scripts that it has words of."""
        ids = range(self._tokenizer.get_vocab_size())
        decoded = self._tokenizer.decode_batch([[token] for token in ids])
        entries = {entry.strip().removeprefix("##") for entry in decoded if not entry.isascii()}
        entries = {entry for entry in entries if entry and _UNDECODABLE not in entry}
        scripts = Counter(_script(entry[0]) for entry in entries)
        return {
            character
            for character in set("".join(entries))
            if not character.isalpha() or scripts[_script(character)] >= _LEAST_ENTRIES_OF_A_SCRIPT
        }
