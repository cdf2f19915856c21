"""BERT and RoBERTa with no padding: a batch is its texts laid end to end."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from obverse.encoding.fast.architectures import Tokens, first_position, plain_names, positions
from obverse.encoding.fast.attention import attention
from obverse.encoding.fast.linear import Linear, frozen_linear

Layer = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Block:
    """One transformer layer, without its attention function."""

    query_key_value: Linear
    merge: Linear
    attention_norm: Layer
    expand: Linear
    contract: Linear
    output_norm: Layer

    def __call__(self, states: Tensor, attend: Layer, wanted: Tensor | None) -> Tensor:
        """The next `states`, by the function `attend`: those of all tokens, or of the `wanted`."""
        attended = attend(self.query_key_value(states))
        if wanted is not None:
            attended, states = attended[wanted], states[wanted]
        states = self.attention_norm(self.merge(attended, residual=states))
        return self.output_norm(self.contract(self.expand(states, gelu=True), residual=states))


class Weights:
    """Makes frozen layers of a model's weights.

    Args:
        config: The content of its `config.json`.
        stored: Its weights, by their names in `transformers`.
        precision: The number format of its linear layers.
        device: Where it runs.
    """

    def __init__(
        self, config: dict[str, Any], stored: dict[str, Tensor], precision: str, device: str
    ) -> None:
        self._epsilon, self._precision, self._device = config["layer_norm_eps"], precision, device
        self._stored = plain_names(config, stored)

    def take(self, name: str) -> Tensor:
        """The tensor called `name`."""
        kind = torch.bfloat16 if self._precision == "bfloat16" else torch.float32
        return self._stored[name].to(self._device, kind)

    def norm(self, name: str) -> Layer:
        """The layer normalisation of the module called `name`."""
        weight, bias = (self.take(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        epsilon = self._epsilon
        return lambda x: functional.layer_norm(x, weight.shape, weight, bias, epsilon)

    def block(self, name: str, suffix: str = "") -> Block:
        """The layer called `name`, whose query, key and value have names that end in `suffix`."""
        parts = (f"{name}.attention.self.{part}{suffix}" for part in ("query", "key", "value"))
        return Block(
            self._linear(*parts),
            self._linear(f"{name}.attention.output.dense"),
            self.norm(f"{name}.attention.output"),
            self._linear(f"{name}.intermediate.dense"),
            self._linear(f"{name}.output.dense"),
            self.norm(f"{name}.output"),
        )

    def _linear(self, *names: str) -> Linear:
        weight = torch.cat([self.take(f"{name}.weight") for name in names])
        bias = torch.cat([self.take(f"{name}.bias") for name in names])
        return frozen_linear(weight, bias, self._precision)


class PackedTransformer:
    """A frozen BERT or RoBERTa without its output head.

    Args:
        config: The content of its `config.json`, which `can_pack` must accept.
        stored: Its weights, by their names in `transformers`.
        precision: The number format of its linear layers.
        device: Where it runs.
    """

    def __init__(
        self, config: dict[str, Any], stored: dict[str, Tensor], precision: str, device: str = "cpu"
    ) -> None:
        self._heads = config["num_attention_heads"]
        weights = Weights(config, stored, precision, device)
        take, norm, block = weights.take, weights.norm, weights.block
        self._words = take("embeddings.word_embeddings.weight")
        self._first_position = first_position(config)
        places = take("embeddings.position_embeddings.weight")
        self._places = places + take("embeddings.token_type_embeddings.weight")[0]
        self._first_norm = norm("embeddings")
        self._blocks = [block(f"encoder.layer.{i}") for i in range(config["num_hidden_layers"])]

    @torch.inference_mode()
    def __call__(self, tokens: Sequence[Tokens], wanted: Tensor | None = None) -> Tensor:
        """The last hidden state of each token, with the texts laid end to end.

        Args:
            tokens: The token ids of each text.
            wanted: The indices of the only tokens to return, which saves work in the last layer.
        """
        lengths = np.array([len(ids) for ids in tokens])
        every_id = np.concatenate(tokens)
        indices = torch.from_numpy(
            np.stack([every_id, positions(every_id, lengths, self._first_position)])
        )
        words, places = indices.to(self._words.device)
        states = self._first_norm(self._words[words] + self._places[places])
        attend = attention(torch.from_numpy(lengths), self._heads, states)
        for block in self._blocks:
            states = block(states, attend, wanted if block is self._blocks[-1] else None)
        return states.float()
