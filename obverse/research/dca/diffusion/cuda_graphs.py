"""A transformer's training step as CUDA graphs.

A batch of sentences is too small to keep a GPU busy while Python launches each kernel, so the
launches are recorded once for each shape and replayed.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from obverse.encoding.pretrained import mixed_precision

_LENGTH_STEP = 8


class Stack(nn.Module):
    """Applies the transformer encoder `layers` one after another."""

    def __init__(self, layers: nn.ModuleList) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, states: Tensor, padding: Tensor) -> Tensor:
        """Transform `states` (batch, words, width), ignoring places where `padding` is true."""
        with mixed_precision(states.device.type):
            for layer in self.layers:
                states = layer(states, src_key_padding_mask=padding)
        return states


def replayed(layers: nn.ModuleList) -> Callable[[Tensor, Tensor], Tensor]:
    """A function like `Stack(layers)` that replays recorded CUDA graphs, for training.

    Each call must be followed by its backward pass before the next call.
    """
    graphs: dict[torch.Size, Any] = {}

    def run(states: Tensor, padding: Tensor) -> Tensor:
        length, spare = states.shape[1], -states.shape[1] % _LENGTH_STEP
        states = functional.pad(states, (0, 0, 0, spare))
        padding = functional.pad(padding, (0, spare), value=True)
        if states.shape not in graphs:
            example = states.detach().clone().requires_grad_(), padding.clone()
            graphs[states.shape] = torch.cuda.make_graphed_callables(Stack(layers), example)
        return graphs[states.shape](states, padding)[:, :length]

    return run
