"""BERT and RoBERTa on a CPU, with no padding: a batch is its texts laid end to end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.nn import functional

from obverse.encoding import int16

Layer = Callable[[Tensor], Tensor]
Batch = TypeVar("Batch")
Result = TypeVar("Result")


def can_pack(config: dict[str, Any]) -> bool:
    """Whether a model's `config.json` describes a plain BERT or RoBERTa."""
    return bool(
        config.get("model_type") in ("bert", "roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and config["hidden_size"] % int16.PANEL == config["intermediate_size"] % int16.PANEL == 0
    )


def first_position(config: dict[str, Any]) -> int:
    """RoBERTa counts positions from just past its padding index."""
    return config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0


def on_each_core(work: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """One batch on each core, which wastes less than sharing every product among them."""
    cores = torch.get_num_threads()
    pool = ThreadPoolExecutor(cores, initializer=torch.set_num_threads, initargs=(1,))
    try:
        yield from pool.map(work, batches)
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(cores)


@dataclass(frozen=True)
class _Block:
    query_key_value: Layer
    merge: Layer
    attention_norm: Layer
    expand: Layer
    contract: Layer
    output_norm: Layer


class PackedTransformer:
    """The body of a model, from its configuration and its stored weights."""

    def __init__(self, config: dict[str, Any], stored: dict[str, Tensor], precision: str) -> None:
        self._heads = config["num_attention_heads"]
        prefix = config["model_type"] + "."
        weights = {
            name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): value
            for name, value in stored.items()
        }

        def take(name: str) -> Tensor:
            return weights[name].to(torch.bfloat16 if precision == "bfloat16" else torch.float32)

        def linear(*names: str) -> Layer:
            weight = torch.cat([take(f"{name}.weight") for name in names])
            bias = torch.cat([take(f"{name}.bias") for name in names])
            if precision == "int16":
                return int16.Int16Linear(weight, bias)
            return partial(functional.linear, weight=weight, bias=bias)

        def norm(name: str) -> Layer:
            weight, bias = take(f"{name}.LayerNorm.weight"), take(f"{name}.LayerNorm.bias")
            epsilon = config["layer_norm_eps"]
            return lambda x: functional.layer_norm(x, weight.shape, weight, bias, epsilon)

        def block(name: str) -> _Block:
            return _Block(
                linear(*(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))),
                linear(f"{name}.attention.output.dense"),
                norm(f"{name}.attention.output"),
                linear(f"{name}.intermediate.dense"),
                linear(f"{name}.output.dense"),
                norm(f"{name}.output"),
            )

        self._words = take("embeddings.word_embeddings.weight")
        places = take("embeddings.position_embeddings.weight")[first_position(config) :]
        self._places = places + take("embeddings.token_type_embeddings.weight")[0]
        self._first_norm = norm("embeddings")
        self._blocks = [block(f"encoder.layer.{i}") for i in range(config["num_hidden_layers"])]

    @torch.inference_mode()
    def __call__(self, tokens: Sequence[Sequence[int]], wanted: Tensor | None = None) -> Tensor:
        """The last state of every token, text after text, or of the `wanted` places among them."""
        lengths = torch.tensor([len(ids) for ids in tokens])
        positions = torch.cat([torch.arange(len(ids)) for ids in tokens])
        flat = torch.tensor([token for ids in tokens for token in ids])
        states = self._first_norm(self._words[flat] + self._places[positions])
        sizes, counts = lengths.unique_consecutive(return_counts=True)
        runs = list(zip(counts.tolist(), sizes.tolist(), strict=True))
        for block in self._blocks:
            attended = self._attend(block.query_key_value(states), runs)
            if wanted is not None and block is self._blocks[-1]:
                attended, states = attended[wanted], states[wanted]
            states = block.attention_norm(block.merge(attended).add_(states))
            expanded = torch.ops.aten.gelu_(block.expand(states))
            states = block.output_norm(block.contract(expanded).add_(states))
        return states.float()

    def _attend(self, projected: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        """Attention within each text. Neighbours of one length go through the kernel together."""
        parts = projected.split([count * length for count, length in runs])
        attended = []
        for part, (count, length) in zip(parts, runs, strict=True):
            query, key, value = part.view(count, length, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value)
            attended.append(mixed.transpose(1, 2).reshape(count * length, -1))
        return torch.cat(attended)
