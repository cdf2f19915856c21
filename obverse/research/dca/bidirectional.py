"""A bidirectional LSTM's pass over padded sentences."""

import torch
from torch import Tensor, nn


def read_both_ways(ahead: nn.LSTM, back: nn.LSTM, embedded: Tensor, real: Tensor) -> Tensor:
    """The states (batch, words, 2 × size) of each word. Padding does not affect them.

    Packed sequences would do this too, at several times the cost on a CPU.

    Args:
        ahead: Reads from the first word to the last.
        back: Reads from the last word to the first.
        embedded: The sentences, as (batch, words, width).
        real: False on the padding, which follows the words.
    """
    places = torch.arange(real.shape[1], device=real.device)
    mirror = ((real.sum(dim=1, keepdim=True) - 1 - places) % real.shape[1])[..., None]
    states = back(embedded.gather(1, mirror.expand_as(embedded)))[0]
    return torch.cat([ahead(embedded)[0], states.gather(1, mirror.expand_as(states))], dim=-1)
