"""The prior: the direction from negative to positive sentiment, known before any user's pair.

It is the mean offset of the template pairs in `templates.tsv`, which are model-written. None is
about films, goods or restaurants, which the studies are scored on.
"""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from obverse.offsets.shift import Vectors


def templates() -> list[str]:
    """The template sentences: each negative one, followed by its positive revision."""
    lines = Path(__file__).with_name("templates.tsv").read_text(encoding="utf-8").splitlines()[1:]
    return [text for line in lines for text in line.split("\t")]


def encode_prior(encode: Callable[[Sequence[str]], Vectors]) -> Vectors:
    """The prior as a unit vector, in the space that the function `encode` maps texts to."""
    vectors = encode(templates())
    offset = (vectors[1::2] - vectors[::2]).mean(axis=0)
    return offset / np.linalg.norm(offset)
