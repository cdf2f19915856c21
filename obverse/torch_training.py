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
"""A training curve: for each epoch, its metrics by name."""

_BATCHES_SORTED_TOGETHER = 20
_WARM_UP_SHARE = 0.05


@contextmanager
def seeded(*seed: int) -> Iterator[np.random.Generator]:
    """Seed torch for the block, and yield a NumPy generator, both from the numbers in `seed`.

    Dropout takes no generator, so torch's global state is seeded, and restored afterwards.
    """
    rng = np.random.default_rng(seed)
    # Forking a GPU's generator would start CUDA, which a run on the CPU must not.
    in_use = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with torch.random.fork_rng(in_use, device_type="cuda"):
        torch.manual_seed(int(rng.integers(2**63)))
        yield rng


def shuffled_batches(
    lengths: Sequence[int], size: int, rng: np.random.Generator
) -> list[NDArray[np.int64]]:
    """Split the rows into random batches of similar lengths, so that they need little padding.

    Args:
        lengths: The length of each row.
        size: The most rows in a batch.
        rng: Shuffles the rows and the batches.
    """
    order, span = rng.permutation(len(lengths)), size * _BATCHES_SORTED_TOGETHER
    batches = []
    for start in range(0, len(order), span):
        pool = order[start : start + span]
        pool = pool[np.argsort(np.asarray(lengths)[pool], kind="stable")]
        batches += np.split(pool, range(size, len(pool), size))
    return [batches[index] for index in rng.permutation(len(batches))]


def share_done(epoch: int, epochs: int, batch: int, batches: int) -> float:
    """The fraction of the training that is done at the middle of a batch.

    Args:
        epoch: The current epoch, counted from 0.
        epochs: The number of epochs.
        batch: The current batch of that epoch, counted from 0.
        batches: The number of batches in that epoch.
    """
    return (epoch + (batch + 0.5) / batches) / epochs


def warm_then_cool(done: float) -> float:
    """The learning rate's multiplier when the fraction `done` of the training is over.

    It rises linearly to 1 during a short warm-up, and falls linearly to 0 over the second half.
    """
    return min(done / _WARM_UP_SHARE, 1, 2 * (1 - done))


class Adam:
    """Adam for a whole network. In sparse embedding tables it updates only the rows just used.

    Args:
        network: The module to optimise.
        rate: The learning rate of the dense parameters.
        sparse_rate: The learning rate of the sparse embedding tables. By default, `rate`.
    """

    def __init__(self, network: nn.Module, rate: float, sparse_rate: float | None = None) -> None:
        tables = [m.weight for m in network.modules() if isinstance(m, nn.Embedding) and m.sparse]
        dense = [p for p in network.parameters() if all(p is not table for table in tables)]
        self._rates = rate, sparse_rate or rate
        self.parts: list[torch.optim.Optimizer] = [torch.optim.Adam(dense, fused=True)]
        self.parts += [torch.optim.SparseAdam(tables)] if tables else []

    def step(self, loss: Tensor, pace: float = 1.0) -> None:
        """Backpropagate `loss` and take one step, with the learning rates multiplied by `pace`."""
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
    """Train for a number of epochs. A resumed run gives the same result as an uninterrupted one.

    Args:
        network: The module to train. It is left in evaluation mode.
        optimiser: The optimisers that `epoch` steps, so that their state is checkpointed too.
        epoch: Runs one epoch, given its index and a seeded generator, and returns its metrics.
        epochs: The number of epochs.
        seed: Seeds each epoch, together with the epoch's index.
        title: The progress bar's label.
        checkpoint: A file to save to after each epoch, and to resume from if it exists.
        keep_best: The name of a metric. The network ends with the weights of the epoch where it was
            highest. By default it keeps the last epoch's.
    """
    optimisers = [optimiser] if isinstance(optimiser, Adam) else optimiser
    parts = [part for one in optimisers for part in one.parts]
    state = saved_state(checkpoint) or {"curve": [], "best": None}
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
                save_state(state, checkpoint)
            counter.update()
    if state["best"]:
        network.load_state_dict(state["best"])
    network.eval()
    return curve


def save_state(state: dict[str, Any], checkpoint: Path) -> None:
    """Write a `state` to the file `checkpoint`, whole or not at all."""
    # Through memory, because torch reports a full disk as an internal error.
    torch.save(state, saved := io.BytesIO())
    with atomic(checkpoint) as draft:
        draft.write_bytes(saved.getbuffer())


def saved_state(checkpoint: Path | None) -> dict[str, Any]:
    """The state in a `checkpoint`. It is empty if there is none, or if its checksums fail."""
    if checkpoint is None or not intact(checkpoint):
        return {}
    return dict(torch.load(checkpoint, map_location="cpu", weights_only=True))
