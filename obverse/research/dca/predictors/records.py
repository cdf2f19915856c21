"""A predictor's probabilities for some sentences, in each epoch that set a dev set record."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn


class Records(nn.Module):
    """Keeps the probabilities of each record epoch. It is a module so that it is checkpointed too.

    Args:
        epochs: The number of epochs.
        rows: The number of sentences.
        classes: The number of classes.
    """

    dev_accuracies: Tensor
    probabilities: Tensor

    def __init__(self, epochs: int, rows: int, classes: int) -> None:
        super().__init__()
        self.register_buffer("dev_accuracies", torch.full((epochs,), -1.0, dtype=torch.float64))
        self.register_buffer("probabilities", torch.zeros(epochs, rows, classes))

    def note(
        self, epoch: int, dev_accuracy: float, predict: Callable[[], NDArray[np.float32]]
    ) -> None:
        """If the `epoch`'s `dev_accuracy` beats every earlier one, keep what `predict` returns."""
        if dev_accuracy > self.dev_accuracies.max().item():
            self.dev_accuracies[epoch] = dev_accuracy
            self.probabilities[epoch] = torch.from_numpy(predict())

    def stack(self) -> NDArray[np.float32]:
        """The probabilities, as (records, rows, classes). The last are the kept epoch's."""
        return self.probabilities[self.dev_accuracies >= 0].numpy()
