"""An LSTM's pass over padded sentences, one way or both."""

import torch
from torch import Tensor, nn


def read_ahead(lstm: nn.LSTM, embedded: Tensor) -> Tensor:
    """The `lstm`'s state at each word of the `embedded` sentences, always in float32.

    Under autocast, cuDNN runs an LSTM in float16 even where bfloat16 was asked for. Small gradients
    would then vanish, as nothing here scales the loss.
    """
    with torch.autocast(embedded.device.type, enabled=False):
        return lstm(embedded.float())[0]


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
    states = read_ahead(back, embedded.gather(1, mirror.expand_as(embedded)))
    mirrored = states.gather(1, mirror.expand_as(states))
    return torch.cat([read_ahead(ahead, embedded), mirrored], dim=-1)
