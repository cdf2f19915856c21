import torch
from torch import nn

from obverse.research.dca.bidirectional import read_both_ways
from obverse.torch_training import seeded


def test_a_padded_sentence_is_read_as_it_would_be_alone():
    with seeded(0):
        ahead, back = (nn.LSTM(3, 2, batch_first=True) for _ in range(2))
        embedded, lengths = torch.randn(3, 5, 3), torch.tensor([5, 1, 3])
    states = read_both_ways(ahead, back, embedded, torch.arange(5) < lengths[:, None])
    for words, found, length in zip(embedded, states, lengths, strict=True):
        alone = words[:length]
        expected = torch.cat([ahead(alone)[0], back(alone.flip(0))[0].flip(0)], dim=1)
        torch.testing.assert_close(found[:length], expected)
