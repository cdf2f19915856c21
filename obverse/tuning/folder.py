"""The folder of a cured model, which plain transformers loads."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch

from obverse.atomic import atomic_folder
from obverse.encoding.config_files import read_json
from obverse.errors import ObverseError
from obverse.evaluation.huggingface_model import HuggingFaceClassifier
from obverse.io.paths import refuse_destroying
from obverse.model.folder import CARD
from obverse.tuning.cured_model import RECORD

_TOKENIZER_FILES = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
)
_HALVES = {"float16": torch.float16, "bfloat16": torch.bfloat16}


def check_destination(folder: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse any `folder` but a new one, an empty one or a cured model's that is no input.

    Args:
        folder: Where the cured model is to be saved.
        inputs: The files and folders that the cure reads.
    """
    refuse_destroying(folder, inputs)
    is_taken = folder.exists() and (not folder.is_dir() or any(folder.iterdir()))
    if is_taken and not _written(folder):
        raise ObverseError(f"{folder} exists and holds no cured model. Choose a new folder.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise ObverseError(f"{folder} is replaced as a whole, so it cannot be the current folder.")
    above = next(one for one in folder.resolve().parents if one.exists())
    if not above.is_dir() or not os.access(above, os.W_OK):
        raise ObverseError(f"{folder} cannot be written, as {above} is no writable folder.")


def stored_dtype(classifier: HuggingFaceClassifier) -> torch.dtype:
    """The number format that a `classifier` was saved in, and so that its cured form is too."""
    config = read_json(classifier.folder, "config.json")
    return _HALVES.get(config.get("dtype") or config.get("torch_dtype"), torch.float32)


def save_cured(
    classifier: HuggingFaceClassifier, folder: Path, card: str, record: dict[str, Any]
) -> None:
    """Write a cured model, whole or not at all. The user's own files in the folder are kept.

    Args:
        classifier: The cured model.
        folder: A folder that `check_destination` allows.
        card: Its model card.
        record: What was done, for `cure.json`.
    """
    tokenizer, earlier = classifier.tokenizer, _written(folder)
    with atomic_folder(folder) as draft:
        classifier.model.to("cpu", stored_dtype(classifier)).save_pretrained(draft)
        # Copied, since saving a tokenizer would rewrite it for this version of transformers.
        for name in {*_TOKENIZER_FILES, *tokenizer.vocab_files_names.values()}:
            if (source := Path(tokenizer.name_or_path, name)).is_file():
                shutil.copyfile(source, draft / name)
        (draft / CARD).write_text(card, encoding="utf-8")
        files = {path.name: _sha256(path) for path in sorted(draft.iterdir())}
        (draft / RECORD).write_text(json.dumps(record | {"sha256": files}, indent=2) + "\n")
        if folder.exists():
            shutil.copytree(
                folder,
                draft,
                symlinks=True,
                dirs_exist_ok=True,
                ignore=lambda at, _: (RECORD, *earlier, *files) if Path(at) == folder else (),
            )


def _written(folder: Path) -> list[str]:
    """The files that an earlier cure wrote to the `folder`, if any did."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        return list(read_json(folder, RECORD)["sha256"])
    return []


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
