"""A small network that fits the masked model's guesses to one corpus and to each of its labels."""

import torch
from torch import Tensor, nn

_WIDTH = 128


class Adapter(nn.Module):
    """It changes nothing until trained. `usage` is how the corpus ties words to labels."""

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
        hidden = torch.tanh(self.read(features) + self.label(labels))
        return features + self.write(hidden) + self.shift(labels)
