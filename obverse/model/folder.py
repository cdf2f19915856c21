"""The model folder: `model.json`, `head.safetensors` and a model card. No pickle."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from safetensors import numpy as tensors

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import EncoderSpec
from obverse.errors import ObverseError, warn
from obverse.hardware import Device, Precision
from obverse.io.paths import is_part_of, refuse_destroying
from obverse.model.trained import Head, Model, Reader

FORMAT = 2
"""The latest format. A model that needs nothing of it is saved as format 1."""

DESCRIPTION, WEIGHTS, CARD, REPORT = "model.json", "head.safetensors", "README.md", "report.html"
ADAPTER, WRITTEN_PAIRS = "editor.safetensors", "editor-pairs.csv"
# Saving a model replaces these. The editor's pairs are not among them: users correct those.
_REPLACED = (DESCRIPTION, WEIGHTS, CARD, REPORT, ADAPTER)
_SINCE_FORMAT_2 = {"ignore", "swap", "descriptions", "reader"}


class _Description(BaseModel):
    format: Literal[1, 2]
    labels: list[str | bool | int | float] = Field(min_length=2)
    encoder: EncoderSpec
    temperature: float = Field(gt=0)
    abstain_below: float = Field(ge=0, le=1)
    text_column: str
    label_column: str
    training: dict[str, Any]
    weights_sha256: str
    editor_pairs_sha256: dict[str, str] = Field(default={})
    ignore: tuple[str, ...] = ()
    swap: tuple[str, ...] = ()
    descriptions: dict[str, str] | None = None
    reader: Reader | None = None


def check_destination(folder: Path, inputs: Iterable[str | Path | None] = ()) -> None:
    """Refuse any folder but a new one, an empty one or another model's.

    Args:
        folder: Where a model is to be saved.
        inputs: The files and folders that the command reads. Saving must not change one.
    """
    inputs = list(inputs)
    for name in _REPLACED:
        refuse_destroying(folder / name, inputs)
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


def check_output(out: Path, folder: Path) -> None:
    """Refuse to write a table over a file of the model in use, or over corrected editor's pairs.

    Args:
        out: The table that a command is to write.
        folder: The model folder that the command reads.
    """
    for name in (*_REPLACED, WRITTEN_PAIRS):
        if is_part_of(out, folder / name):
            raise ObverseError(f"--out would overwrite the model's {name}. Choose another name.")
    target = Path(os.path.realpath(out))
    if (
        target.match("editor-pairs*.csv")
        and target.exists()
        and _describes_a_model(target.parent)
        and target.name not in _unchanged_pairs(target.parent)
    ):
        raise ObverseError(f"{out} may hold your corrections. Choose another name for --out.")


def _unchanged_pairs(folder: Path, inputs: Sequence[str | Path] = ()) -> list[str]:
    """The files of editor's pairs that are as Obverse wrote them, and are not inputs.

    Release 0.1.0 stored no checksum of them, so its files count as changed.
    """
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        stored = json.loads((folder / DESCRIPTION).read_bytes())["editor_pairs_sha256"]
        return [
            path.name
            for path in folder.glob("editor-pairs*.csv")
            if stored.get(path.name) == hashlib.sha256(path.read_bytes()).hexdigest()
            and not any(is_part_of(path, source) for source in inputs)
        ]
    return []


def written_pairs_name(folder: Path, inputs: Sequence[str | Path] = ()) -> str:
    """The name for the editor's new pairs: `editor-pairs.csv`, unless that file must be kept.

    Args:
        folder: Where the model is to be saved.
        inputs: The files that the model was trained and tested on.
    """
    replaced = _unchanged_pairs(folder, inputs)
    names = chain([WRITTEN_PAIRS], (f"editor-pairs-{number}.csv" for number in count(2)))
    return next(name for name in names if name in replaced or not os.path.lexists(folder / name))


def save_model(
    model: Model,
    folder: Path,
    pages: Mapping[str, str | bytes],
    inputs: Sequence[str | Path] | None = None,
) -> None:
    """Write a model folder, whole or not at all. The user's own files in it are kept.

    Args:
        model: The model.
        folder: A new folder, an empty one or another model's.
        pages: More files to write, by name, such as the model card.
        inputs: The files that the model was trained and tested on. An earlier model's
            `editor-pairs.csv` is removed only if it is unchanged and is not one of them. With
            None, it is always kept.
    """
    check_destination(folder, inputs or ())
    read = [folder / WRITTEN_PAIRS] if inputs is None else inputs
    files = {name: page.encode() if isinstance(page, str) else page for name, page in pages.items()}
    checksums = {}
    if WRITTEN_PAIRS in files:
        name = written_pairs_name(folder, read)
        files[name] = files.pop(WRITTEN_PAIRS)
        checksums[name] = hashlib.sha256(files[name]).hexdigest()
        if name != WRITTEN_PAIRS:
            warn(f"kept {folder / WRITTEN_PAIRS} as it is. The editor's new pairs are in {name}.")
    arrays = {name: np.ascontiguousarray(part) for name, part in model.head._asdict().items()}
    files[WEIGHTS] = tensors.save(arrays)
    facts = {
        name: getattr(model, name) for name in _Description.model_fields if hasattr(model, name)
    }
    unused = {name for name in _SINCE_FORMAT_2 if not facts[name]}
    description = _Description(
        format=1 if unused == _SINCE_FORMAT_2 and model.is_plain else 2,
        weights_sha256=hashlib.sha256(files[WEIGHTS]).hexdigest(),
        editor_pairs_sha256=checksums,
        **facts,
    )
    files[DESCRIPTION] = f"{description.model_dump_json(indent=2, exclude=unused)}\n".encode()
    with atomic_folder(folder) as draft:
        if folder.exists():
            ours = (*_REPLACED, *files, *_unchanged_pairs(folder, read))
            shutil.copytree(
                folder,
                draft,
                symlinks=True,
                dirs_exist_ok=True,
                ignore=lambda at, _: ours if Path(at) == folder else (),
            )
        for name, content in files.items():
            (draft / name).write_bytes(content)


def load_model(folder: Path, device: Device = "auto", precision: Precision = "auto") -> Model:
    """Read a model. A folder that is damaged, or from a later release, is refused by name.

    Args:
        folder: A model folder.
        device: Where the model's encoder is to run.
        precision: The number format that the encoder is to use.
    """
    if not (folder / DESCRIPTION).is_file():
        raise ObverseError(f"{folder} is not a model folder: it has no {DESCRIPTION}.")

    def damaged(file: str, fault: str) -> ObverseError:
        return ObverseError(f"{folder / file} is damaged: {fault}. Restore it, or train again.")

    try:
        stored = json.loads((folder / DESCRIPTION).read_bytes())
    except ValueError as error:
        raise damaged(DESCRIPTION, "it is not valid JSON") from error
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
    about_files = ("format", "weights_sha256", "editor_pairs_sha256")
    facts = {name: value for name, value in description if name not in about_files}
    return Model(head=head, device=device, precision=precision, **facts)
