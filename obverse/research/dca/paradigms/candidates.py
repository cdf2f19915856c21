"""The lexicon as a table of indices, for the networks that choose among candidates."""

import torch
from torch import Tensor

from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.vocabulary import FIRST_WORD, PADDING, Vocabulary


def candidate_table(vocabulary: Vocabulary, lexicon: Lexicon) -> Tensor:
    """The `lexicon` as indices into `vocabulary`: row i lists the substitutes of word i, padded.

    A word with no substitutes lists only itself.
    """
    words = vocabulary.encode([lexicon.get(word, [word]) for word in vocabulary.words])
    special = torch.full((FIRST_WORD, words.shape[1]), PADDING)
    special[:, 0] = torch.arange(FIRST_WORD)
    return torch.cat([special, words])


def filled(candidates: Tensor) -> Tensor:
    """A mask of the slots of `candidates` that are in use.

    The first slot always counts, so that padding has itself as its candidate.
    """
    slots = candidates != PADDING
    slots[..., 0] = True
    return slots


def draw_uniformly(table: Tensor, source: Tensor) -> Tensor:
    """Draw a paradigm for each row of `source`, uniformly from the `candidate_table` `table`.

    This is `draw_paradigm` for training: it works on whole batches of indices, on the network's
    device, with the torch random state that each epoch seeds.
    """
    candidates = table[source]
    draws = torch.rand(source.shape).to(source.device) * filled(candidates).sum(dim=-1)
    return candidates.gather(-1, draws.long()[..., None])[..., 0]
