"""The interface between texts and the linear head."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Featurizer(Protocol):
    """Turns texts into vectors. An `Encoder` is one, and `Features` adds the reader."""

    def encode(self, texts: Sequence[str], quiet: bool = False) -> NDArray[np.float32]:
        """One vector for each text, all of one length.

        Args:
            texts: The texts, which may repeat.
            quiet: Whether to hide the progress bar.
        """
