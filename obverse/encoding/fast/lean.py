"""BERT and RoBERTa without torch, which takes seconds to import and may not be installed.

The C kernels do the work where they can run, and NumPy where they cannot. An encoder's weights are
packed into integers once, and then kept in the cache folder.
"""

import hashlib
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.atomic import atomic
from obverse.encoding.cache import cache_folder
from obverse.encoding.catalogue import EncoderSpec, short_name
from obverse.encoding.cores import on_each_core
from obverse.encoding.fast import kernels
from obverse.encoding.fast.architectures import Tokens, first_position, positions
from obverse.encoding.fast.packing import Floats, PackedLinear, pack
from obverse.encoding.fast.stored import StoredWeights, read_safetensors
from obverse.extras import has_torch

Arrays = dict[str, NDArray[Any]]

_LAYOUT = 1  # of the packed weights. A change to the kernels' format must raise it.
# The parts of a layer, each with its names in `transformers`.
_LINEAR = {
    "query_key_value": [f"attention.self.{part}" for part in ("query", "key", "value")],
    "merge": ["attention.output.dense"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
}
_NORMS = {"attended": "attention.output", "last": "output"}


def fits(config: dict[str, Any], precision: str, device: str) -> bool:
    """Whether this is faster than torch, for this `config`, `precision` and `device`."""
    return device == "cpu" and precision in ("int8", "int16") and _heads_suit_kernel(config)


def _heads_suit_kernel(config: dict[str, Any]) -> bool:
    return config["hidden_size"] // config["num_attention_heads"] % kernels.PANEL == 0


def load_weights(spec: EncoderSpec, file: Path, config: dict[str, Any], precision: str) -> Arrays:
    """An encoder's weights. A damaged or missing copy of those in integers is made again.

    Args:
        spec: The encoder, with its revision.
        file: Its `model.safetensors`.
        config: The content of its `config.json`.
        precision: `float32`, or with the kernels also `int16` or `int8`.
    """
    if precision == "float32":
        return _read(file, config, precision)
    identity = repr((spec.revision, precision, kernels.instructions(), _LAYOUT)).encode()
    identity += b"" if has_torch() else b"without torch"  # `pack` may then round differently
    name = f"{short_name(spec.name)}-{hashlib.sha256(identity).hexdigest()[:16]}.npz"
    copy = cache_folder() / "weights" / name
    with suppress(OSError, ValueError, EOFError, zipfile.BadZipFile), np.load(copy) as stored:
        # Only the panels are read often enough for their alignment to matter.
        return {k: kernels.aligned(stored[k]) if "panels" in k else stored[k] for k in stored}
    arrays = _read(file, config, precision)
    with suppress(OSError), atomic(copy) as draft:  # the vector cache warns of such a folder
        np.savez(draft, allow_pickle=False, **arrays)
    return arrays


def _read(file: Path, config: dict[str, Any], precision: str) -> Arrays:
    return prepare(StoredWeights(config, read_safetensors(file)), config, precision)


def prepare(stored: StoredWeights, config: dict[str, Any], precision: str) -> Arrays:
    """The `stored` weights of a model with this `config`, packed in a `precision`."""
    take, width, inner = stored.take, config["hidden_size"], config["intermediate_size"]
    places = take("embeddings.position_embeddings.weight", config["max_position_embeddings"], width)
    kinds = take("embeddings.token_type_embeddings.weight", None, width)
    arrays = {
        "words": take("embeddings.word_embeddings.weight", None, width),
        "places": places + kinds[0],
        "kinds": kinds - kinds[0],
    }
    norms, shapes = {"first": "embeddings"}, {"expand": (inner, width), "contract": (width, inner)}
    layers = range(config["num_hidden_layers"])
    for layer in layers:
        norms |= {f"{layer}.{key}": f"encoder.layer.{layer}.{name}" for key, name in _NORMS.items()}

    def packed(place: tuple[int, str]) -> Arrays:
        layer, key = place
        shape = shapes.get(key, (width, width))
        parts = [stored.linear(f"encoder.layer.{layer}.{name}", *shape) for name in _LINEAR[key]]
        weight, bias = map(np.concatenate, zip(*parts, strict=True))
        return prepare_linear(f"{layer}.{key}", weight, bias, precision)

    for linear in on_each_core(packed, product(layers, _LINEAR)):
        arrays |= linear
    for key, name in norms.items():
        for one in ("weight", "bias"):
            arrays[f"{key}.{one}"] = take(f"{name}.LayerNorm.{one}", width)
    return arrays


def prepare_linear(name: str, weight: Floats, bias: Floats, precision: str) -> Arrays:
    """A `weight` and `bias` in a `precision`, as `LeanTransformer.linear` finds them by `name`."""
    parts = {"weight": weight, "bias": bias}
    if kernels.available():
        parts = pack(weight, bias, precision)._asdict()
    return {f"{name}.{field}": value for field, value in parts.items()}


class LeanTransformer:
    """A frozen BERT or RoBERTa, on one thread. It is called like `PackedTransformer`.

    Args:
        config: The content of its `config.json`, which `can_pack` must accept.
        arrays: What `load_weights` or `prepare` gave.
    """

    def __init__(self, config: dict[str, Any], arrays: Arrays) -> None:
        self._config, self._arrays = config, arrays
        self._epsilon = np.array([config["layer_norm_eps"]], np.float32)

    def __call__(
        self,
        tokens: Sequence[Tokens],
        wanted: NDArray[np.int64] | None = None,
        kinds: Sequence[Tokens] | None = None,
    ) -> Floats:
        """The last hidden state of each token, with the texts laid end to end.

        Args:
            tokens: The token ids of each text.
            wanted: The indices of the only tokens to return, which saves work in the last layer.
            kinds: The token type ids of each text, if they are not all 0.
        """
        config, lengths = self._config, np.array([len(ids) for ids in tokens], np.int64)
        ids, layers = np.concatenate(tokens), config["num_hidden_layers"]
        places = self._arrays["places"][positions(ids, lengths, first_position(config))]
        if kinds is not None:
            places += self._arrays["kinds"][np.concatenate(kinds)]
        states = self._normalise("first", self._arrays["words"][ids] + places)
        for layer in range(layers):
            attended = self._attend(self.linear(f"{layer}.query_key_value", states), lengths)
            if wanted is not None and layer == layers - 1:
                attended, states = attended[wanted], states[wanted]
            states = self._normalise(
                f"{layer}.attended", self.linear(f"{layer}.merge", attended, states)
            )
            expanded = self.linear(f"{layer}.expand", states, gelu=True)
            states = self._normalise(
                f"{layer}.last", self.linear(f"{layer}.contract", expanded, states)
            )
        return states

    def linear(
        self, name: str, inputs: Floats, residual: Floats | None = None, gelu: bool = False
    ) -> Floats:
        """The layer called `name` on the `inputs`, then through `gelu` or plus a `residual`."""
        bias = self._arrays[f"{name}.bias"]
        if kernels.available():
            parts: list[Any] = [self._arrays[f"{name}.{one}"] for one in PackedLinear._fields]
            out = kernels.empty((len(inputs), len(bias)))
            PackedLinear(*parts).multiply(inputs, out, gelu, residual)
            return out
        from scipy.special import ndtr

        out = inputs @ self._arrays[f"{name}.weight"].T + bias
        out = out * ndtr(out) if gelu else out
        return out if residual is None else out + residual

    def _attend(self, projected: Floats, lengths: NDArray[np.int64]) -> Floats:
        width, heads = self._config["hidden_size"], self._config["num_attention_heads"]
        out = kernels.empty((len(projected), width))
        if kernels.available() and _heads_suit_kernel(self._config):
            kernels.call("attend", (projected, lengths, out), len(lengths), width, heads)
            return out
        for end, length in zip(lengths.cumsum(), lengths, strict=True):
            text = slice(end - length, end)
            query, key, value = projected[text].reshape(length, 3, heads, -1).transpose(1, 2, 0, 3)
            scores = query * (width / heads) ** -0.5 @ key.mT
            shares = np.exp(scores - scores.max(axis=2, keepdims=True))
            attended = shares @ value / shares.sum(axis=2, keepdims=True)
            out[text] = attended.swapaxes(0, 1).reshape(length, width)
        return out

    def _normalise(self, name: str, states: Floats) -> Floats:
        weight, bias = self._arrays[f"{name}.weight"], self._arrays[f"{name}.bias"]
        if kernels.available():
            kernels.call("normalise", (states, weight, bias, self._epsilon), *states.shape)
            return states
        spread = np.sqrt(states.var(axis=1, keepdims=True) + self._epsilon)
        return (states - states.mean(axis=1, keepdims=True)) / spread * weight + bias
