"""A model as a folder with a script, which needs neither torch nor Obverse."""

import inspect
import json
import runpy
from dataclasses import asdict, replace
from importlib import import_module
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np

from obverse.atomic import atomic_folder
from obverse.encoding.windows import Windows
from obverse.errors import ObverseError
from obverse.model.trained import Head, Model

SCRIPT, REQUIREMENTS, README = "predict.py", "requirements.txt", "README.md"
SETTINGS, HEAD, VOCABULARY = "settings.json", "head.npz", "vocabulary.json"
NETWORK, TOKENIZER = "model.onnx", "tokenizer.json"
# Obverse's own modules, of which an export gets those that its model uses.
CLEANING, WINDOWS, WORDS = "cleaning.py", "windows.py", "words.py"
FILES = (
    *(SCRIPT, REQUIREMENTS, README, SETTINGS, HEAD, VOCABULARY),
    *(NETWORK, TOKENIZER, CLEANING, WINDOWS, WORDS),
)

_MODULES = {CLEANING: "language.cleaning", WINDOWS: "encoding.windows", WORDS: "encoding.words"}
_PACKAGES = {
    SCRIPT: ["numpy"],
    NETWORK: ["onnxruntime", "tokenizers"],
    CLEANING: ["regex"],
    WORDS: ["regex", "scipy"],
}
_TOLERANCE = 1e-3
_PROBES = [
    "No.",
    " A Café,\r\nand\xa0more 🙂 ",
    "A long text that goes on and on. " * 100 + "At last, it says something else.",
]


def export_model(model: Model, out: Path) -> None:
    """Write those of `FILES` that a model needs, if they give its probabilities on a few texts.

    Args:
        model: The model.
        out: A new folder, an empty one, or one that holds only an earlier export.
    """
    if model.reader or model.fields > 1:
        reason = "uses the reader" if model.reader else "reads two text fields"
        raise _refusal(
            f"it {reason}, and an export has only the encoder or word counts of one text"
        )
    _check_destination(out)
    head = _calibrated_head(model)
    with atomic_folder(out) as folder:
        settings: dict[str, Any] = {
            "labels": model.labels,
            "multi_label": model.multi_label,
            "priors": _priors(model),
            "abstain_below": model.abstain_below,
            "cleaning": model.cleaning.arguments if model.cleaning else None,
            "max_tokens": None,
            "windows": model.encoder and model.windows and asdict(model.windows),
            "words": None,
        }
        arrays = head._asdict()
        if model.encoder:
            from obverse.model.onnx_encoder import save_encoder

            own_head = None if model.vocabulary else head
            settings["max_tokens"] = save_encoder(
                model.encoder, own_head, model.multi_label, folder / NETWORK, folder / TOKENIZER
            )
        if vocabulary := model.vocabulary:
            settings["words"] = {"most_characters": (model.windows or Windows()).most_characters}
            (folder / VOCABULARY).write_bytes(vocabulary.as_json())
            arrays["idf"] = vocabulary.idf
        np.savez(folder / HEAD, **arrays)
        (folder / SETTINGS).write_text(f"{json.dumps(settings, indent=2)}\n")
        _write_code(settings, folder)
        _check(replace(model, device="cpu", precision="float32"), folder)


def _refusal(reason: str) -> ObverseError:
    return ObverseError(f"This model cannot be exported: {reason}.")


def _check_destination(out: Path) -> None:
    held = {path.name for path in out.iterdir()} if out.is_dir() else set()
    is_export = held <= {*FILES, "__pycache__"} and (
        {NETWORK, TOKENIZER, README} <= held or {SCRIPT, HEAD, WORDS} <= held
    )
    if out.is_file() or (held and not is_export):
        raise ObverseError(f"{out} exists, and holds more than an export. Choose a new folder.")
    if Path.cwd().is_relative_to(out.resolve()):
        raise ObverseError(f"{out} is replaced as a whole, so it cannot be the current folder.")


def _priors(model: Model) -> list[float]:
    return model.priors or [1 / (2 if model.multi_label else len(model.labels))] * len(model.labels)


def _calibrated_head(model: Model) -> Head:
    """The head whose logits give the model's probabilities, by a softmax or a sigmoid."""
    weights, intercepts = (part / model.temperature for part in model.head)
    priors = np.array(_priors(model))
    intercepts = intercepts + np.log(priors / (1 - priors) if model.multi_label else priors)
    return Head(weights.astype(np.float32), intercepts.astype(np.float32))


def _write_code(settings: dict[str, Any], folder: Path) -> None:
    """The script, the very code of Obverse's that it calls, and how to run it."""
    from jinja2 import Template

    own = files("obverse.model.exported")
    (folder / SCRIPT).write_bytes((own / SCRIPT).read_bytes())
    for name, module in _MODULES.items():
        if settings[Path(name).stem]:
            source = inspect.getsource(import_module(f"obverse.{module}")).replace(
                "from obverse.errors import ObverseError", "ObverseError = ValueError"
            )
            (folder / name).write_text(source, encoding="utf-8")
    needed = {one for file, names in _PACKAGES.items() if (folder / file).exists() for one in names}
    (folder / REQUIREMENTS).write_text("".join(f"{n}=={version(n)}\n" for n in sorted(needed)))
    readme = Template((own / README).read_text("utf-8"), trim_blocks=True).render(settings)
    (folder / README).write_text(readme, encoding="utf-8")


def _check(model: Model, folder: Path) -> None:
    predict_proba = runpy.run_path(str(folder / SCRIPT))["predict_proba"]
    for texts in (_PROBES, _PROBES[:1]):
        # Nothing may be left of a probe once it is cleaned, and both then give NaN.
        found, wanted = np.nan_to_num([predict_proba(texts), model.probabilities(texts, True)])
        if not (error := np.abs(found - wanted).max()) <= _TOLERANCE:
            raise _refusal(f"in ONNX, its encoder's settings change a probability by {error:.3f}")
