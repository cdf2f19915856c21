"""The parts of a training run that know English only, where the texts are in another language."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from obverse.encoding.catalogue import ENGLISH_ONLY, MULTILINGUAL_ENCODER, READER_REVISIONS
from obverse.io.examples import Examples
from obverse.io.messages import Problem
from obverse.language.identification import mostly_english

if TYPE_CHECKING:
    from obverse.encoding.features import Features


def language_problems(training: Examples, features: "Features") -> Iterator[Problem]:
    """One problem for each English-only part in use, if most texts are not in English.

    Args:
        training: The rows.
        features: The encoder and the reader. Only well-known models are known to be English.
    """
    parts = []
    if features.encoder and ENGLISH_ONLY.match(name := features.encoder.spec.name):
        parts.append((f"the encoder {name}", f"Add --encoder {MULTILINGUAL_ENCODER}"))
    if features.reader and (name := features.reader.spec.name) in READER_REVISIONS:
        parts.append((f"the reader {name}", "Name a multilingual NLI model with --reader-model"))
    if parts and not mostly_english(training.texts):
        for part, advice in parts:
            message = f"most texts are not in English, and {part} knows English only. {advice}"
            yield Problem("not_english", training.name, message)
