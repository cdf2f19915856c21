"""The fast path: sentence encoders that the padding-free transformer can run.

It gives the vectors of sentence-transformers without importing that library, which takes ten
seconds.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch.nn import functional

from obverse.encoding.catalogue import EncoderSpec
from obverse.encoding.cores import on_each_core
from obverse.encoding.padding_free import PackedTransformer, Tokens, can_pack, first_position

_GPU_BUDGET = 65536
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
        can_pack(config)
        and modules <= {"Transformer", "Pooling", "Normalize"}
        and (spec.pooling or _own_pooling(folder))
        and (spec.max_tokens or _own_limit(folder))
        and not _settings(folder, "sentence_bert_config.json").get("do_lower_case")
        and not _settings(folder, "config_sentence_transformers.json").get("default_prompt_name")
        and (folder / "model.safetensors").exists()
        and (folder / "tokenizer.json").exists()
    )


class PackedBackend:
    """Runs one batch on each core. On a GPU, one batch is prepared while another runs.

    Args:
        spec: The encoder's settings, which `supports` must accept.
        folder: Its files.
        precision: The number format, which is not `auto`.
        device: Where it runs.
    """

    budget = 512

    def __init__(
        self, spec: EncoderSpec, folder: Path, precision: str, device: str = "cpu"
    ) -> None:
        self._folder, self._precision, self._device = folder, precision, device
        if device != "cpu":
            self.budget = _GPU_BUDGET
        self._config = _settings(folder, "config.json")
        self._pooling = spec.pooling or _own_pooling(folder)
        self._prompt = spec.prompt or ""
        positions = self._config["max_position_embeddings"] - first_position(self._config)
        self.max_tokens: int = min(spec.max_tokens or _own_limit(folder) or positions, positions)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.max_tokens)

    @property
    def tokenizer(self) -> Tokenizer:
        return self._tokenizer

    def tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        prompted = [self._prompt + text for text in texts]
        return [text.ids for text in self._tokenizer.encode_batch_fast(prompted)]

    def run(self, batches: Iterable[Sequence[str]]) -> Iterator[NDArray[np.float32]]:
        return self.run_tokens(map(self.tokenise, batches))

    def run_tokens(self, batches: Iterable[Sequence[Tokens]]) -> Iterator[NDArray[np.float32]]:
        """`run`, for `batches` of texts that are already tokenised."""
        threads = None if self._device == "cpu" else 2
        return on_each_core(partial(self._forward, self._network), batches, threads)

    @cached_property
    def _network(self) -> PackedTransformer:
        weights = load_file(self._folder / "model.safetensors")
        return PackedTransformer(self._config, weights, self._precision, self._device)

    def _forward(self, network: PackedTransformer, tokens: Sequence[Tokens]) -> NDArray[np.float32]:
        lengths = torch.tensor([len(ids) for ids in tokens], device=self._device)
        if self._pooling == "cls":
            pooled = network(tokens, lengths.cumsum(0) - lengths)
        else:
            pooled = torch.segment_reduce(network(tokens), "mean", lengths=lengths, unsafe=True)
        return functional.normalize(pooled).cpu().numpy()
