"""The epoch loop of every neural network here: seeded, checkpointed and resumable."""

import io
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from obverse.atomic import atomic, intact
from obverse.progress import progress

Curve = list[dict[str, float]]
"""The measures of each epoch."""

_BATCHES_SORTED_TOGETHER = 20
_WARM_UP_SHARE = 0.05


@contextmanager
def seeded(*seed: int) -> Iterator[np.random.Generator]:
    """Seed torch, whose dropout takes no generator, and restore the caller's state afterwards."""
    rng = np.random.default_rng(seed)
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(int(rng.integers(2**63)))
        yield rng


def shuffled_batches(
    lengths: Sequence[int], size: int, rng: np.random.Generator
) -> list[NDArray[np.int64]]:
    """Every index once, in random batches of similar lengths, so that little is padding."""
    order, span = rng.permutation(len(lengths)), size * _BATCHES_SORTED_TOGETHER
    batches = []
    for start in range(0, len(order), span):
        pool = order[start : start + span]
        pool = pool[np.argsort(np.asarray(lengths)[pool], kind="stable")]
        batches += np.split(pool, range(size, len(pool), size))
    return [batches[index] for index in rng.permutation(len(batches))]


def warm_then_cool(done: float) -> float:
    """A share of the learning rate: it rises at first, and falls to 0 over the second half."""
    return min(done / _WARM_UP_SHARE, 1, 2 * (1 - done))


class Adam:
    """Adam that updates only the rows of sparse embedding tables that a batch used."""

    def __init__(self, network: nn.Module, rate: float, embedding_rate: float) -> None:
        tables = [m.weight for m in network.modules() if isinstance(m, nn.Embedding) and m.sparse]
        dense = [p for p in network.parameters() if all(p is not table for table in tables)]
        self._rates = rate, embedding_rate
        self.parts: list[torch.optim.Optimizer] = [torch.optim.Adam(dense, fused=True)]
        self.parts += [torch.optim.SparseAdam(tables)] if tables else []

    def step(self, loss: Tensor, pace: float = 1.0) -> None:
        """Descend this loss, at `pace` times the learning rates."""
        loss.backward()
        for part, rate in zip(self.parts, self._rates, strict=False):
            part.param_groups[0]["lr"] = rate * pace
            part.step()
            part.zero_grad()


def train(
    network: nn.Module,
    optimiser: Adam | Sequence[Adam],
    epoch: Callable[[int, np.random.Generator], dict[str, float]],
    epochs: int,
    seed: int,
    title: str,
    checkpoint: Path | None = None,
    keep_best: str | None = None,
) -> Curve:
    """Call `epoch` until `epochs` are done. A resumed run ends as an unbroken one would.

    With `keep_best`, the network ends with the weights of the epoch where that measure peaked.
    """
    optimisers = [optimiser] if isinstance(optimiser, Adam) else optimiser
    parts = [part for one in optimisers for part in one.parts]
    state = _restore(checkpoint) or {"curve": [], "best": None}
    curve: Curve = state["curve"]
    if curve:
        print(f"{title}: resuming after epoch {len(curve)} of {epochs}.", file=sys.stderr)
        network.load_state_dict(state["network"])
        for part, stored in zip(parts, state["optimiser"], strict=True):
            part.load_state_dict(stored)
    with progress(title, epochs, "epochs", done=len(curve)) as counter:
        for index in range(len(curve), epochs):
            network.train()
            with seeded(seed, index + 1) as rng:
                curve.append(epoch(index, rng))
            if keep_best and all(curve[-1][keep_best] > past[keep_best] for past in curve[:-1]):
                state["best"] = {name: w.clone() for name, w in network.state_dict().items()}
            if checkpoint:
                state["network"] = network.state_dict()
                state["optimiser"] = [part.state_dict() for part in parts]
                # Writing a file itself, torch would report a full disk as an internal error.
                torch.save(state, saved := io.BytesIO())
                with atomic(checkpoint) as draft:
                    draft.write_bytes(saved.getbuffer())
            counter.update()
    if state["best"]:
        network.load_state_dict(state["best"])
    network.eval()
    return curve


def _restore(checkpoint: Path | None) -> dict[str, Any] | None:
    """The saved state, unless there is none or its checksums fail."""
    if checkpoint is None or not intact(checkpoint):
        return None
    return torch.load(checkpoint, map_location="cpu", weights_only=True)
