"""BERT and RoBERTa in the C kernels and NumPy alone, since importing torch takes seconds.

torch packs an encoder's weights into integers once, and they are then kept in the cache folder.
"""

import hashlib
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.atomic import atomic
from obverse.encoding.cache import cache_folder
from obverse.encoding.catalogue import EncoderSpec, short_name
from obverse.encoding.fast import kernels
from obverse.encoding.fast.architectures import Tokens, first_position, positions

Floats = NDArray[np.float32]
Arrays = dict[str, NDArray[Any]]

_LAYOUT = 1  # of the packed weights. A change to the kernels' format must raise it.
_CACHE_LINE = 64


def fits(config: dict[str, Any], precision: str, device: str) -> bool:
    """Whether the kernels can do all the work of this `config`, `precision` and `device`."""
    head_size = config["hidden_size"] // config["num_attention_heads"]
    return device == "cpu" and precision in ("int8", "int16") and head_size % kernels.PANEL == 0


def packed_weights(spec: EncoderSpec, file: Path, config: dict[str, Any], precision: str) -> Arrays:
    """An encoder's weights for the kernels. A damaged or missing copy of them is made again.

    Args:
        spec: The encoder, with its revision.
        file: Its `model.safetensors`.
        config: The content of its `config.json`.
        precision: `int8` or `int16`.
    """
    identity = repr((spec.revision, precision, kernels.instructions(), _LAYOUT)).encode()
    name = f"{short_name(spec.name)}-{hashlib.sha256(identity).hexdigest()[:16]}.npz"
    copy = cache_folder() / "weights" / name
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(copy) as stored:
        return {key: _aligned(stored[key]) for key in stored}
    arrays = _pack(file, config, precision)
    with suppress(OSError), atomic(copy) as draft:  # the vector cache warns of such a folder
        np.savez(draft, allow_pickle=False, **arrays)
    return arrays


def _pack(file: Path, config: dict[str, Any], precision: str) -> Arrays:
    from safetensors.torch import load_file

    from obverse.encoding.fast.padding_free import Weights

    weights = Weights(config, load_file(file), precision, "cpu")
    kinds = weights.take("embeddings.token_type_embeddings.weight")
    arrays: dict[str, Any] = {
        "words": weights.take("embeddings.word_embeddings.weight"),
        "places": weights.take("embeddings.position_embeddings.weight") + kinds[0],
    }
    norms = {"first": "embeddings"}
    for layer in range(config["num_hidden_layers"]):
        block = weights.block(name := f"encoder.layer.{layer}")
        norms |= {
            f"{layer}.attended": f"{name}.attention.output",
            f"{layer}.last": f"{name}.output",
        }
        for part in ("query_key_value", "merge", "expand", "contract"):
            for field in ("panels", "scales", "bias", "bits"):
                arrays[f"{layer}.{part}.{field}"] = getattr(getattr(block, part), field)
    for key, name in norms.items():
        arrays |= {
            f"{key}.{one}": weights.take(f"{name}.LayerNorm.{one}") for one in ("weight", "bias")
        }
    return {key: np.asarray(value) for key, value in arrays.items()}


def _empty(shape: tuple[int, ...], kind: Any = np.float32) -> NDArray[Any]:
    """An array that starts at a cache line, so that no vector of it lies across two."""
    size = int(np.prod(shape)) * np.dtype(kind).itemsize
    spare = np.empty(size + _CACHE_LINE, np.uint8)
    return spare[-spare.ctypes.data % _CACHE_LINE :][:size].view(kind).reshape(shape)


def _aligned(array: NDArray[Any]) -> NDArray[Any]:
    if array.ndim < 3:  # only the panels are read often enough to matter
        return array
    (copy := _empty(array.shape, array.dtype))[:] = array
    return copy


class LeanTransformer:
    """A frozen BERT or RoBERTa, on one thread. It is called like `PackedTransformer`.

    Args:
        config: The content of its `config.json`, which `fits` must accept.
        arrays: Its `packed_weights`.
    """

    def __init__(self, config: dict[str, Any], arrays: Arrays) -> None:
        self._config, self._arrays = config, arrays
        self._epsilon = np.array([config["layer_norm_eps"]], np.float32)

    def __call__(self, tokens: Sequence[Tokens], wanted: NDArray[np.int64] | None = None) -> Floats:
        """The last hidden state of each token, with the texts laid end to end.

        Args:
            tokens: The token ids of each text.
            wanted: The indices of the only tokens to return, which saves work in the last layer.
        """
        config, lengths = self._config, np.array([len(ids) for ids in tokens], np.int64)
        ids, layers = np.concatenate(tokens), config["num_hidden_layers"]
        places = self._arrays["places"][positions(ids, lengths, first_position(config))]
        states = self._normalise("first", self._arrays["words"][ids] + places)
        sizes = len(lengths), config["hidden_size"], config["num_attention_heads"]
        for layer in range(layers):
            projected, attended = (
                self._linear(f"{layer}.query_key_value", states),
                _empty(states.shape),
            )
            kernels.call("attend", (projected, lengths, attended), *sizes)
            if wanted is not None and layer == layers - 1:
                attended, states = attended[wanted], states[wanted]
            states = self._normalise(
                f"{layer}.attended", self._linear(f"{layer}.merge", attended, states)
            )
            expanded = self._linear(f"{layer}.expand", states, gelu=True)
            states = self._normalise(
                f"{layer}.last", self._linear(f"{layer}.contract", expanded, states)
            )
        return states

    def _linear(
        self, name: str, inputs: Floats, residual: Floats | None = None, gelu: bool = False
    ) -> Floats:
        panels, scales, bias, bits = (
            self._arrays[f"{name}.{one}"] for one in ("panels", "scales", "bias", "bits")
        )
        out = _empty((len(inputs), len(bias)))
        kernels.call(
            "linear",
            (inputs, panels, scales, bias, residual, out),
            *inputs.shape,
            len(bias),
            int(bits),
            gelu,
        )
        return out

    def _normalise(self, name: str, states: Floats) -> Floats:
        weight, bias = self._arrays[f"{name}.weight"], self._arrays[f"{name}.bias"]
        kernels.call("normalise", (states, weight, bias, self._epsilon), *states.shape)
        return states
