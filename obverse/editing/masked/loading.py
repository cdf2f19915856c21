"""Builds the masked editor for a trained model, and saves and reads its adapter."""

import json
from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from obverse.editing.critic import ModelCritic
from obverse.editing.masked.adapter import Adapter
from obverse.editing.masked.editor import Effort, MaskedEditor
from obverse.editing.masked.language_model import MaskedModel
from obverse.editing.masked.tuning import tune
from obverse.errors import ObverseError
from obverse.hardware import choose_device
from obverse.model.folder import ADAPTER
from obverse.model.trained import Model
from obverse.records import Record, joined

DEFAULT_MASKED_MODEL = "distilbert/distilroberta-base"
_TUNING_SENTENCES = 4000


def make_editor(
    model: Model,
    folder: Path | None = None,
    masked_model: str | None = None,
    prior_only: bool = False,
    effort: Effort | None = None,
    allow_int8: bool = False,
) -> MaskedEditor:
    """The masked editor whose critic is made from `model`.

    Args:
        model: The trained classifier.
        folder: The model's folder. An adapter there is used if it was tuned for `masked_model`.
        masked_model: The masked language model's name. By default the adapter's, or else
            `DEFAULT_MASKED_MODEL`.
        prior_only: Whether to keep the training data's shortcuts out of the critic as far as
            possible. See `ModelCritic`.
        effort: How long to search.
        allow_int8: Whether to draft in int8, which pays for many rows. It has no effect if the
            classifier's precision is set to anything but `auto` or `int8`.
    """
    adapter = None
    if folder and (folder / ADAPTER).exists():
        name, stored = read_adapter(folder / ADAPTER)
        if masked_model in (None, name):
            masked_model, adapter = name, stored
    if adapter and prior_only:
        adapter.usage = {}  # these word statistics include the corpus's shortcuts
    masked = MaskedModel(
        masked_model or DEFAULT_MASKED_MODEL,
        choose_device(model.device),
        allow_int8 and model.precision in ("auto", "int8"),
    )
    return MaskedEditor(masked, ModelCritic(model, prior_only), adapter, effort)


def editor_like(editor: MaskedEditor, model: Model) -> MaskedEditor:
    """An editor for another `model`, which shares the masked language model of an `editor`."""
    return MaskedEditor(editor.unmask.model, ModelCritic(model), effort=editor.effort)


def tuned_adapter(
    editor: MaskedEditor,
    texts: Sequence[Record],
    labels: Sequence[int],
    seed: int = 0,
    sentences: int = _TUNING_SENTENCES,
) -> bytes:
    """Tune an adapter, give it to the editor, and return the content of `editor.safetensors`.

    Args:
        editor: The editor to tune.
        texts: The training texts.
        labels: The index of each text's class.
        seed: Seeds the choice of sentences and the training.
        sentences: The most sentences to train on.
    """
    adapter = editor.unmask.adapter = tune(
        editor, list(map(joined, texts)), labels, sentences, seed
    )
    weights = {name: value.cpu() for name, value in adapter.state_dict().items()}
    return save(weights, {"editor": json.dumps([editor.unmask.model.name, adapter.usage])})


def read_adapter(path: Path) -> tuple[str, Adapter]:
    """The name of the masked language model that the adapter at `path` fits, and the adapter."""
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
