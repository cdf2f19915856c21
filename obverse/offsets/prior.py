"""A direction known before any pair is written: from negative to positive sentiment.

The pairs in `templates.tsv` are model-written. None is about films, goods or restaurants, which
the studies are scored on.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from obverse.offsets.shift import Vectors


def templates() -> list[str]:
    """Negative and positive sentences in turn."""
    lines = Path(__file__).with_name("templates.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return [text for line in lines for text in line.split("\t")]


def encode_prior(encode: Callable[[Sequence[str]], Vectors]) -> Vectors:
    """The unit mean offset of the templates under this encoder."""
    vectors = encode(templates())
    offset = (vectors[1::2] - vectors[::2]).mean(axis=0)
    return offset / np.linalg.norm(offset)
