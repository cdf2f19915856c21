"""The model folder: `model.json`, `head.safetensors`, any vocabulary and a card. No pickle."""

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
from pydantic import BaseModel, Field, PositiveFloat, ValidationError
from safetensors import numpy as tensors

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import EncoderSpec
from obverse.encoding.windows import Windows
from obverse.errors import ObverseError, warn
from obverse.hardware import Device, Precision
from obverse.io.paths import is_part_of, refuse_destroying
from obverse.language.cleaning import Cleaning
from obverse.model.trained import Head, Model, Reader
from obverse.records import FIELD_MARK, fields_of, record_of
from obverse.spec import Boilerplate, TrainSpec, names_of

FORMAT = 3
"""The latest format. A model is saved in the earliest one that holds all of it."""

DESCRIPTION, WEIGHTS, CARD, REPORT = "model.json", "head.safetensors", "README.md", "report.html"
VOCABULARY = "vocabulary.json"
ADAPTER, WRITTEN_PAIRS = "editor.safetensors", "editor-pairs.csv"
# Saving a model replaces these. The editor's pairs are not among them: users correct those.
_REPLACED = (DESCRIPTION, WEIGHTS, VOCABULARY, CARD, REPORT, ADAPTER)
_AS_IN_THE_MODEL = "labels encoder temperature abstain_below label_column training".split()
# Formats 1 and 2 spell the names of two text columns as one, with this between them.
_BETWEEN_COLUMNS = f" {FIELD_MARK} "


class _Cleaning(BaseModel):
    phrases: list[str]
    patterns: list[str]
    kinds: list[Boilerplate]


class _Description(BaseModel):
    format: Literal[1, 2, 3]
    labels: list[str | bool | int | float] = Field(min_length=1)
    encoder: EncoderSpec | None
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
    priors: list[PositiveFloat] | None = None
    cleaning: _Cleaning | None = None  # before format 3, a model read what it was to ignore
    windows: Windows | None = None  # before format 3, a model truncated long texts
    multi_label: bool = False
    vocabulary_sha256: str | None = None
    spec: dict[str, Any] | None = None

    def train_spec(self) -> TrainSpec:
        """The stored spec, or in a folder that has none, as much of it as the other keys tell."""
        told = self.training | {"ignore": self.ignore, "swap": self.swap}
        told |= {"encoder": self.encoder and self.encoder.name, "abstain_below": self.abstain_below}
        told |= {"describe": self.descriptions, "pairs": None, "precision": "auto"}
        if self.reader:
            told["features"] = "reader" if self.reader.alone else "both"
            told["reader_model"] = self.reader.model.name
        stored = self.spec or told
        return TrainSpec.model_validate(
            {name: stored[name] for name in names_of() if name in stored}
        )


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
    """Refuse a table `out` over a file of the model in `folder`, or over corrected drafts."""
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

    A file with no checksum in `model.json` counts as changed.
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
    if vocabulary := model.vocabulary:
        files[VOCABULARY], arrays["idf"] = vocabulary.as_json(), vocabulary.idf
    files[WEIGHTS] = tensors.save(arrays)
    spec = model.spec
    since_format_2: dict[str, Any] = {
        "ignore": spec.ignore,
        "swap": spec.swap,
        "descriptions": spec.describe,
        "reader": model.reader,
    }
    since_format_3: dict[str, Any] = {
        "priors": model.priors,
        "cleaning": model.cleaning.arguments if model.cleaning else None,
        "windows": model.windows,
        "multi_label": model.multi_label,
        "vocabulary_sha256": vocabulary and hashlib.sha256(files[VOCABULARY]).hexdigest(),
    }
    unused = {name for name, value in (since_format_2 | since_format_3).items() if not value}
    is_format_1 = model.is_plain and not any(since_format_2.values())
    description = _Description(
        format=3 if any(since_format_3.values()) else 1 if is_format_1 else 2,
        text_column=_BETWEEN_COLUMNS.join(fields_of(model.text_column)),
        weights_sha256=hashlib.sha256(files[WEIGHTS]).hexdigest(),
        editor_pairs_sha256=checksums,
        spec=spec.but(abstain_below=model.abstain_below).model_dump(),
        **{name: getattr(model, name) for name in _AS_IN_THE_MODEL},
        **since_format_2,
        **since_format_3,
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
        spec = description.train_spec()
    except ValidationError as error:
        fault = error.errors()[0]
        raise damaged(DESCRIPTION, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}") from error

    def checked(file: str, checksum: str) -> bytes:
        if not (folder / file).is_file():
            raise damaged(file, "it is missing")
        if hashlib.sha256(content := (folder / file).read_bytes()).hexdigest() != checksum:
            raise damaged(file, f"its SHA-256 is not the one in {DESCRIPTION}")
        return content

    arrays, vocabulary = tensors.load(checked(WEIGHTS, description.weights_sha256)), None
    head = Head(arrays["weights"], arrays["intercepts"])
    if ("idf" in arrays) != bool(description.vocabulary_sha256):
        raise damaged(DESCRIPTION, "vocabulary_sha256 is for a model with word counts, and only so")
    if description.vocabulary_sha256:
        from obverse.encoding.words import Vocabulary

        terms = json.loads(checked(VOCABULARY, description.vocabulary_sha256))
        vocabulary = Vocabulary(terms["words"], terms["runs"], arrays["idf"])
    elif not description.encoder:
        raise damaged(DESCRIPTION, "it names no encoder")
    if len(head.weights) != len(description.labels):
        raise damaged(DESCRIPTION, f"it needs {len(head.weights)} labels")
    if description.priors and len(description.priors) != len(description.labels):
        raise damaged(DESCRIPTION, "it needs one of priors for each label")
    names = *_AS_IN_THE_MODEL, "reader", "priors", "windows", "multi_label"
    facts = {name: getattr(description, name) for name in names}
    facts["vocabulary"] = vocabulary
    facts["cleaning"] = Cleaning(**dict(description.cleaning or {}))
    columns = record_of(description.text_column.split(_BETWEEN_COLUMNS, 1))
    return Model(
        head=head, text_column=columns, spec=spec, device=device, precision=precision, **facts
    )
