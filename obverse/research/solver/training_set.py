"""What the solver is given to fit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from obverse.offsets.shift import Labels, Shift


@dataclass(frozen=True)
class TrainingSet:
    """A two-class training set, described by rows of a matrix that it shares with other sets.

    Attributes:
        rows: Indices into the matrix. Their order decides the folds, and the copies of a repeated
            row share one fold.
        weights: Each row's weight. By default, 1.
        shifted: Marks the rows that go through their class's shift and take the other label.
        shifts: The shift out of class 0, and the shift out of class 1.
    """

    rows: NDArray[np.int64]
    weights: NDArray[np.float64] | None = None
    shifted: NDArray[np.bool_] | None = None
    shifts: tuple[Shift, Shift] | None = None

    def labels(self, shared_labels: Labels) -> Labels:
        """The label that each row trains with, given the `shared_labels` of the whole matrix."""
        labels: Labels = shared_labels[self.rows]
        return labels if self.shifted is None else labels ^ self.shifted
