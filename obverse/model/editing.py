"""The editor of a trained model, and the adapter that a model folder may hold for it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from obverse.diffusion.adapter import Adapter
from obverse.diffusion.editor import Editor, Effort
from obverse.diffusion.masked import MaskedModel
from obverse.diffusion.tuning import tune
from obverse.errors import ObverseError
from obverse.hardware import choose_device
from obverse.model.critic import ModelCritic
from obverse.model.folder import ADAPTER
from obverse.model.options import DEFAULT_MASKED_MODEL
from obverse.model.trained import Model, softmax
from obverse.progress import progress

_WORDS_AT_ONCE = 4000
_TUNING_SENTENCES = 4000


class Flip(NamedTuple):
    """`revised` is empty where the critic believed no revision. `confidence` is in the target."""

    revised: str
    target: int
    confidence: float


def make_editor(
    model: Model,
    folder: Path | None = None,
    masked_model: str | None = None,
    wary: bool = False,
    effort: Effort | None = None,
    rough: bool = False,
) -> Editor:
    """With the adapter in the model's `folder`, if there is one for this masked model.

    A `rough` one, for many rows, drafts in int8 unless the model is set to another precision.
    """
    adapter = None
    if folder and (folder / ADAPTER).exists():
        name, stored = read_adapter(folder / ADAPTER)
        if masked_model in (None, name):
            masked_model, adapter = name, stored
    if adapter and wary:
        adapter.usage = {}  # the corpus ties its shortcuts to the labels too
    masked = MaskedModel(
        masked_model or DEFAULT_MASKED_MODEL,
        choose_device(model.device),
        rough and model.precision in ("auto", "int8"),
    )
    return Editor(masked, ModelCritic(model, wary), adapter, effort)


def tuned_adapter(
    editor: Editor,
    texts: Sequence[str],
    labels: Sequence[int],
    seed: int = 0,
    sentences: int = _TUNING_SENTENCES,
) -> bytes:
    """Fit the editor to these texts, and return the content of `editor.safetensors`."""
    adapter = editor.unmask.adapter = tune(editor, texts, labels, sentences, seed)
    weights = {name: value.cpu() for name, value in adapter.state_dict().items()}
    return save(weights, {"editor": json.dumps([editor.unmask.model.name, adapter.usage])})


def read_adapter(path: Path) -> tuple[str, Adapter]:
    """An adapter, and the name of the masked model that it fits."""
    try:
        with safe_open(path, "pt") as file:
            weights = {name: file.get_tensor(name) for name in list(file.keys())}
            name, usage = json.loads(file.metadata()["editor"])
        classes, size = weights["shift.weight"].shape
        adapter = Adapter(size, classes, usage)
        adapter.load_state_dict(weights)
    except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ObverseError(f"{path} is damaged. Delete it, or train again.") from error
    return name, adapter


def flip_texts(
    editor: Editor,
    texts: Sequence[str],
    sources: Sequence[int],
    target: int | None = None,
    quiet: bool = False,
) -> list[Flip]:
    """Edit each text toward `target`, or else toward the likeliest class that is not its own."""
    flips: list[Flip] = []
    sizes = np.cumsum([len(text.split()) for text in texts]) // _WORDS_AT_ONCE
    with progress("Editing", len(texts), "texts", quiet=quiet) as counter:
        for rows in np.split(np.arange(len(texts)), np.flatnonzero(np.diff(sizes)) + 1):
            if len(rows):
                flips += _flip(editor, [texts[i] for i in rows], [sources[i] for i in rows], target)
            counter.update(len(rows))
    return flips


def _flip(editor: Editor, texts: list[str], sources: list[int], target: int | None) -> list[Flip]:
    targets = [target or 0] * len(texts)
    if target is None and len(editor.critic.prompts) == 2:
        targets = [1 - source for source in sources]
    elif target is None:
        logits = editor.critic.logits(texts)
        logits[np.arange(len(texts)), sources] = -np.inf
        targets = logits.argmax(axis=1).tolist()
    revised = editor.edit(texts, sources, targets)
    beliefs = softmax(editor.critic.logits(revised))
    return [
        Flip(new if new != old and belief.argmax() == goal else "", goal, float(belief[goal]))
        for old, new, goal, belief in zip(texts, revised, targets, beliefs, strict=True)
    ]
