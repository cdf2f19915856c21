"""A user's BERT, RoBERTa or DistilBERT classifier on the fast path. It needs no torch."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from itertools import pairwise

import numpy as np
from threadpoolctl import threadpool_limits

from obverse.encoding.cores import core_count, on_each_core
from obverse.encoding.fast import kernels, lean
from obverse.encoding.fast.allow_list import Declined
from obverse.encoding.fast.known_classifiers import KnownClassifier
from obverse.encoding.fast.packing import Floats
from obverse.encoding.fast.stored import MissingWeights, StoredWeights, Tensors
from obverse.records import Record

Tokenised = dict[str, list[int]]
"""One text as `transformers` gives it to a model: `input_ids`, and perhaps `token_type_ids`."""

_TOKENS_AT_ONCE = 1024
# A head reads the first token: a linear layer, its activation, and the layer that gives the logits.
_HEADS: dict[str, tuple[str, Callable[[Floats], Floats], str]] = {
    "bert": ("pooler.dense", np.tanh, "classifier"),
    "roberta": ("classifier.dense", np.tanh, "classifier.out_proj"),
    "distilbert": ("pre_classifier", lambda values: values.clip(min=0), "classifier"),
}


class FastClassifier:
    """Runs one batch on each core. Its weights are packed anew, and never kept on disk.

    Args:
        known: Its settings.
        tensors: Its weights, which are copied.
        precision: `float32`, or with the kernels also `fine_int16`.

    Raises:
        Declined: The `tensors` lack a weight, as those of a model without a head do.
    """

    def __init__(self, known: KnownClassifier, tensors: Tensors, precision: str) -> None:
        self._known, config, width = known, known.config, known.config["hidden_size"]
        self.token_limit = known.token_limit
        stored = StoredWeights(config, tensors)
        first, self._activation, last = _HEADS[config["model_type"]]
        try:
            self._last_layer = stored.linear(last, len(known.labels), width)
            head = lean.prepare_linear("head", *stored.linear(first, width, width), "float32")
            self._network = lean.LeanTransformer(
                config, lean.prepare(stored, config, precision) | head
            )
        except MissingWeights as error:
            raise Declined(f"it has no weights of the right shape for {error}") from error

    def tokenise(self, texts: Sequence[Record]) -> list[Tokenised]:
        """What the model reads of each of the `texts`."""
        found = self._known.tokenizer.encode_batch_fast(list(texts))
        if self._known.reads_types:
            return [{"input_ids": one.ids, "token_type_ids": one.type_ids} for one in found]
        return [{"input_ids": one.ids} for one in found]

    def logits(self, texts: Sequence[Tokenised]) -> Floats:
        """A row for each of the tokenised `texts`, and a column for each label."""
        weight, bias = self._last_layer
        # Not by BLAS, whose idle threads would spin on the cores that the next batches need.
        return np.einsum("tw,lw->tl", self.features(texts), weight) + bias

    def features(self, texts: Sequence[Tokenised]) -> Floats:
        """What the last linear layer is given for each of the tokenised `texts`."""
        if not texts:
            return np.empty((0, self._known.config["hidden_size"]), np.float32)
        # Where NumPy does the products, each core has a batch of its own already.
        with nullcontext() if kernels.available() else threadpool_limits(1, "blas"):
            return np.concatenate(list(on_each_core(self._features, _even_batches(texts))))

    def _features(self, texts: Sequence[Tokenised]) -> Floats:
        tokens = [text["input_ids"] for text in texts]
        kinds = [text["token_type_ids"] for text in texts] if self._known.reads_types else None
        starts = np.cumsum([0, *map(len, tokens[:-1])])
        return self._activation(self._network.linear("head", self._network(tokens, starts, kinds)))


def _even_batches(texts: Sequence[Tokenised]) -> list[Sequence[Tokenised]]:
    """The `texts` in order, cut so that each core gets about as many tokens, and none waits."""
    ends, cores = np.cumsum([len(text["input_ids"]) for text in texts]), core_count()
    count = cores * math.ceil(ends[-1] / (cores * _TOKENS_AT_ONCE))
    edges = np.unique(np.searchsorted(ends, np.linspace(0, ends[-1], count + 1), "right"))
    return [texts[start:end] for start, end in pairwise(edges)]
