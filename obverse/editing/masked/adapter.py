"""A small network that adapts the masked language model to one corpus and its labels."""

import torch
from torch import Tensor, nn

_WIDTH = 128


class Adapter(nn.Module):
    """A residual bottleneck on the features of each mask. Until it is trained, it changes nothing.

    Args:
        size: The width of the masked language model's features.
        classes: The number of classes.
        usage: Each word's association with each class in the corpus, from `tuning.word_usage`.
    """

    def __init__(
        self, size: int, classes: int, usage: dict[str, list[float]] | None = None
    ) -> None:
        super().__init__()
        self.usage = usage or {}
        self.read = nn.Sequential(nn.Dropout(0.2), nn.Linear(size, _WIDTH))
        self.label = nn.Embedding(classes, _WIDTH)
        self.write = nn.Linear(_WIDTH, size)
        self.shift = nn.Embedding(classes, size)
        for part in (self.write.weight, self.write.bias, self.shift.weight):
            nn.init.zeros_(part)

    def forward(self, features: Tensor, labels: Tensor) -> Tensor:
        """Adapt each row of `features` to the class at the same index in `labels`."""
        hidden = torch.tanh(self.read(features) + self.label(labels))
        return features + self.write(hidden) + self.shift(labels)
