"""The settings that each known encoder needs, and where its files are."""

import hashlib
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import ClassVar, Literal, TypeVar

from obverse.encoding.config_files import is_bert_or_roberta, read_json
from obverse.errors import ObverseError
from obverse.extras import has_torch
from obverse.network import download_advice, keep_loopback_direct

# The commits that the figures in results/ were measured with.
REVISIONS = {
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "intfloat/e5-base-v2": "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
    "sentence-transformers/all-distilroberta-v1": "842eaed40bee4d61673a81c92d5689a8fed7a09f",
    "sentence-transformers/all-roberta-large-v1": "cf74d8acd4f198de950bf004b262e6accfed5d2c",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
}
READER_REVISIONS = {
    "cross-encoder/nli-deberta-v3-small": "fa2804872c3b4bd748f38c0185cc85775361e735",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
}
# The encoders whose studies score the same in int8. See docs/speed.md.
HOLD_IN_INT8 = ("intfloat/e5-small-v2",)
# Encoders that were trained on English alone.
ENGLISH_ONLY = re.compile(r"intfloat/e5-|sentence-transformers/all-|princeton-nlp/")
# The encoder that messages suggest for texts that an English one cannot read.
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_FILES = ["*.json", "*.txt", "*.model", "*.safetensors"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
_MODULES_WITHOUT_WEIGHTS = (
    "Pooling",
    "Normalize",
    "Dropout",
    "BoW",
    "WordWeights",
    "Router",
    "Asym",
)


@dataclass(frozen=True)
class EncoderSpec:
    """An encoder, and the settings that decide its vectors. None means the model's own setting.

    Attributes:
        name: Its name on Hugging Face, or its folder.
        revision: Its commit on Hugging Face, or a hash of its folder.
        prompt: The text that is put before every text.
        pooling: Whether a text's vector is the mean over its tokens, or its first token's.
        max_tokens: The token limit, at which a text is cut.
    """

    role: ClassVar[str] = "encoder"  # what messages call it

    name: str
    revision: str | None = None
    prompt: str | None = None
    pooling: Literal["mean", "cls"] | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class ReaderSpec(EncoderSpec):
    """The same for the reader's model, which was trained for natural language inference (NLI)."""

    role: ClassVar[str] = "reader model"

    pooling: Literal["mean", "cls"] | None = "cls"


Spec = TypeVar("Spec", bound=EncoderSpec)


def describe_reader(name: str) -> ReaderSpec:
    """The spec of the reader's model with this `name` on Hugging Face, or in this folder."""
    return ReaderSpec(name, READER_REVISIONS.get(name))


def short_name(name: str) -> str:
    """The model's `name` without its owner, as the result tables give it."""
    return Path(name).name


def describe(name: str, max_tokens: int | None = None) -> EncoderSpec:
    """The spec of an encoder, with the settings that its authors ask for but its files omit.

    Args:
        name: Its name on Hugging Face, or its folder.
        max_tokens: A token limit to use in place of the model's own.
    """
    spec = EncoderSpec(name, REVISIONS.get(name), max_tokens=max_tokens)
    family = short_name(name).lower()
    if re.match(r"(multilingual-)?e5-(small|base|large)(?!.*instruct)", family):
        return replace(spec, prompt="query: ")
    if "simcse" in family:
        # Gao et al. 2021: the last layer's first token, before the pooler.
        return replace(spec, pooling="cls", max_tokens=max_tokens or 128)
    return spec


def locate(spec: Spec) -> tuple[Spec, Path]:
    """`spec` with its revision filled in, and the model's folder, which is downloaded if needed."""
    if Path(spec.name).is_dir():
        folder = Path(spec.name).resolve()
        if not (folder / "config.json").exists() and not (folder / "modules.json").exists():
            kind = "a reader model" if isinstance(spec, ReaderSpec) else "an encoder"
            raise ObverseError(f"The folder {spec.name} is not {kind}: it has no config.json.")
        revision = _digest(folder)
        if spec.revision not in (None, revision):
            raise ObverseError(f"The {spec.role} in {spec.name} has changed since it was used.")
        return replace(spec, name=str(folder), revision=revision), folder
    folder = _snapshot(spec)
    return replace(spec, revision=folder.name), folder


def _digest(folder: Path) -> str:
    digest = hashlib.sha1()
    for path in sorted(p for p in folder.rglob("*") if p.is_file()):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha1").digest())
    return digest.hexdigest()


def _missing_weights(folder: Path) -> list[str]:
    """The `pytorch_model.bin` of each module that needs weights and has none in `folder`.

    That older format is fetched only where there are no safetensors. sentence-transformers reads
    it with torch's `weights_only`, which runs no code.
    """
    modules = read_json(folder, "modules.json") or [{"type": "Transformer"}]
    paths = [
        PurePosixPath(module.get("path", ""))
        for module in modules
        if module.get("type", "").rpartition(".")[2] not in _MODULES_WITHOUT_WEIGHTS
    ]
    return [
        str(path / "pytorch_model.bin")
        for path in paths
        if not any((folder / path).glob("*.safetensors")) and not any((folder / path).glob("*.bin"))
    ]


def _is_complete(spec: EncoderSpec, folder: Path) -> bool:
    """Another program may have left a snapshot without its pooling settings or its weights."""
    return not _missing_weights(folder) and bool(spec.pooling or (folder / "modules.json").exists())


def _snapshot(spec: EncoderSpec) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    # The cache's layout is documented, and the hub's client takes long to import.
    kept = Path(
        HF_HUB_CACHE, f"models--{spec.name.replace('/', '--')}", "snapshots", str(spec.revision)
    )
    with suppress(OSError, ValueError):
        if (kept / "tokenizer.json").exists() and _is_complete(spec, kept):
            return kept
    from huggingface_hub import snapshot_download

    keep_loopback_direct()

    def download(files: list[str], offline: bool = False) -> Path:
        return Path(
            snapshot_download(
                spec.name,
                revision=spec.revision,
                allow_patterns=files,
                ignore_patterns=_OTHER_RUNTIMES,
                local_files_only=offline,
            )
        )

    # A complete snapshot needs no request, so a cached encoder works offline.
    with suppress(OSError, ValueError):
        if _is_complete(spec, folder := download(_FILES, offline=True)):
            return folder
    try:
        if not has_torch() and not is_bert_or_roberta(folder := download(["config.json"])):
            return folder  # `Encoder` refuses it, so its weights are not worth the wait
        folder = download(_FILES)
        if missing := _missing_weights(folder):
            folder = download([*_FILES, *missing])
    except Exception as error:  # the hub lets its HTTP client's errors through
        raise ObverseError(
            f"The {spec.role} {spec.name!r} is not a folder, and could not be downloaded from "
            f"huggingface.co {download_advice(error)}"
        ) from error
    if spec.name in REVISIONS and not (folder / "modules.json").exists():
        raise ObverseError(f"The cached copy of {spec.name!r} is incomplete. Go online once.")
    return folder
