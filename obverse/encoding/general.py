"""Any encoder that sentence-transformers can load, on any device."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from pickle import UnpicklingError

import numpy as np
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
from tokenizers import Tokenizer

from obverse.encoding.catalogue import EncoderSpec
from obverse.errors import ObverseError

_NO_LIMIT = sys.maxsize
_NEEDS_CODE = "it needs its own Python code, which Obverse never runs. Choose another encoder."


class GeneralBackend:
    """Runs an encoder through sentence-transformers, which pads each batch to its longest text.

    Args:
        spec: The encoder's settings.
        folder: Its files.
        precision: `float32` or `bfloat16`.
        device: Where it runs.

    Attributes:
        network: The `SentenceTransformer`.
        prompt: What is put before every text, if anything.
    """

    def __init__(self, spec: EncoderSpec, folder: Path, precision: str, device: str) -> None:
        model = _load(spec, folder, device)
        self.network = model.to(getattr(torch, precision))
        self.prompt = spec.prompt
        if spec.prompt is None and model.default_prompt_name:
            self.prompt = model.prompts[model.default_prompt_name]
        self.max_tokens = _apply_limit(model, spec.max_tokens)
        self.budget = 1024 if device == "cpu" else 32768

    @property
    def tokenizer(self) -> Tokenizer | None:
        own = self.network.tokenizer
        return own if isinstance(own, Tokenizer) else getattr(own, "backend_tokenizer", None)

    def tokenise(self, texts: Sequence[str]) -> list[list[int]]:
        prompted, own = [(self.prompt or "") + text for text in texts], self.network.tokenizer
        if isinstance(own, Tokenizer):  # static embeddings
            return [text.ids for text in own.encode_batch(prompted, add_special_tokens=False)]
        if not callable(own):  # word embeddings, such as GloVe
            return [own.tokenize(text) for text in prompted]
        return list(own(prompted, truncation=True, max_length=self.max_tokens)["input_ids"])

    def run(self, batches: Iterable[Sequence[str]]) -> Iterator[NDArray[np.float32]]:
        for texts in batches:
            vectors = self.network.encode(
                list(texts),
                prompt=self.prompt,
                batch_size=len(texts),
                convert_to_tensor=True,
                show_progress_bar=False,
            )
            yield torch.nn.functional.normalize(vectors.float()).cpu().numpy()


def _load(spec: EncoderSpec, folder: Path, device: str) -> SentenceTransformer:
    try:
        if spec.pooling is None:
            model = SentenceTransformer(str(folder), device=device, local_files_only=True)
        else:
            # Left unset, transformers would ask on the terminal whether to run a model's code.
            parts = ("model_kwargs", "processor_kwargs", "config_kwargs")
            transformer = Transformer(
                str(folder), **{part: {"trust_remote_code": False} for part in parts}
            )
            pooling = Pooling(transformer.get_embedding_dimension(), spec.pooling)
            model = SentenceTransformer(modules=[transformer, pooling], device=device)
    except Exception as error:  # the libraries raise many kinds, a bare Exception among them
        raise ObverseError(
            f"The encoder {spec.name!r} cannot be loaded: {_cause(error)}"
        ) from error
    if _replaces_custom_code(model):
        raise ObverseError(f"The encoder {spec.name!r} cannot be loaded: {_NEEDS_CODE}")
    return model


def _cause(error: Exception) -> str:
    """The library's message, unless it advises an option that Obverse does not have."""
    if "trust_remote_code" in str(error):
        return _NEEDS_CODE
    if isinstance(error, UnpicklingError):
        return (
            "its pytorch_model.bin is damaged, or holds more than weights and could run code. "
            "Use a copy that is saved as safetensors."
        )
    return str(error)


def _replaces_custom_code(model: SentenceTransformer) -> bool:
    """Whether transformers has silently used a built-in class in place of the model's own."""
    network = model.transformers_model
    if network is None:
        return False
    wanted = getattr(network.config, "auto_map", {}).get("AutoModel", "")
    return bool(wanted) and wanted.rpartition(".")[2] != type(network).__name__


def _apply_limit(model: SentenceTransformer, wanted: int | None) -> int:
    """Set the token limit if one is `wanted`, and return the limit that then holds."""
    if isinstance(static := model.tokenizer, Tokenizer):
        if wanted:
            static.enable_truncation(wanted)
        return static.truncation["max_length"] if static.truncation else _NO_LIMIT
    if wanted:
        model.max_seq_length = wanted
    return model.max_seq_length or 512
