"""Turns texts into unit vectors, and caches them so that no text is encoded twice."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.backends import Backend, load_backend
from obverse.encoding.batches import token_batches
from obverse.encoding.cache import Input, VectorCache
from obverse.encoding.catalogue import (
    HOLD_IN_INT8,
    EncoderSpec,
    ReaderSpec,
    describe,
    locate,
    short_name,
)
from obverse.encoding.cluster import run_on_cluster
from obverse.encoding.config_files import is_bert_or_roberta
from obverse.encoding.cores import shared_budget
from obverse.encoding.fast import kernels, packed
from obverse.encoding.readability import Readability
from obverse.encoding.windows import characters_in
from obverse.errors import ObverseError
from obverse.extras import TORCH, has_torch, require
from obverse.hardware import Device, Precision, choose_device, has_bfloat16, has_matrix_units
from obverse.progress import progress

_TEXTS_TOKENISED_AT_ONCE = 512
_MOST_TEXTS_KEPT_TOKENISED = 4096
_SECONDS_BETWEEN_SAVES = 2
_MOST_BATCHES_WITHOUT_CLUSTER = 8


class Inspection(NamedTuple):
    """What an encoder would miss of a text.

    Attributes:
        cut: Whether the text reaches the token limit, past which nothing is read.
        unreadable: Whether most of the text is outside the encoder's vocabulary.
    """

    cut: bool
    unreadable: bool


def automatic_precision(device: str, has_kernels: bool, allow_int8: bool) -> str:
    """What `precision="auto"` means.

    Args:
        device: Where the encoder runs.
        has_kernels: Whether the C kernels can run it.
        allow_int8: Whether its accuracy holds in int8.
    """
    if has_kernels and not (kernels.has_amx() and has_matrix_units()):
        return "int8" if allow_int8 else "int16"
    return "bfloat16" if has_bfloat16(device) else "float32"


class Encoder:
    """A frozen sentence encoder.

    Args:
        model: Its name on Hugging Face, its folder, or its full spec.
        device: Where it runs.
        precision: The number format that it computes in.
        allow_int8: Whether `precision="auto"` may choose int8, for an encoder whose accuracy is
            known to hold in it.

    Attributes:
        spec: Its settings, with the revision filled in.
        device: The device in use, never `auto`.
        precision: The precision in use, never `auto`.
    """

    def __init__(
        self,
        model: str | EncoderSpec,
        device: Device = "auto",
        precision: Precision = "auto",
        allow_int8: bool = False,
    ) -> None:
        self.device = choose_device(device)
        if isinstance(model, ReaderSpec):
            require("The reader", *TORCH)
        if precision == "bfloat16":
            require("The precision 'bfloat16'", *TORCH)
        self.spec, self._folder = locate(describe(model) if isinstance(model, str) else model)
        self._unsupported = packed.why_unsupported(self.spec, self._folder)
        if reason := self._unsupported:
            require(f"The encoder {self.spec.name!r} is off the fast path, as {reason}. It", *TORCH)
        self.precision = self._choose_precision(precision, allow_int8)
        self._cache = VectorCache(short_name(self.spec.name), self._identity())
        self._inspected: dict[Input, NDArray[np.int32]] = {}

    def encode(self, texts: Sequence[Input], quiet: bool = False) -> NDArray[np.float32]:
        """One unit vector for each text. Each batch is cached, so a killed run resumes.

        Args:
            texts: The texts, which may repeat.
            quiet: Whether to hide the progress bar.
        """
        rows: dict[Input, list[int]] = {}
        for row, text in enumerate(texts):
            rows.setdefault(text, []).append(row)
        vectors = np.empty((0, 0), np.float32)

        def place(text: Input, vector: NDArray[np.float32]) -> None:
            nonlocal vectors
            if not vectors.size:
                vectors = np.empty((len(texts), len(vector)), np.float32)
            vectors[rows.pop(text)] = vector

        for text, vector in self._cache.get(list(rows)):
            place(text, vector)
        if rows:
            for text, vector in self._compute(list(rows), quiet):
                place(text, vector)
        return vectors

    def uncached(self, texts: Sequence[Input]) -> list[Input]:
        """The distinct ones among the `texts` that `encode` would have to compute."""
        distinct = list(dict.fromkeys(texts))
        cached = {text for text, _ in self._cache.get(distinct)}
        return [text for text in distinct if text not in cached]

    def tokenise(self, texts: Sequence[Input]) -> Iterator[list[int]]:
        """The token ids that the model sees of each of the `texts`: at most `max_tokens`."""
        for start in range(0, len(texts), _TEXTS_TOKENISED_AT_ONCE):
            yield from self._backend.tokenise(texts[start : start + _TEXTS_TOKENISED_AT_ONCE])

    def is_cut(self, texts: Sequence[Input]) -> Iterator[bool]:
        """Whether each of the `texts` reaches the token limit."""
        return (len(tokens) >= self.max_tokens for _, tokens in self._tokenise_and_keep(texts))

    def reach(self, text: str, tokens: int | None = None) -> int:
        """How many characters of a `text` the model reads, or would with a limit of `tokens`."""
        tokens, prompt = tokens or self.max_tokens, self.spec.prompt or ""
        [ids] = self._backend.tokenise([(text, "") if isinstance(self.spec, ReaderSpec) else text])
        if len(ids) < tokens:
            return len(text)
        if self._backend.tokenizer is None:  # it has no offsets, but a token is a character or more
            return tokens // 2
        return characters_in(tokens, prompt + text, self._backend.tokenizer) - len(prompt)

    def unreadable(self, texts: Sequence[Input]) -> Iterator[bool]:
        """Whether most of each of the `texts` is outside the vocabulary. See `Readability`."""
        return (found.unreadable for found in self.inspect(texts))

    def inspect(self, texts: Sequence[Input]) -> Iterator[Inspection]:
        """`is_cut` and `unreadable` together, for the cost of tokenising the `texts` once."""
        readability = self._readability
        for text, tokens in self._tokenise_and_keep(texts):
            whole = text if isinstance(text, str) else "".join(text)
            unreadable = readability is not None and readability.is_unreadable(whole, tokens)
            yield Inspection(len(tokens) >= self.max_tokens, unreadable)

    def run(self, batches: Iterable[Sequence[Input]]) -> Iterator[NDArray[np.float32]]:
        """The vectors of each of the `batches` of texts, computed locally and without the cache."""
        return self._backend.run(batches)

    @property
    def max_tokens(self) -> int:
        """The token limit, at which a text is cut."""
        return self._backend.max_tokens

    def _choose_precision(self, wanted: Precision, allow_int8: bool) -> str:
        has_kernels = self.device == "cpu" and kernels.available() and not self._unsupported
        if wanted not in get_args(Precision):
            raise ObverseError(f"The precision {wanted!r} is not one of {get_args(Precision)}.")
        if wanted in ("int16", "int8") and not has_kernels:
            if reason := self._unsupported:
                model = f"the {self.spec.role} {self.spec.name!r}"
                obstacle = f"is not available for {model}, because {reason}"
            elif self.device != "cpu":
                obstacle = f"runs on the CPU only, and the device is {self.device!r}"
            else:
                obstacle = "needs an x86 CPU with AVX2, and a C compiler when Obverse is installed"
            raise ObverseError(f"The precision {wanted!r} {obstacle}. Use 'auto'.")
        if wanted != "auto":
            return wanted
        if self.device == "cpu":
            kernels.mention_absence()
        holds_in_int8 = allow_int8 and self.spec.name in HOLD_IN_INT8
        return automatic_precision(self.device, has_kernels, holds_in_int8)

    def _identity(self) -> str:
        """Everything besides the text that decides a vector, as the key of the cache."""
        spec = self.spec
        identity = (spec.revision, spec.prompt, spec.pooling, spec.max_tokens, self.precision)
        if isinstance(spec, ReaderSpec):
            return repr((*identity, spec.role))
        if not has_torch():  # the rounding differs, and a full install may share the cache
            return repr((*identity, "without torch"))
        # Earlier releases ran every BERT and RoBERTa on the fast path, and cached wrong vectors
        # under the plain key for some that it now declines.
        if self._unsupported and is_bert_or_roberta(self._folder):
            return repr((*identity, "sentence-transformers"))
        return repr(identity)

    @cached_property
    def _backend(self) -> Backend:
        return load_backend(self.spec, self._folder, self.precision, self.device)

    @cached_property
    def _readability(self) -> Readability | None:
        nothing = ("", "") if isinstance(self.spec, ReaderSpec) else ""
        tokenizer, [added] = self._backend.tokenizer, self._backend.tokenise([nothing])
        return None if tokenizer is None else Readability(tokenizer, len(added))

    def _tokenise_and_keep(self, texts: Sequence[Input]) -> Iterator[tuple[Input, list[int]]]:
        """Each text with its tokens. The first few thousand are kept for the next `encode`."""
        kept = self._inspected = {}
        for text, tokens in zip(texts, self.tokenise(texts), strict=True):
            if len(kept) < _MOST_TEXTS_KEPT_TOKENISED:
                kept[text] = np.array(tokens, np.int32)
            yield text, tokens

    def _compute(
        self, texts: list[Input], quiet: bool
    ) -> Iterator[tuple[Input, NDArray[np.float32]]]:
        kept, self._inspected = self._inspected, {}
        new = self.tokenise([text for text in texts if text not in kept])
        tokens = [kept[text] if text in kept else np.array(next(new), np.int32) for text in texts]
        lengths = list(map(len, tokens))
        budget = self._backend.budget
        if isinstance(self._backend, packed.PackedBackend) and self.device == "cpu":
            budget = shared_budget(lengths, budget)
        batches = list(token_batches(lengths, budget))
        grouped = ([texts[index] for index in batch] for batch in batches)
        cluster = os.environ.get("OBVERSE_DASK")
        if cluster and len(batches) > _MOST_BATCHES_WITHOUT_CLUSTER:
            results = run_on_cluster(cluster, self.spec, self.precision, grouped)
        elif isinstance(self._backend, packed.PackedBackend):
            results = self._backend.run_tokens([tokens[index] for index in b] for b in batches)
        else:
            results = self.run(grouped)
        unsaved: dict[Input, NDArray[np.float32]] = {}
        saved_at = time.monotonic()
        title = f"Encoding with {short_name(self.spec.name)}"
        with progress(title, sum(lengths), "tokens", quiet=quiet) as counter:
            for batch, vectors in zip(batches, results, strict=True):
                unsaved.update(zip((texts[index] for index in batch), vectors, strict=True))
                if batch is batches[-1] or time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                    self._cache.put(list(unsaved), np.stack(list(unsaved.values())))
                    yield from unsaved.items()
                    unsaved, saved_at = {}, time.monotonic()
                counter.update(sum(lengths[index] for index in batch))
