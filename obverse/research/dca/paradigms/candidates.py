"""The lexicon as a table of indices, for the networks that choose among candidates."""

import torch
from torch import Tensor

from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.vocabulary import FIRST_WORD, PADDING, Vocabulary


def candidate_table(vocabulary: Vocabulary, lexicon: Lexicon) -> Tensor:
    """Row i lists the substitutes of word i, padded. A word with none has only itself."""
    words = vocabulary.encode([lexicon.get(word, [word]) for word in vocabulary.words])
    special = torch.full((FIRST_WORD, words.shape[1]), PADDING)
    special[:, 0] = torch.arange(FIRST_WORD)
    return torch.cat([special, words])


def filled(candidates: Tensor) -> Tensor:
    """Which slots hold a candidate. The first always does, so that padding can stay padding."""
    slots = candidates != PADDING
    slots[..., 0] = True
    return slots


def draw_uniformly(table: Tensor, source: Tensor) -> Tensor:
    """A paradigm for each row of indices, with every candidate equally likely."""
    candidates = table[source]
    draws = torch.rand(source.shape).to(source.device) * filled(candidates).sum(dim=-1)
    return candidates.gather(-1, draws.long()[..., None])[..., 0]
