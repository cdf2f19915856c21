"""Runs the reader's model: an NLI model that reads a premise and a hypothesis together.

The vector of such a reading is the state from which the model would tell entailment from
contradiction. `Encoder` caches and batches readings as it does texts.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from obverse.encoding.catalogue import ReaderSpec
from obverse.encoding.config_files import read_json
from obverse.encoding.cores import on_each_core
from obverse.encoding.fast.deberta import PackedDeberta
from obverse.encoding.fast.known_readers import why_unsupported
from obverse.encoding.fast.padding_free import PackedTransformer
from obverse.encoding.pretrained import load_pretrained
from obverse.errors import ObverseError

_MOST_TOKENS = 512


class ReaderBackend:
    """Runs the reader's model, on the fast path if that is on the CPU and knows the model.

    Args:
        spec: The model's settings.
        folder: Its files.
        precision: The number format, which is not `auto`.
        device: Where it runs.
    """

    def __init__(self, spec: ReaderSpec, folder: Path, precision: str, device: str) -> None:
        self._spec, self._folder, self._precision, self._device = spec, folder, precision, device
        self._is_fast = device == "cpu" and why_unsupported(folder) is None
        self.budget = 512 if device == "cpu" else 16384
        try:
            self._config = read_json(folder, "config.json")
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # `tokenizers` raises a bare Exception
            raise ObverseError(
                f"The reader model {spec.name!r} needs config.json and tokenizer.json ({error})."
            ) from error
        labels = self._config.get("id2label", {}).values()
        if not any("entail" in str(label).lower() for label in labels):
            raise ObverseError(
                f"The reader model {spec.name!r} is not an NLI model: no label in its config.json "
                "is entailment. Choose one such as cross-encoder/nli-deberta-v3-small."
            )
        positions = self._config.get("max_position_embeddings", _MOST_TOKENS)
        # RoBERTa and its kin keep two positions for themselves.
        kept = 0 if self._config.get("model_type") in ("bert", "deberta-v2") else 2
        self.max_tokens: int = min(spec.max_tokens or _MOST_TOKENS, positions - kept)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self.max_tokens, strategy="longest_first")

    @property
    def tokenizer(self) -> Tokenizer:
        return self._tokenizer

    def tokenise(self, texts: Sequence[tuple[str, str]]) -> list[list[int]]:
        return [one.ids for one in self._encodings(texts)]

    def run(self, batches: Iterable[Sequence[tuple[str, str]]]) -> Iterator[NDArray[np.float32]]:
        tokenised = map(self._encodings, batches)
        if self._is_fast:
            states = on_each_core(partial(_packed_states, self._packed), tokenised)
        else:
            states = map(partial(_padded_states, self._general), tokenised)
        return (functional.normalize(one.float()).cpu().numpy() for one in states)

    def _encodings(self, texts: Sequence[tuple[str, str]]) -> list[Encoding]:
        pairs = [(premise.replace("\0", ""), hypothesis) for premise, hypothesis in texts]
        return list(self._tokenizer.encode_batch_fast(pairs))

    @cached_property
    def _packed(self) -> PackedTransformer | PackedDeberta:
        path = self._folder / "model.safetensors"
        kind = PackedTransformer if self._config["model_type"] == "roberta" else PackedDeberta
        try:
            return kind(self._config, load_file(path), self._precision)
        except (SafetensorError, KeyError) as error:
            raise ObverseError(
                f"The reader model's weights in {path} are damaged or incomplete ({error!r})."
            ) from error

    @cached_property
    def _general(self) -> Any:
        _, model = load_pretrained(
            "AutoModel", str(self._folder), self._device, trust_remote_code=False
        )
        return model.to(getattr(torch, self._precision))


def _packed_states(network: PackedTransformer | PackedDeberta, batch: list[Encoding]) -> Tensor:
    lengths = torch.tensor([len(one) for one in batch])
    return network([one.ids for one in batch], lengths.cumsum(0) - lengths)


@torch.inference_mode()
def _padded_states(model: Any, batch: list[Encoding]) -> Tensor:
    def padded(part: str, filler: int = 0) -> Tensor:
        rows = [torch.tensor(getattr(one, part)) for one in batch]
        return pad_sequence(rows, batch_first=True, padding_value=filler).to(model.device)

    mask, config = padded("attention_mask"), model.config
    inputs = {"input_ids": padded("ids", config.pad_token_id or 0), "attention_mask": mask}
    if getattr(config, "type_vocab_size", 0) > 1:
        inputs["token_type_ids"] = padded("type_ids")
    states: Tensor = model(**inputs).last_hidden_state
    # BART decides at its last token, since its decoder reads from left to right.
    return states[range(len(batch)), mask.sum(dim=1) - 1 if config.is_encoder_decoder else 0]
