"""A paradigm is a sentence with each word that has candidates swapped for one of them."""

from collections.abc import Mapping, Sequence

Lexicon = Mapping[str, Sequence[str]]
"""Each word's candidate substitutes. Words with none are absent."""
