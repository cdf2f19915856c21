"""A model as an ONNX file, its tokenizer and a script, which need neither torch nor Obverse."""

import inspect
import json
import logging
import runpy
import warnings
from dataclasses import replace
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tokenizers import Regex, Tokenizer, normalizers, processors
from torch import Tensor, nn

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import locate
from obverse.encoding.general import GeneralBackend
from obverse.errors import ObverseError
from obverse.language import cleaning
from obverse.model.trained import Model

NETWORK, TOKENIZER, SETTINGS = "model.onnx", "tokenizer.json", "settings.json"
SCRIPT, REQUIREMENTS, README = "predict.py", "requirements.txt", "README.md"
CLEANING = "cleaning.py"  # only for a model that ignores something
FILES = NETWORK, TOKENIZER, SETTINGS, SCRIPT, REQUIREMENTS, README, CLEANING

_PACKAGES = "numpy", "onnxruntime", "tokenizers"
_INPUTS, _OUTPUT = ["input_ids", "attention_mask"], "probabilities"
_TOLERANCE = 1e-3
_MOST_BYTES = 2**31 - 2**24  # of one protobuf file
_PROBES = ["No.", " A Café,\r\nand\xa0more 🙂 ", "A long text that goes on and on. " * 100]

_README = """\
# A text classifier, exported by Obverse

It needs neither torch nor Obverse. In this folder:

```sh
pip install -r requirements.txt
python predict.py "Any text."
```

```python
from predict import LABELS, predict, predict_proba

print(predict(["Any text."]), LABELS, predict_proba(["Any text."]))
```

`model.onnx` gives calibrated probabilities, in the order of `labels` in `settings.json`. To decide
as Obverse does, divide them by `priors` and take the largest. Give no label if its own probability
is below `abstain_below`. The tokenizer adds the encoder's prompt, pads a batch, and truncates a
text at {limit} tokens.
"""
_README_CLEANING = """
This model ignores what `cleaning` in `settings.json` names. `predict.py` takes that out of each
text with `cleaning.py`, before the tokenizer. A program that runs `model.onnx` itself must do the
same, and give no label to a text with nothing left.
"""


class _Whole(nn.Module):
    """The encoder, the head and the calibration."""

    def __init__(self, encoder: nn.Module, model: Model) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(*model.head.weights.shape[::-1])
        weight, bias = (torch.tensor(part / model.temperature) for part in model.head)
        bias += torch.tensor(model.priors or [1.0]).log()
        self.head.load_state_dict({"weight": weight, "bias": bias})

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        found = self.encoder({"input_ids": input_ids, "attention_mask": attention_mask})
        return self.head(nn.functional.normalize(found["sentence_embedding"])).softmax(dim=1)


def export_model(model: Model, out: Path) -> None:
    """Write `FILES`, but only if they give the model's own probabilities on a few texts.

    Args:
        model: The model.
        out: A new folder, an empty one, or one that holds only an earlier export.
    """
    if not model.is_plain:
        reason = "uses the reader" if model.reader else "reads two text fields"
        raise _refusal(f"it {reason}, and an export is one pass of the encoder over one text")
    held = {path.name for path in out.iterdir()} if out.is_dir() else set()
    is_export = {NETWORK, TOKENIZER, README} <= held <= {*FILES, "__pycache__"}
    if out.is_file() or (held and not is_export):
        raise ObverseError(f"{out} exists, and holds more than an export. Choose a new folder.")
    if Path.cwd().is_relative_to(out.resolve()):
        raise ObverseError(f"{out} is replaced as a whole, so it cannot be the current folder.")
    backend = GeneralBackend(*locate(model.encoder), "float32", "cpu")
    if backend.tokenizer is None or backend.network.transformers_model is None:
        raise _refusal("its encoder is not a transformer with a tokenizer.json")
    whole, tokenizer = _Whole(backend.network, model).eval(), _tokenizer(backend)
    if sum(one.nbytes for one in whole.parameters()) > _MOST_BYTES:
        raise _refusal("its encoder passes the limit of 2 GB for one ONNX file")
    with atomic_folder(out) as folder:
        tokenizer.save(str(folder / TOKENIZER))
        _save_network(whole, _batch(tokenizer, _PROBES[:2]), folder / NETWORK)
        settings = {
            "labels": model.labels,
            "priors": model.priors or [1 / len(model.labels)] * len(model.labels),
            "abstain_below": model.abstain_below,
            "cleaning": model.cleaning.arguments if model.cleaning else None,
        }
        (folder / SETTINGS).write_text(f"{json.dumps(settings, indent=2)}\n")
        (folder / SCRIPT).write_bytes((files("obverse.model.exported") / SCRIPT).read_bytes())
        packages, readme = [*_PACKAGES], _README.format(limit=backend.max_tokens)
        if model.cleaning:
            (folder / CLEANING).write_text(_cleaning_source(), encoding="utf-8")
            packages, readme = [*packages, "regex"], readme + _README_CLEANING
        pins = (f"{name}=={version(name)}\n" for name in packages)
        (folder / REQUIREMENTS).write_text("".join(pins))
        (folder / README).write_text(readme)
        _check(replace(model, device="cpu", precision="float32"), folder)


