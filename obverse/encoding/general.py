"""Any encoder that sentence-transformers can load, on any device."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from tokenizers import Tokenizer

from obverse.encoding.catalogue import EncoderSpec


class GeneralBackend:
    """Runs an encoder through sentence-transformers, which pads each batch to its longest text.

    Args:
        spec: The encoder's settings.
        folder: Its files.
        precision: `float32` or `bfloat16`.
        device: Where it runs.
    """

    def __init__(self, spec: EncoderSpec, folder: Path, precision: str, device: str) -> None:
        if spec.pooling is None:
            model = SentenceTransformer(str(folder), device=device, local_files_only=True)
        else:
            transformer = Transformer(str(folder))
            pooling = Pooling(transformer.get_embedding_dimension(), spec.pooling)
            model = SentenceTransformer(modules=[transformer, pooling], device=device)
        if spec.max_tokens:
            model.max_seq_length = spec.max_tokens
        self._model = model.to(getattr(torch, precision))
        self._prompt = spec.prompt
        self.max_tokens: int = model.max_seq_length or 512
        self.budget = 1024 if device == "cpu" else 32768

    @property
    def tokenizer(self) -> Tokenizer | None:
        return getattr(self._model.tokenizer, "backend_tokenizer", None)

    def tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        prompted = [(self._prompt or "") + text for text in texts]
        encoded = self._model.tokenizer(prompted, truncation=True, max_length=self.max_tokens)
        return list(encoded["input_ids"])

    def run(self, batches: Iterable[Sequence[str]]) -> Iterator[NDArray[np.float32]]:
        for texts in batches:
            vectors = self._model.encode(
                list(texts),
                prompt=self._prompt,
                batch_size=len(texts),
                convert_to_tensor=True,
                show_progress_bar=False,
            )
            yield torch.nn.functional.normalize(vectors.float()).cpu().numpy()
