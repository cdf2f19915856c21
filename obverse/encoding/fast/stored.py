"""A model's weights as NumPy arrays, under BERT's names and with their shapes checked."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from obverse.encoding.fast.architectures import plain_names
from obverse.encoding.fast.packing import Floats

Tensors = dict[str, NDArray[Any]]
"""Weights by their names in `transformers`. NumPy has no bfloat16, so uint16 stands for it."""

_STORED_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
# DistilBERT is a BERT with other names, and without token types.
_FROM_DISTILBERT = {
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}


class MissingWeights(KeyError):
    """The weights lack a tensor, or have it in another shape than the model's settings give."""


def read_safetensors(file: Path) -> Tensors:
    """The floating-point tensors of a `file`, mapped into memory, which copies nothing.

    The library's own readers copy the file twice, or refuse bfloat16. So it only checks the file,
    which is the length of a JSON header, that header, and then the tensors.
    """
    with safe_open(file, "numpy"):
        content = np.asarray(np.memmap(file, mode="r"))
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header, data = json.loads(content[8:start].tobytes()), content[start:]
    return {
        name: data[slice(*one["data_offsets"])].view(kind).reshape(one["shape"])
        for name, one in header.items()
        if name != "__metadata__" and (kind := _STORED_TYPES.get(one["dtype"]))
    }


class StoredWeights:
    """Hands out copies of tensors in float32, so that a later change to the source has no effect.

    Args:
        config: The model's settings, by BERT's names.
        tensors: Its weights.
    """

    def __init__(self, config: dict[str, Any], tensors: Tensors) -> None:
        self._tensors = plain_names(config, tensors)
        if config["model_type"] == "distilbert":
            for old, new in _FROM_DISTILBERT.items():
                self._tensors = {name.replace(old, new): x for name, x in self._tensors.items()}
            no_types = np.zeros((1, config["hidden_size"]), np.float32)
            self._tensors["embeddings.token_type_embeddings.weight"] = no_types

    def take(self, name: str, *shape: int | None) -> Floats:
        """The tensor called `name`. The kernels trust its `shape`, in which None is any size."""
        tensor = self._tensors.get(name)
        if tensor is None or tensor.ndim != len(shape):
            raise MissingWeights(name)
        if any(size not in (None, found) for size, found in zip(shape, tensor.shape, strict=True)):
            raise MissingWeights(name)
        if tensor.dtype == np.uint16:  # a bfloat16 is the upper half of a float32
            return (tensor.astype(np.uint32) << 16).view(np.float32)
        return tensor.astype(np.float32)

    def linear(self, name: str, width: int, depth: int) -> tuple[Floats, Floats]:
        """The weight and bias of the layer `name`, with `width` outputs and `depth` inputs."""
        return self.take(f"{name}.weight", width, depth), self.take(f"{name}.bias", width)