def _refusal(reason: str) -> ObverseError:
    return ObverseError(f"This model cannot be exported: {reason}.")


def _cleaning_source() -> str:
    """The very code that Obverse cleans with, less its one import of Obverse."""
    source = inspect.getsource(cleaning)
    return source.replace("from obverse.errors import ObverseError", "ObverseError = ValueError")


def _tokenizer(backend: GeneralBackend) -> Tokenizer:
    """The encoder's tokenizer, which also does what Obverse does to a text before it."""
    assert backend.tokenizer
    tokenizer, own = Tokenizer.from_str(backend.tokenizer.to_str()), backend.network.tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    if backend.prompt:
        # The prompt's tokens join the markers that the tokenizer puts before every text.
        *before, last = tokenizer.encode(backend.prompt.strip()).ids
        markers = [
            {"id": name, "ids": ids, "tokens": list(map(tokenizer.id_to_token, ids))}
            for name, ids in (("start", before), ("end", [last]))
        ]
        tokenizer.post_processor = processors.TemplateProcessing("start $A end", None, markers)
    tidying: list[Any] = [
        normalizers.Replace(Regex(r"\r\n?"), "\n"),
        normalizers.Replace("\xa0", " "),
        normalizers.Replace(Regex(r"[\x00\x{feff}]"), ""),
        normalizers.Strip(),
        normalizers.NFC(),
    ]
    tokenizer.normalizer = normalizers.Sequence(
        tidying + [tokenizer.normalizer] * bool(tokenizer.normalizer)
    )
    tokenizer.enable_truncation(backend.max_tokens)
    tokenizer.enable_padding(pad_id=own.pad_token_id or 0, pad_token=own.pad_token or "")
    return tokenizer


def _batch(tokenizer: Tokenizer, texts: list[str]) -> dict[str, Any]:
    batch = tokenizer.encode_batch(texts)
    columns = [one.ids for one in batch], [one.attention_mask for one in batch]
    return {name: np.array(rows, np.int64) for name, rows in zip(_INPUTS, columns, strict=True)}


def _save_network(whole: _Whole, example: dict[str, Any], file: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):  # they are about torch's own internals
            program = torch.onnx.export(
                whole,
                tuple(map(torch.from_numpy, example.values())),
                input_names=_INPUTS,
                output_names=[_OUTPUT],
                dynamic_shapes=[{0: "texts", 1: "tokens"}] * len(_INPUTS),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise _refusal(
            f"torch cannot trace its encoder ({error.__cause__ or error!s:.300})"
        ) from error
    assert program
    for node in program.model.graph:
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.save(file, external_data=False)


def _check(model: Model, folder: Path) -> None:
    predict_proba = runpy.run_path(str(folder / SCRIPT))["predict_proba"]
    for texts in (_PROBES, _PROBES[:1]):
        # Nothing may be left of a probe once it is cleaned, and both then give NaN.
        found, wanted = np.nan_to_num([predict_proba(texts), model.probabilities(texts, True)])
        if not (error := np.abs(found - wanted).max()) <= _TOLERANCE:
            raise _refusal(f"in ONNX, its encoder's settings change a probability by {error:.3f}")
