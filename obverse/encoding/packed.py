"""BERT and RoBERTa encoders on a CPU, with no padding: a batch is its texts laid end to end.

The vectors are those of sentence-transformers, which takes ten seconds to import and is not
needed here.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from obverse.encoding import int16
from obverse.encoding.catalogue import EncoderSpec

Layer = Callable[[Tensor], Tensor]

_POOLINGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}


def _settings(folder: Path, name: str) -> Any:
    path = folder / name
    return json.loads(path.read_bytes()) if path.exists() else {}


def _own_pooling(folder: Path) -> str | None:
    settings = _settings(folder, "1_Pooling/config.json")
    modes = [key for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    if not settings.get("include_prompt", True):
        return None
    mode = _POOLINGS.get(modes[0]) if len(modes) == 1 else settings.get("pooling_mode")
    return mode if mode in _POOLINGS.values() else None


def _own_limit(folder: Path) -> int | None:
    limit: int | None = _settings(folder, "sentence_bert_config.json").get("max_seq_length")
    return limit


def supports(spec: EncoderSpec, folder: Path) -> bool:
    """Whether the model is a plain transformer with mean or first-token pooling, and no more."""
    config = _settings(folder, "config.json")
    modules = {module["type"].rpartition(".")[2] for module in _settings(folder, "modules.json")}
    return bool(
        config.get("model_type") in ("bert", "roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and config["hidden_size"] % int16.PANEL == config["intermediate_size"] % int16.PANEL == 0
        and modules <= {"Transformer", "Pooling", "Normalize"}
        and (spec.pooling or _own_pooling(folder))
        and (spec.max_tokens or _own_limit(folder))
        and not _settings(folder, "sentence_bert_config.json").get("do_lower_case")
        and not _settings(folder, "config_sentence_transformers.json").get("default_prompt_name")
        and (folder / "model.safetensors").exists()
        and (folder / "tokenizer.json").exists()
    )


@dataclass(frozen=True)
class _Block:
    query_key_value: Layer
    merge: Layer
    attention_norm: Layer
    expand: Layer
    contract: Layer
    output_norm: Layer


class PackedBackend:
    """Runs one batch on each core, which wastes less than sharing every product among them."""

    budget = 1024

    def __init__(self, spec: EncoderSpec, folder: Path, precision: str) -> None:
        self._folder = folder
        self._cores = torch.get_num_threads()
        self._config = _settings(folder, "config.json")
        self._precision = precision
        self._dtype = torch.bfloat16 if precision == "bfloat16" else torch.float32
        self._pooling = spec.pooling or _own_pooling(folder)
        self._prompt = spec.prompt or ""
        roberta = self._config["model_type"] == "roberta"
        self._first_position = self._config["pad_token_id"] + 1 if roberta else 0
        positions = self._config["max_position_embeddings"] - self._first_position
        self.max_tokens: int = min(spec.max_tokens or _own_limit(folder) or positions, positions)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.max_tokens)

    def tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        prompted = [self._prompt + text for text in texts]
        return [text.ids for text in self._tokenizer.encode_batch_fast(prompted)]

    def run(self, batches: Iterable[Sequence[str]]) -> Iterator[NDArray[np.float32]]:
        forward = partial(self._forward, *self._network)
        pool = ThreadPoolExecutor(self._cores, initializer=torch.set_num_threads, initargs=(1,))
        try:
            yield from pool.map(forward, batches)
        finally:
            pool.shutdown(cancel_futures=True)
            torch.set_num_threads(self._cores)

    @cached_property
    def _network(self) -> tuple[Callable[[Tensor, Tensor], Tensor], list[_Block]]:
        stored = load_file(self._folder / "model.safetensors")
        prefix = self._config["model_type"] + "."
        weights = {
            name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): value
            for name, value in stored.items()
        }

        def take(name: str) -> Tensor:
            return weights[name].to(self._dtype)

        def linear(*names: str) -> Layer:
            weight = torch.cat([take(f"{name}.weight") for name in names])
            bias = torch.cat([take(f"{name}.bias") for name in names])
            if self._precision == "int16":
                return int16.Int16Linear(weight, bias)
            return partial(functional.linear, weight=weight, bias=bias)

        def norm(name: str) -> Layer:
            weight, bias = take(f"{name}.LayerNorm.weight"), take(f"{name}.LayerNorm.bias")
            epsilon = self._config["layer_norm_eps"]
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

        words = take("embeddings.word_embeddings.weight")
        places = take("embeddings.position_embeddings.weight")[self._first_position :]
        places = places + take("embeddings.token_type_embeddings.weight")[0]
        first_norm = norm("embeddings")
        blocks = [block(f"encoder.layer.{i}") for i in range(self._config["num_hidden_layers"])]
        return lambda tokens, positions: first_norm(words[tokens] + places[positions]), blocks

    @torch.inference_mode()
    def _forward(
        self, embed: Callable[[Tensor, Tensor], Tensor], blocks: list[_Block], texts: Sequence[str]
    ) -> NDArray[np.float32]:
        tokens = [self._tokenizer.encode(self._prompt + text).ids for text in texts]
        lengths = torch.tensor([len(ids) for ids in tokens])
        positions = torch.cat([torch.arange(len(ids)) for ids in tokens])
        states = embed(torch.tensor([token for ids in tokens for token in ids]), positions)
        sizes, counts = lengths.unique_consecutive(return_counts=True)
        runs = list(zip(counts.tolist(), sizes.tolist(), strict=True))
        for block in blocks:
            attended = self._attend(block.query_key_value(states), runs)
            states = block.attention_norm(block.merge(attended).add_(states))
            expanded = torch.ops.aten.gelu_(block.expand(states))
            states = block.output_norm(block.contract(expanded).add_(states))
        pieces = states.float().split(lengths.tolist())
        pooled = [piece[0] if self._pooling == "cls" else piece.mean(dim=0) for piece in pieces]
        return functional.normalize(torch.stack(pooled)).numpy()

    def _attend(self, projected: Tensor, runs: list[tuple[int, int]]) -> Tensor:
        """Attention within each text. Neighbours of one length go through the kernel together."""
        heads = self._config["num_attention_heads"]
        parts = projected.split([count * length for count, length in runs])
        attended = []
        for part, (count, length) in zip(parts, runs, strict=True):
            query, key, value = part.view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(query, key, value)
            attended.append(mixed.transpose(1, 2).reshape(count * length, -1))
        return torch.cat(attended)
