"""The ways to run an encoder, and the choice between them."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from obverse.encoding.catalogue import EncoderSpec, ReaderSpec
from obverse.encoding.fast import packed
from obverse.hardware import has_bfloat16, wants_fast_cuda


class Backend(Protocol):
    """A way to run an encoder. Its texts are strings, or for the reader's model, pairs of them.

    Attributes:
        budget: The number of tokens in a batch that suits it.
        max_tokens: The token limit, at which a text is cut.
    """

    budget: int
    max_tokens: int

    @property
    def tokenizer(self) -> Tokenizer | None:
        """The model's tokenizer, or None if it is not one of the `tokenizers` library."""

    def tokenise(self, texts: Sequence[Any]) -> list[list[int]]:
        """The token ids that the model sees of each of the `texts`."""

    def run(self, batches: Iterable[Sequence[Any]]) -> Iterator[NDArray[np.float32]]:
        """The unit vectors of each of the `batches` of texts, in order."""


def load_backend(spec: EncoderSpec, folder: Path, precision: str, device: str) -> Backend:
    """Obverse's padding-free transformer where it fits, and otherwise sentence-transformers.

    Args:
        spec: The encoder's settings.
        folder: Its files.
        precision: The number format, which is not `auto`.
        device: Where it runs.
    """
    if isinstance(spec, ReaderSpec):
        from obverse.encoding.reader import ReaderBackend

        return ReaderBackend(spec, folder, precision, device)
    # On a GPU, attention without padding needs bfloat16 in hardware.
    device_fits = device == "cpu" or (
        wants_fast_cuda() and precision == "bfloat16" and has_bfloat16(device)
    )
    if device_fits and not packed.why_unsupported(spec, folder):
        return packed.PackedBackend(spec, folder, precision, device)
    from obverse.encoding.general import GeneralBackend

    return GeneralBackend(spec, folder, precision, device)
