"""Texts as a network's input."""

from collections.abc import Sequence
from typing import Any

from obverse.evaluation.huggingface_model import HuggingFaceClassifier
from obverse.records import Record

TOKENS_AT_ONCE = 1024


def token_counts(classifier: HuggingFaceClassifier, texts: Sequence[Record]) -> list[int]:
    """How many tokens the `classifier` reads of each of the `texts`."""
    found = classifier.tokenizer(list(texts), truncation=True, max_length=classifier.token_limit)
    return list(map(len, found["input_ids"]))


def logits_of(classifier: HuggingFaceClassifier, texts: Sequence[Record]) -> Any:
    """The `classifier`'s logits of the `texts`, in one padded batch on its device."""
    options = {"truncation": True, "max_length": classifier.token_limit, "padding": True}
    inputs = classifier.tokenizer(list(texts), return_tensors="pt", **options)
    return classifier.model(**inputs.to(classifier.model.device)).logits
