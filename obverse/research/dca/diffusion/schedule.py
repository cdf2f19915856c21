"""The noise schedule, and the steps that training and sampling visit."""

import torch
from torch import Tensor


def sqrt_schedule(steps: int) -> Tensor:
    """ᾱ_0 = 1, ᾱ_1, …, ᾱ_T of the square-root schedule (Li et al. 2022), for T = `steps`."""
    height = 1 - (torch.arange(steps + 1, dtype=torch.float64) / steps + 1e-4).sqrt()
    betas = (1 - height[1:] / height[:-1]).clamp_max(0.999)
    return torch.cat([torch.ones(1), (1 - betas).cumprod(dim=0).float()])


def add_noise(clean: Tensor, alpha_bar: Tensor) -> Tensor:
    """The forward process x_t = √ᾱ_t x_0 + √(1 − ᾱ_t) ε (Ho et al. 2020, equation 4).

    Args:
        clean: x_0.
        alpha_bar: ᾱ_t, in a shape that broadcasts against it.
    """
    return alpha_bar.sqrt() * clean + (1 - alpha_bar).sqrt() * torch.randn_like(clean)


def draw_steps(count: int, steps: int, late_steps: int, late_share: float) -> Tensor:
    """Draw training steps from 1 to T, favouring the noisiest.

    In hundreds of dimensions a word can be recognised through almost any noise, so only the
    noisiest few steps teach the denoiser to use the source.

    Args:
        count: How many to draw.
        steps: T.
        late_steps: How many of the last steps count as the noisiest.
        late_share: The share that is drawn from those. The rest are uniform over all steps.
    """
    late = steps - torch.randint(late_steps, (count,))
    return torch.where(torch.rand(count) < late_share, late, torch.randint(1, steps + 1, (count,)))


def sampling_steps(count: int, steps: int) -> list[int]:
    """`count` steps down from T = `steps`, with gaps that grow geometrically, and then 0."""
    gaps = (float(steps) ** (torch.arange(count, dtype=torch.float64) / count)).round().long() - 1
    return [*(steps - torch.maximum(gaps, torch.arange(count))).tolist(), 0]
