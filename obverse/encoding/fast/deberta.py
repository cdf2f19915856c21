"""DeBERTa-v3 with no padding, for the reader (He et al. 2021, section 3.1).

Its attention adds two terms for the distance between tokens. `transformers` projects all 512
distances again for each batch, and scores every token against them all. Here they are projected
once, and a text is scored only against the distances that occur in it.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from obverse.encoding.fast.architectures import Tokens
from obverse.encoding.fast.padding_free import Weights


def distance_rows(longest: int, buckets: int) -> Tensor:
    """For each query and key, the row of their distance among the position embeddings.

    Args:
        longest: The model's greatest number of tokens.
        buckets: Half the number of rows. Near distances have a row each, and far ones share rows.
    """
    places, near = torch.arange(longest), buckets // 2
    distance = places[:, None] - places
    share = (distance.abs().clamp_min(near) / near).log() / torch.tensor((longest - 1) / near).log()
    far = ((share * (near - 1)).ceil().long() + near) * distance.sign()
    return (torch.where(distance.abs() <= near, distance, far) + buckets).clamp(0, 2 * buckets - 1)


class PackedDeberta:
    """A frozen DeBERTa-v3 without its output head. It is called like `PackedTransformer`.

    Args:
        config: The content of its `config.json`, which `known_readers` must accept.
        stored: Its weights, by their names in `transformers`.
        precision: The number format of its linear layers.
    """

    def __init__(self, config: dict[str, Any], stored: dict[str, Tensor], precision: str) -> None:
        weights, self._heads = (
            Weights(config, stored, precision, "cpu"),
            config["num_attention_heads"],
        )
        self._words = weights.take("embeddings.word_embeddings.weight")
        self._first_norm = weights.norm("embeddings")
        self._rows = distance_rows(config["max_position_embeddings"], config["position_buckets"])
        distances = weights.norm("encoder")(weights.take("encoder.rel_embeddings.weight"))

        def project(name: str) -> Tensor:
            layer = weights.take(f"{name}.weight"), weights.take(f"{name}.bias")
            projected = functional.linear(distances, *layer)
            return projected.view(len(distances), self._heads, -1).permute(1, 2, 0).contiguous()

        names = [f"encoder.layer.{layer}" for layer in range(config["num_hidden_layers"])]
        self._blocks = [weights.block(name, "_proj") for name in names]
        self._distances = [
            [project(f"{name}.attention.self.{part}_proj") for part in ("query", "key")]
            for name in names
        ]

    @torch.inference_mode()
    def __call__(self, tokens: Sequence[Tokens], wanted: Tensor | None = None) -> Tensor:
        """The last hidden state of each token, with the texts laid end to end.

        Args:
            tokens: The token ids of each text.
            wanted: The indices of the only tokens to return, which saves work in the last layer.
        """
        sizes, counts = torch.tensor(list(map(len, tokens))).unique_consecutive(return_counts=True)
        runs = list(zip(counts.tolist(), sizes.tolist(), strict=True))
        states = self._first_norm(self._words[torch.from_numpy(np.concatenate(tokens))])
        for block, distances in zip(self._blocks, self._distances, strict=True):
            attend = partial(self._attend, runs, *distances)
            states = block(states, attend, wanted if block is self._blocks[-1] else None)
        return states.float()

    def _attend(
        self, runs: list[tuple[int, int]], as_query: Tensor, as_key: Tensor, projected: Tensor
    ) -> Tensor:
        """Attention, once for each (count, length) run of equally long texts."""
        attended = []
        for part, (count, length) in zip(
            projected.split([count * length for count, length in runs]), runs, strict=True
        ):
            # The axes: head, text, token, width.
            parts = part.view(count, length, 3, self._heads, -1).permute(2, 3, 0, 1, 4)
            query, key, value = parts.contiguous()
            rows = self._rows[:length, :length]
            used = slice(int(rows[0, -1]), int(rows[-1, 0]) + 1)
            rows = (rows - used.start).expand(self._heads, count, -1, -1)
            by_query, by_key = (
                (content.flatten(1, 2) @ distances[..., used]).unflatten(1, (count, length))
                for content, distances in ((query, as_key), (key, as_query))
            )
            scores = query @ key.mT + by_query.gather(3, rows) + by_key.gather(3, rows.mT).mT
            output = (scores * (3 * query.shape[-1]) ** -0.5).softmax(dim=-1) @ value
            attended.append(output.permute(1, 2, 0, 3).reshape(count * length, -1))
        return torch.cat(attended)
