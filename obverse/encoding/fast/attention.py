"""Self-attention within each of many texts that are laid end to end."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from obverse.encoding.fast import kernels


def attention(lengths: Tensor, heads: int, states: Tensor) -> Callable[[Tensor], Tensor]:
    """The fastest attention function for this batch.

    The function takes one row for each token, holding its query, key and value.

    Args:
        lengths: The number of tokens in each text.
        heads: The number of attention heads.
        states: The batch's hidden states, whose device, type and width decide the choice.
    """
    if _suits_flash(heads, states):
        edges = functional.pad(lengths.cumsum(0), (1, 0)).to(states.device, torch.int32)
        return partial(_flash, edges, int(lengths.max()), heads)
    fits = states.is_cpu and states.shape[1] // heads % kernels.PANEL == 0
    if fits and states.dtype == torch.float32 and kernels.available():
        return partial(_fused, lengths, heads)
    sizes, counts = lengths.unique_consecutive(return_counts=True)
    return partial(_in_runs, list(zip(counts.tolist(), sizes.tolist(), strict=True)), heads)


def _suits_flash(heads: int, states: Tensor) -> bool:
    """Whether FlashAttention takes heads of this size, and this build of torch has it."""
    size = states.shape[1] // heads
    fits = states.is_cuda and states.dtype == torch.bfloat16 and size % 8 == 0 and size <= 256
    return fits and torch.backends.cuda.is_flash_attention_available()


def _flash(edges: Tensor, longest: int, heads: int, projected: Tensor) -> Tensor:
    from torch.nn.attention.varlen import varlen_attn

    query, key, value = projected.view(len(projected), 3, heads, -1).unbind(dim=1)
    output = varlen_attn(query, key, value, edges, edges, longest, longest)
    assert isinstance(output, Tensor)
    return output.flatten(1)


def _fused(lengths: Tensor, heads: int, projected: Tensor) -> Tensor:
    out = projected.new_empty(len(projected), projected.shape[1] // 3)
    arrays = projected.contiguous(), lengths.long().contiguous(), out
    kernels.call("attend", arrays, len(lengths), out.shape[1], heads)
    return out


def _in_runs(runs: list[tuple[int, int]], heads: int, projected: Tensor) -> Tensor:
    """Attention by torch's kernel, once for each (count, length) run of equally long texts."""
    parts = projected.split([count * length for count, length in runs])
    attended = []
    for part, (count, length) in zip(parts, runs, strict=True):
        query, key, value = part.view(count, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
        output = functional.scaled_dot_product_attention(query, key, value)
        attended.append(output.transpose(1, 2).reshape(count * length, -1))
    return torch.cat(attended)
