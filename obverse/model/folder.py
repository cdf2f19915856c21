"""The model folder: `model.json`, `head.safetensors` and a model card. No pickle."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from safetensors import numpy as tensors

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import EncoderSpec
from obverse.errors import ObverseError
from obverse.hardware import Device, Precision
from obverse.model.trained import Head, Model

FORMAT = 1
DESCRIPTION, WEIGHTS, CARD, REPORT = "model.json", "head.safetensors", "README.md", "report.html"
ADAPTER, WRITTEN_PAIRS = "editor.safetensors", "editor-pairs.csv"


class _Description(BaseModel):
    format: Literal[1]
    labels: list[str | bool | int | float] = Field(min_length=2)
    encoder: EncoderSpec
    temperature: float = Field(gt=0)
    abstain_below: float = Field(ge=0, le=1)
    text_column: str
    label_column: str
    training: dict[str, Any]
    weights_sha256: str


def check_destination(folder: Path) -> None:
    """Only a new folder, an empty one or another model's may be written to."""
    if not folder.exists():
        return
    if not folder.is_dir() or (
        any(folder.iterdir()) and not (folder / WEIGHTS).exists() and not _describes_a_model(folder)
    ):
        raise ObverseError(f"{folder} exists and holds no Obverse model. Choose a new folder.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise ObverseError(f"{folder} is replaced as a whole, so it cannot be the current folder.")


def _describes_a_model(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file() and b"weights_sha256" in (
        folder / DESCRIPTION
    ).read_bytes()


def save_model(model: Model, folder: Path, pages: Mapping[str, str | bytes]) -> None:
    """Write the model and these pages together. Other files in the folder are carried over."""
    check_destination(folder)
    arrays = {name: np.ascontiguousarray(part) for name, part in model.head._asdict().items()}
    weights = tensors.save(arrays)
    facts = {
        name: getattr(model, name) for name in _Description.model_fields if hasattr(model, name)
    }
    description = _Description(
        format=1, weights_sha256=hashlib.sha256(weights).hexdigest(), **facts
    )
    with atomic_folder(folder) as draft:
        if folder.exists():
            ours = (DESCRIPTION, WEIGHTS, CARD, REPORT, ADAPTER, WRITTEN_PAIRS)
            shutil.copytree(
                folder,
                draft,
                symlinks=True,
                dirs_exist_ok=True,
                ignore=lambda at, _: ours if Path(at) == folder else (),
            )
        (draft / WEIGHTS).write_bytes(weights)
        for name, text in {
            DESCRIPTION: description.model_dump_json(indent=2) + "\n",
            **pages,
        }.items():
            (draft / name).write_bytes(text.encode() if isinstance(text, str) else text)


def load_model(folder: Path, device: Device = "auto", precision: Precision = "auto") -> Model:
    """Read a model. A folder that is damaged, or from a later release, is refused by name."""
    if not (folder / DESCRIPTION).is_file():
        raise ObverseError(f"{folder} is no model folder: it has no {DESCRIPTION}.")

    def damaged(file: str, fault: str) -> ObverseError:
        return ObverseError(f"{folder / file} is damaged: {fault}. Restore it, or train again.")

    try:
        stored = json.loads((folder / DESCRIPTION).read_bytes())
    except ValueError as error:
        raise damaged(DESCRIPTION, "it is no valid JSON") from error
    version = stored.get("format") if isinstance(stored, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise ObverseError(
            f"{folder} is a model of format {version}, newer than this release of Obverse, which "
            f"reads format {FORMAT}. Upgrade Obverse."
        )
    try:
        description = _Description.model_validate(stored)
    except ValidationError as error:
        fault = error.errors()[0]
        raise damaged(DESCRIPTION, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error
    if not (folder / WEIGHTS).is_file():
        raise damaged(WEIGHTS, "it is missing")
    weights = (folder / WEIGHTS).read_bytes()
    if hashlib.sha256(weights).hexdigest() != description.weights_sha256:
        raise damaged(WEIGHTS, f"its SHA-256 is not the one in {DESCRIPTION}")
    head = Head(**tensors.load(weights))
    if len(head.weights) != len(description.labels):
        raise damaged(DESCRIPTION, f"it needs {len(head.weights)} labels")
    facts = {name: value for name, value in description if name not in ("format", "weights_sha256")}
    return Model(head=head, device=device, precision=precision, **facts)
