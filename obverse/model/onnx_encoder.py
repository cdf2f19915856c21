"""A model's encoder as an ONNX file and a tokenizer, for an export."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Regex, Tokenizer, normalizers, processors
from torch import Tensor, nn

from obverse.encoding.catalogue import EncoderSpec, locate
from obverse.encoding.general import GeneralBackend
from obverse.errors import ObverseError
from obverse.model.trained import Head

_INPUTS, _OUTPUTS = ["input_ids", "attention_mask"], ["probabilities", "vectors"]
_MOST_BYTES = 2**31 - 2**24  # of one protobuf file
_EXAMPLES = ["No.", "A text of a few more words."]


class _Network(nn.Module):
    """Gives the encoder's unit vectors, and before those, the probabilities if it has a head."""

    def __init__(self, encoder: nn.Module, head: Head | None, multi_label: bool) -> None:
        super().__init__()
        self.encoder, self.head = encoder, None
        if head:
            linear = nn.Linear(*head.weights.shape[::-1])
            weight, bias = map(torch.tensor, head)
            linear.load_state_dict({"weight": weight, "bias": bias})
            self.head = nn.Sequential(linear, nn.Sigmoid() if multi_label else nn.Softmax(dim=1))

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, ...]:
        found = self.encoder({"input_ids": input_ids, "attention_mask": attention_mask})
        vectors = nn.functional.normalize(found["sentence_embedding"])
        return (self.head(vectors), vectors) if self.head else (vectors,)


def save_encoder(
    spec: EncoderSpec,
    head: Head | None,
    multi_label: bool,
    network_file: Path,
    tokenizer_file: Path,
) -> int:
    """Write an encoder's two files, and return its token limit.

    Args:
        spec: The encoder.
        head: A calibrated head over its vectors alone, if the network is to give probabilities.
        multi_label: Whether each label has a probability of its own.
        network_file: Gets the ONNX network.
        tokenizer_file: Gets the tokenizer.
    """
    backend = GeneralBackend(*locate(spec), "float32", "cpu")
    if backend.tokenizer is None or backend.network.transformers_model is None:
        raise _refusal("it is not a transformer with a tokenizer.json")
    network, tokenizer = _Network(backend.network, head, multi_label).eval(), _tokenizer(backend)
    if sum(one.nbytes for one in network.parameters()) > _MOST_BYTES:
        raise _refusal("it passes the limit of 2 GB for one ONNX file")
    tokenizer.save(str(tokenizer_file))
    _save_network(network, _batch(tokenizer, _EXAMPLES), network_file)
    return backend.max_tokens


def _refusal(reason: str) -> ObverseError:
    return ObverseError(f"This model's encoder cannot be exported: {reason}.")


def _tokenizer(backend: GeneralBackend) -> Tokenizer:
    """The encoder's tokenizer, which also does what Obverse does to a text before it."""
    assert backend.tokenizer
    tokenizer, own = Tokenizer.from_str(backend.tokenizer.to_str()), backend.network.tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if backend.prompt:
        # The prompt's tokens join the markers that the tokenizer puts before every text.
        *before, last = tokenizer.encode(backend.prompt.strip()).ids
        markers = [
            {"id": name, "ids": ids, "tokens": list(map(tokenizer.id_to_token, ids))}
            for name, ids in (("start", before), ("end", [last]))
        ]
        tokenizer.post_processor = processors.TemplateProcessing("start $A end", None, markers)
    tidying: list[Any] = [
        normalizers.Replace(Regex(r"\r\n?"), "\n"),
        normalizers.Replace("\xa0", " "),
        normalizers.Replace(Regex(r"[\x00\x{feff}]"), ""),
        normalizers.Strip(),
        normalizers.NFC(),
    ]
    tokenizer.normalizer = normalizers.Sequence(
        tidying + [tokenizer.normalizer] * bool(tokenizer.normalizer)
    )
    tokenizer.enable_truncation(backend.max_tokens)
    tokenizer.enable_padding(pad_id=own.pad_token_id or 0, pad_token=own.pad_token or "")
    return tokenizer


def _batch(tokenizer: Tokenizer, texts: list[str]) -> dict[str, Any]:
    batch = tokenizer.encode_batch(texts)
    columns = [one.ids for one in batch], [one.attention_mask for one in batch]
    return {name: np.array(rows, np.int64) for name, rows in zip(_INPUTS, columns, strict=True)}


def _save_network(network: _Network, example: dict[str, Any], file: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):  # they are about torch's own internals
            program = torch.onnx.export(
                network,
                tuple(map(torch.from_numpy, example.values())),
                input_names=_INPUTS,
                output_names=_OUTPUTS if network.head else _OUTPUTS[1:],
                dynamic_shapes=[{0: "texts", 1: "tokens"}] * len(_INPUTS),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise _refusal(f"torch cannot trace it ({error.__cause__ or error!s:.300})") from error
    assert program
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.save(file, external_data=False)
