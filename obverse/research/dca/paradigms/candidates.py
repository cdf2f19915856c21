"""The lexicon as a table of indices, and paradigms drawn from it at random."""

from collections.abc import Sequence
from itertools import chain, islice

import numpy as np
import torch
from torch import Tensor

from obverse.research.dca.paradigms.lexicon import Lexicon
from obverse.research.dca.vocabulary import FIRST_WORD, PADDING, Sentence, Vocabulary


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


def draw_uniformly(table: Tensor, source: Tensor, rng: np.random.Generator | None = None) -> Tensor:
    """Swap each word for one of its candidates, all of which are equally likely.

    Args:
        table: From `candidate_table`.
        source: The originals' word indices, in any shape.
        rng: Makes the choices. By default torch does, from the state that each epoch seeds.
    """
    numbers = torch.from_numpy(rng.random(source.shape)) if rng else torch.rand(source.shape)
    candidates = table[source]
    slots = numbers.to(source.device) * filled(candidates).sum(dim=-1)
    return candidates.gather(-1, slots.long()[..., None])[..., 0]


def rewrite_uniformly(
    sentences: Sequence[Sentence], lexicon: Lexicon, rng: np.random.Generator
) -> list[list[str]]:
    """Each of `sentences` with the words that `draw_uniformly` takes from `lexicon` by `rng`."""
    words = list(chain.from_iterable(sentences))
    vocabulary = Vocabulary(chain(words, *lexicon.values()))
    drawn = draw_uniformly(candidate_table(vocabulary, lexicon), vocabulary.encode([words])[0], rng)
    written = iter(vocabulary.decode(drawn.tolist(), words))
    return [list(islice(written, len(sentence))) for sentence in sentences]
