"""The fast path: sentence encoders that the padding-free transformer can run.

It gives the vectors of sentence-transformers without importing that library, which takes ten
seconds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from obverse.encoding.catalogue import EncoderSpec, ReaderSpec
from obverse.encoding.cores import on_each_core
from obverse.encoding.fast import kernels, known_readers, lean
from obverse.encoding.fast.allow_list import Declined
from obverse.encoding.fast.architectures import Tokens
from obverse.encoding.fast.known_encoders import read_known_encoder
from obverse.errors import ObverseError
from obverse.extras import has_torch

Network = Callable[[Sequence[Tokens]], NDArray[np.float32]]
"""Gives each text of a batch its pooled vector."""

_GPU_BUDGET = 65536


def why_unsupported(spec: EncoderSpec, folder: Path) -> str | None:
    """Why the fast path declines the encoder `spec` in `folder`, or None if it takes it."""
    if isinstance(spec, ReaderSpec):
        return known_readers.why_unsupported(folder)
    try:
        read_known_encoder(spec, folder)
    except Declined as reason:
        return str(reason)
    return None


class PackedBackend:
    """Runs one batch on each core. On a GPU, one batch is prepared while another runs.

    Args:
        spec: The encoder's settings, which the fast path must know.
        folder: Its files.
        precision: The number format, which is not `auto`.
        device: Where it runs.
    """

    budget = 1024

    def __init__(
        self, spec: EncoderSpec, folder: Path, precision: str, device: str = "cpu"
    ) -> None:
        self._spec = spec
        self._folder, self._precision, self._device = folder, precision, device
        if device != "cpu":
            self.budget = _GPU_BUDGET
        self._config, self._pooling, self.max_tokens = read_known_encoder(spec, folder)
        self._prompt = spec.prompt or ""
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
        work = partial(self._forward, self._network)
        # Where NumPy does the products, each core has a batch of its own already.
        with nullcontext() if kernels.available() or has_torch() else threadpool_limits(1, "blas"):
            yield from on_each_core(work, batches, threads)

    @cached_property
    def _network(self) -> Network:
        path, config = self._folder / "model.safetensors", self._config
        try:
            if has_torch() and not lean.fits(config, self._precision, self._device):
                return self._in_torch(path)
            arrays = lean.load_weights(self._spec, path, config, self._precision)
            return partial(self._pool, lean.LeanTransformer(config, arrays))
        except (SafetensorError, KeyError) as error:
            raise ObverseError(
                f"The encoder's weights in {path} are damaged or incomplete ({error!r})."
            ) from error

    def _pool(self, network: lean.LeanTransformer, tokens: Sequence[Tokens]) -> NDArray[np.float32]:
        lengths = np.array([len(ids) for ids in tokens])
        starts = lengths.cumsum() - lengths
        if self._pooling == "cls":
            return network(tokens, starts)
        return np.stack([part.mean(axis=0) for part in np.split(network(tokens), starts[1:])])

    def _in_torch(self, path: Path) -> Network:
        import torch
        from safetensors.torch import load_file

        from obverse.encoding.fast.padding_free import PackedTransformer

        network = PackedTransformer(self._config, load_file(path), self._precision, self._device)

        def pool(tokens: Sequence[Tokens]) -> NDArray[np.float32]:
            lengths = torch.tensor([len(ids) for ids in tokens], device=self._device)
            if self._pooling == "cls":
                return network(tokens, lengths.cumsum(0) - lengths).cpu().numpy()
            pooled = torch.segment_reduce(network(tokens), "mean", lengths=lengths, unsafe=True)
            return pooled.cpu().numpy()

        return pool

    def _forward(self, network: Network, tokens: Sequence[Tokens]) -> NDArray[np.float32]:
        pooled = network(tokens)
        return pooled / np.linalg.norm(pooled, axis=1, keepdims=True).clip(1e-12)
