"""Running a text classifier from Hugging Face: on the fast path, or else in transformers."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError

from obverse.encoding.batches import token_batches
from obverse.encoding.cores import core_count
from obverse.encoding.fast import kernels
from obverse.encoding.fast.allow_list import Declined
from obverse.encoding.fast.classifier import FastClassifier, Tokenised
from obverse.encoding.fast.known_classifiers import (
    KnownClassifier,
    read_known_classifier,
    require_known_type,
)
from obverse.encoding.fast.stored import Tensors, read_safetensors
from obverse.evaluation.calls import Calls
from obverse.evaluation.function_scorer import Classify, FunctionScorer, Tokenise
from obverse.evaluation.huggingface_model import (
    HuggingFaceClassifier,
    label_name,
    load_classifier,
    model_folder,
)
from obverse.extras import TORCH, has_torch, require
from obverse.hardware import Device, Precision, choose_device
from obverse.records import Record

_TOKENS_AT_ONCE = 4096
_TEXTS_FOR_EACH_CORE = 128  # in one call, so that the cores seldom wait for each other
_MOST_TEXTS_REMEMBERED = 100_000


def huggingface_scorer(
    name: str, calls: Calls, device: Device = "auto", precision: Precision = "auto"
) -> FunctionScorer:
    """The classifier with this `name` or folder. On the fast path it needs no torch.

    Args:
        name: Its name on Hugging Face, or its folder.
        calls: The number of fields, and the size of a batch. The fast path may take larger ones.
            Whether a text has many labels is for the model's head to say.
        device: Where it runs.
        precision: `float32` keeps the fast path out of integers. No other value has an effect.
    """
    calls = replace(calls, timeout=None)  # it cannot hang, but long texts may take minutes
    try:
        if not has_torch():  # the weights of a model that will be refused are not worth the wait
            require_known_type(model_folder(name, weights=False))
        known = _known(folder := model_folder(name), device)
        network = FastClassifier(known, _weights_in(folder), _precision(precision))
    except Declined as reason:
        require(f"The model {name} is off the fast path, as {reason}. It", *TORCH)
        classifier = load_classifier(name)
        labels, multi_label = classifier.labels, classifier.multi_label
        answers = _Answers(_InTransformers(classifier, device), labels, multi_label)
    else:
        multi_label = known.config.get("problem_type") == "multi_label_classification"
        answers = _Answers(network, list(map(label_name, known.labels)), multi_label)
        size = max(calls.batch_size, _TEXTS_FOR_EACH_CORE * core_count())
        calls = replace(calls, batch_size=size)
    calls = replace(calls, multi_label=multi_label)
    return FunctionScorer(answers.classify, name, calls, True, answers.tokenise)


def huggingface_function(
    classifier: HuggingFaceClassifier, device: Device = "auto", precision: Precision = "auto"
) -> tuple[Classify, Tokenise]:
    """A function that runs a loaded `classifier`, and one that shows where it truncates.

    The function remembers its answers, so make another after the weights change.

    Args:
        classifier: The classifier, which is moved to the device. Its weights in memory are used.
        device: Where it runs.
        precision: As for `huggingface_scorer`.
    """
    network = on_fast_path(classifier, device, precision) or _InTransformers(classifier, device)
    answers = _Answers(network, classifier.labels, classifier.multi_label)
    return answers.classify, answers.tokenise


def on_fast_path(
    classifier: HuggingFaceClassifier, device: Device = "auto", precision: Precision = "auto"
) -> FastClassifier | None:
    """A copy of a loaded `classifier` as its weights are now, or None if the fast path declines it.

    The `device` and `precision` are as for `huggingface_scorer`.
    """
    with suppress(Declined):
        known, state = _known(classifier.folder, device), classifier.model.state_dict()
        tensors = {name: value.float().cpu().numpy() for name, value in state.items()}
        return FastClassifier(known, tensors, _precision(precision))
    return None


def _known(folder: Path, device: Device) -> KnownClassifier:
    if choose_device(device) != "cpu" or (has_torch() and not kernels.available()):
        raise Declined("torch is faster here")
    return read_known_classifier(folder)


def _weights_in(folder: Path) -> Tensors:
    try:
        return read_safetensors(folder / "model.safetensors")
    except (OSError, SafetensorError) as error:
        raise Declined(f"its model.safetensors cannot be read ({error})") from error


def _precision(wanted: Precision) -> str:
    return "fine_int16" if kernels.available() and wanted != "float32" else "float32"


class _InTransformers:
    """Any classifier on any device, in padded batches. It is called like `FastClassifier`."""

    def __init__(self, classifier: HuggingFaceClassifier, device: Device) -> None:
        self._tokenizer, self._pads = classifier.tokenizer, classifier.pads
        self._model = classifier.model.to(choose_device(device)).eval()
        self.token_limit = classifier.token_limit

    def tokenise(self, texts: Sequence[Record]) -> list[Tokenised]:
        found = self._tokenizer(list(texts), truncation=True, max_length=self.token_limit)
        return [dict(zip(found, row, strict=True)) for row in zip(*found.values(), strict=True)]

    def logits(self, texts: Sequence[Tokenised]) -> NDArray[np.float32]:
        import torch

        lengths = [len(text["input_ids"]) for text in texts]
        logits = np.empty((len(texts), self._model.config.num_labels), np.float32)
        for batch in token_batches(lengths, _TOKENS_AT_ONCE if self._pads else 1):
            some = [texts[index] for index in batch]
            inputs = self._tokenizer.pad(some, padding=self._pads, return_tensors="pt")
            with torch.inference_mode():
                logits[batch] = self._model(**inputs.to(self._model.device)).logits.cpu().numpy()
        return logits


class _Answers:
    """A network's probabilities. Texts that it reads as the same tokens are scored once.

    An audit asks about a text many times, and its edits may lie past the token limit.
    """

    def __init__(
        self, network: FastClassifier | _InTransformers, labels: list[str], multi_label: bool
    ) -> None:
        self._network, self._labels, self._multi_label = network, labels, multi_label
        self._remembered: dict[bytes, NDArray[np.float64]] = {}

    def classify(self, texts: list[Record]) -> list[dict[str, float]]:
        if len(self._remembered) > _MOST_TEXTS_REMEMBERED:
            self._remembered = {}
        rows, tokenised = self._remembered, self._network.tokenise(texts)
        keys = [hashlib.sha1(repr(text).encode()).digest() for text in tokenised]
        if new := {key: text for key, text in zip(keys, tokenised, strict=True) if key not in rows}:
            logits = self._network.logits(list(new.values())).astype(np.float64)
            rows.update(zip(new, _probabilities(logits, self._multi_label), strict=True))
        return [dict(zip(self._labels, rows[key].tolist(), strict=True)) for key in keys]

    def tokenise(self, text: Record) -> tuple[list[int], bool]:
        tokens = self._network.tokenise([text])[0]["input_ids"]
        return tokens, len(tokens) >= self._network.token_limit


def _probabilities(logits: NDArray[np.float64], multi_label: bool) -> NDArray[np.float64]:
    """The sigmoid of each logit, or the softmax of each row. SciPy's would take long to import."""
    if multi_label:
        return np.exp(-np.logaddexp(0, -logits))
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
