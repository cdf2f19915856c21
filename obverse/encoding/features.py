"""A model's features: the encoder's vector of a text, the reader's vectors, and word counts."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
import scipy  # which loads `sparse` at its first use, so that other models start sooner
from numpy.typing import NDArray

from obverse.encoding.encoder import Encoder, Inspection
from obverse.encoding.sparse import SparseVectors
from obverse.encoding.windowed import WindowedEncoder
from obverse.encoding.windows import Windows
from obverse.encoding.words import Vocabulary
from obverse.records import Record, fields_of, joined

Vectors = NDArray[np.float32]
_AnyEncoder = Encoder | WindowedEncoder

_MOST_READER_WIDTH = 1536
_LONG_RUN_TOKENS = 100_000
_READINGS_TIMED, _READINGS_MEASURED = 24, 200


class Features:
    """Turns texts into vectors for a head, by an encoder, a reader, word counts or several.

    Of two fields with the vectors u and v, the encoder gives u, v, |u − v| and u·v, as in Conneau
    et al. 2017. The reader reads the text against each hypothesis, and each of two fields against
    the other. The two models' parts have equal length. Words are counted in each field.

    Args:
        encoder: The sentence encoder.
        reader: The NLI model, as an `Encoder` with a `ReaderSpec`.
        hypotheses: The statements that the reader reads each text against.
        fields: The number of text fields, 1 or 2.
        windows: How both models read a text that is too long for them. With None, it is truncated.
        vocabulary: The words to count.
    """

    def __init__(
        self,
        encoder: Encoder | None,
        reader: Encoder | None = None,
        hypotheses: Sequence[str] = (),
        fields: int = 1,
        windows: Windows | None = None,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        self.encoder, self.reader = (
            WindowedEncoder(model, windows) if model and windows else model
            for model in (encoder, reader)
        )
        self._hypotheses, self._fields, self._windows = hypotheses, fields, windows
        self._models = [model for model in (self.encoder, self.reader) if model]
        self.vocabulary, self._most_characters = vocabulary, (windows or Windows()).most_characters

    def counting_words_of(self, texts: Sequence[Record]) -> Features:
        """The same features, with word counts whose vocabulary is fitted to these `texts`."""
        fitted = copy(self)
        fitted.vocabulary = Vocabulary.fit(self._counted(texts))
        return fitted

    @property
    def is_plain(self) -> bool:
        """Whether a text's features are just the encoder's vector of it."""
        return not (self.reader or self.vocabulary) and self._fields == 1

    @property
    def description(self) -> str:
        """The models and their precisions, for messages."""
        models = [
            f"{model.spec.role} {model.spec.name}, in the precision {model.precision}"
            for model in self._models
        ]
        return ", and ".join(models + ["word counts"] * bool(self.vocabulary))

    @property
    def max_tokens(self) -> int:
        """The least of the models' token limits."""
        return min(model.max_tokens for model in self._models)

    @property
    def limit(self) -> str:
        """Where a text is truncated, for messages."""
        if self._windows or not self._models:
            return f"the limit of {self._most_characters:,} characters"
        return f"the encoder's limit of {self.max_tokens} tokens"

    def encode(self, texts: Sequence[Record], quiet: bool = False) -> Any:
        """One vector for each text: an array, or with word counts, `SparseVectors`.

        Each model's work is cached.

        Args:
            texts: The texts, which may repeat.
            quiet: Whether to hide the progress bar, and the notice before a long run.
        """
        if not len(texts):
            return np.empty((0, 0), np.float32)
        if not quiet:
            self.announce_cost(texts)
        parts = [self._encoded(self.encoder, texts, quiet)] if self.encoder else []
        parts += [self._read(self.reader, texts, quiet)] if self.reader else []
        vectors = _side_by_side(parts) if parts else np.empty((len(texts), 0), np.float32)
        return SparseVectors(vectors, self._counts(texts)) if self.vocabulary else vectors

    def announce_cost(self, texts: Sequence[Record], total: int | None = None) -> None:
        """Say on standard error how long the reader will take, if that is long.

        Args:
            texts: The texts that it is about to read.
            total: The number of texts in the whole job, if those are only a part of it.
        """
        if not (reader := self.reader) or not (due := reader.uncached(self._readings(texts))):
            return
        count = round(len(due) * (total or len(texts)) / len(texts))
        measured = due[:: 1 + len(due) // _READINGS_MEASURED]
        tokens = count * np.mean(list(map(len, reader.tokenise(measured))))
        if tokens < _LONG_RUN_TOKENS:
            return
        first, *timed = measured[: 1 + _READINGS_TIMED]
        reader.encode([first], quiet=True)  # loads the weights
        start = time.perf_counter()
        reader.encode(timed, quiet=True)
        seconds = tokens * (time.perf_counter() - start) / sum(map(len, reader.tokenise(timed)))
        print(
            f"The reader has {count:,} readings to make, {len(self._readings(['']))} for each "
            f"text. That takes about {max(1, round(seconds / 60)):,} min here, once: readings are "
            "cached, and a stopped run resumes. Each description adds one reading a text.",
            file=sys.stderr,
        )

    def tokenise(self, texts: Sequence[Record]) -> Iterator[list[int]]:
        """All the ids of tokens and of counted terms that are read of each of the `texts`."""
        counts = self._counts(texts) if self.vocabulary and len(texts) else None
        for row, text in enumerate(texts):
            seen = [*self.encoder.tokenise(self._split([text]))] if self.encoder else []
            seen += self.reader.tokenise(self._readings([text])) if self.reader else []
            if counts is not None:
                seen.append(sorted(counts.indices[slice(*counts.indptr[row : row + 2])].tolist()))
            yield [token for tokens in seen for token in tokens]

    def inspect(self, texts: Sequence[Record]) -> Iterator[Inspection]:
        """What a model would miss of each of the `texts`, in any of its fields."""
        found = np.zeros((len(texts), 2), bool)
        if self.encoder and len(texts):
            each = list(self.encoder.inspect(self._split(texts)))
            found |= np.reshape(each, (len(texts), -1, 2)).any(axis=1)
        if self.reader and len(texts):
            whole = list(map(self._premise, texts))
            longest = max(self._hypotheses, key=len, default="")
            found[:, 0] |= [one.cut for one in self.reader.inspect([(t, longest) for t in whole])]
            found[:, 1] |= [one.unreadable for one in self.reader.inspect([(t, "") for t in whole])]
        if self.vocabulary and len(texts):
            found[:, 0] |= [max(map(len, fields_of(t))) > self._most_characters for t in texts]
        return (Inspection(*row) for row in found.tolist())

    def unreadable(self, texts: Sequence[Record]) -> Iterator[bool]:
        """Whether most of each of the `texts` is outside a model's vocabulary."""
        return (found.unreadable for found in self.inspect(texts))

    def _split(self, texts: Sequence[Record]) -> list[str]:
        if self._fields == 1:
            return list(map(joined, texts))
        return [one for text in texts for one in fields_of(text, 2)]

    def _counted(self, texts: Sequence[Record]) -> list[str]:
        return [field[: self._most_characters] for field in self._split(texts)]

    def _counts(self, texts: Sequence[Record]) -> scipy.sparse.csr_array:
        assert self.vocabulary
        counts = self.vocabulary.encode(self._counted(texts))
        if self._fields == 1:
            return counts
        return scipy.sparse.hstack([counts[::2], counts[1::2]], "csr") / 2**0.5

    def _premise(self, text: Record) -> str:
        return text if isinstance(text, str) else " ".join(text).strip()

    def _readings(self, texts: Sequence[Record]) -> list[tuple[str, str]]:
        readings = []
        for text in texts:
            if self._fields == 2:
                # Either field may be the evidence for the other.
                first, second = fields_of(text, 2)
                readings += [(first, second), (second, first)]
            readings += [(self._premise(text), one) for one in self._hypotheses]
        return readings

    def _encoded(self, encoder: _AnyEncoder, texts: Sequence[Record], quiet: bool) -> Vectors:
        vectors = encoder.encode(self._split(texts), quiet)
        if self._fields == 1:
            return vectors
        u, v = vectors[::2], vectors[1::2]
        return _unit(np.hstack([u, v, np.abs(u - v), u * v]))

    def _read(self, reader: _AnyEncoder, texts: Sequence[Record], quiet: bool) -> Vectors:
        vectors = reader.encode(self._readings(texts), quiet)
        vectors = vectors.reshape(len(texts), -1, vectors.shape[1])
        # The time of a fit grows with the width. An NLI model's state varies in few directions,
        # so with many readings, the first part of each says nearly as much as all of it.
        kept = vectors[:, :, : _MOST_READER_WIDTH // vectors.shape[1]]
        return _unit(kept.reshape(len(texts), -1))


def _unit(vectors: Vectors) -> Vectors:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)


def _side_by_side(parts: list[Vectors]) -> Vectors:
    return parts[0] if len(parts) == 1 else _unit(np.hstack(parts))
