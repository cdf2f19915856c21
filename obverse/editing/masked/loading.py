"""The editor of a trained model, and the adapter that a model folder may hold for it."""

import json
from collections.abc import Sequence
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from obverse.aliases import renamed_arguments
from obverse.editing.critic import ModelCritic
from obverse.editing.masked.adapter import Adapter
from obverse.editing.masked.editor import Effort, MaskedEditor
from obverse.editing.masked.language_model import MaskedModel
from obverse.editing.masked.tuning import tune
from obverse.errors import ObverseError
from obverse.hardware import choose_device
from obverse.model.folder import ADAPTER
from obverse.model.options import DEFAULT_MASKED_MODEL
from obverse.model.trained import Model

_TUNING_SENTENCES = 4000


@renamed_arguments(wary="prior_only", rough="allow_int8")
def make_editor(
    model: Model,
    folder: Path | None = None,
    masked_model: str | None = None,
    prior_only: bool = False,
    effort: Effort | None = None,
    allow_int8: bool = False,
) -> MaskedEditor:
    """With the adapter in the model's `folder`, if there is one for this masked model.

    A `allow_int8` one, for many rows, drafts in int8 unless the model is set to another precision.
    """
    adapter = None
    if folder and (folder / ADAPTER).exists():
        name, stored = read_adapter(folder / ADAPTER)
        if masked_model in (None, name):
            masked_model, adapter = name, stored
    if adapter and prior_only:
        adapter.usage = {}  # the corpus ties its shortcuts to the labels too
    masked = MaskedModel(
        masked_model or DEFAULT_MASKED_MODEL,
        choose_device(model.device),
        allow_int8 and model.precision in ("auto", "int8"),
    )
    return MaskedEditor(masked, ModelCritic(model, prior_only), adapter, effort)


def tuned_adapter(
    editor: MaskedEditor,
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
