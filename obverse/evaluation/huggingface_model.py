"""Loading a text classifier from Hugging Face, by its name or its folder."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from obverse.encoding.fast.architectures import token_limit
from obverse.errors import ObverseError
from obverse.extras import TORCH, require
from obverse.network import download_advice, keep_loopback_direct

MODEL_FILES = ("*.json", "*.txt", "*.model", "*.safetensors")
"""The files of a model's folder that are ever read."""

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_CONFIG, _ADAPTER_CONFIG = "config.json", "adapter_config.json"
_ADAPTER_WEIGHTS = "adapter_model.safetensors"
_SETFIT_FILES = ("config_setfit.json", "model_head.pkl")
_UNNAMED = re.compile(r"^LABEL_(?=\d+$)")
_LAST_LAYER = re.compile(r"(?:^|\.)(?:classifier|score|out_proj|logits_proj)\.weight$")
_WAY_OUT = (
    "To score it anyway, load it in a function of your own, and give that as module:function."
)


class _Unreadable(ObverseError):
    """A model that Obverse cannot read, but that the user's own code could."""


@dataclass(frozen=True)
class HuggingFaceClassifier:
    """A trained model that labels texts, as transformers loads it.

    Attributes:
        tokenizer: Its tokenizer.
        model: A plain `...ForSequenceClassification`: on the CPU, in float32, in evaluation mode.
        folder: Where its files are.
    """

    tokenizer: Any
    model: Any
    folder: Path

    @property
    def labels(self) -> list[str]:
        """The classes, in the order of the logits. `LABEL_0` is called `0`."""
        config = self.model.config
        return [label_name(config.id2label[index]) for index in range(config.num_labels)]

    @property
    def multi_label(self) -> bool:
        """Whether each label has a sigmoid of its own, so that a text may have any number."""
        return bool(self.model.config.problem_type == "multi_label_classification")

    @property
    def token_limit(self) -> int:
        """The most tokens of a text that it reads."""
        config = self.model.config
        # Some models, such as GPT-2, have that attribute under another name.
        count = {"max_position_embeddings": getattr(config, "max_position_embeddings", 0)}
        return token_limit(config.to_dict() | count, self.tokenizer.model_max_length)

    @property
    def pads(self) -> bool:
        """Whether it has a padding token. Without one it reads only one text at a time."""
        return self.tokenizer.pad_token is not None and self.model.config.pad_token_id is not None


def label_name(saved: Any) -> str:
    """What Obverse calls a label that is `saved` in `id2label`."""
    return _UNNAMED.sub("", str(saved))


def is_huggingface(name: str) -> bool:
    """Whether `name` is the folder of a Hugging Face model, or could be the name of one."""
    if not (path := Path(name)).exists():
        return bool(_HUB_NAME.fullmatch(name))
    return any((path / file).is_file() for file in (_CONFIG, _ADAPTER_CONFIG, *_SETFIT_FILES))


def load_classifier(name: str, way_out: str = _WAY_OUT) -> HuggingFaceClassifier:
    """The classifier with this `name` or folder. A PEFT adapter is merged into its base model.

    Only safetensors weights are read, and no code that comes with the model is run.

    Raises:
        ObverseError: It cannot be loaded, or is no trained classifier. Where other code could
            load it, the message ends with the sentence `way_out`.
    """
    require(f"A Hugging Face classifier, such as {name},", *TORCH)
    try:
        return _load(name, model_folder(name))
    except _Unreadable as error:
        raise ObverseError(f"{error} {way_out}") from error


def _load(name: str, folder: Path) -> HuggingFaceClassifier:
    if any((folder / file).is_file() for file in _SETFIT_FILES):
        raise _Unreadable(
            f"The model {name} is a SetFit model, whose head is a pickle. Obverse does not "
            "unpickle files, since that can run code."
        )
    _require_safetensors(name, folder)
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        load = _merged if (folder / _ADAPTER_CONFIG).is_file() else _whole
        tokenizer, model, untrained = load(name, folder)
    except ObverseError:
        raise
    except Exception as error:  # each damaged file has an exception of its own
        reason = str(error).strip().partition("\n")[0]
        raise _Unreadable(f"The model {name} cannot be loaded ({reason}).") from error
    if untrained:
        raise ObverseError(
            f"The model {name} is not a trained text classifier: it has no weights for "
            f"{min(untrained)}, so its answers would be random."
        )
    if model.config.num_labels < 2 or model.config.problem_type == "regression":
        head = "one output" if model.config.num_labels < 2 else "a head for regression"
        raise _Unreadable(f"The model {name} has {head}, so it does not choose among labels.")
    return HuggingFaceClassifier(tokenizer, model.eval(), folder)


def model_folder(name: str, revision: str | None = None, weights: bool = True) -> Path:
    """The folder of a model. A cached one needs no request.

    Args:
        name: Its name on Hugging Face, or its folder.
        revision: Its branch or commit there.
        weights: Whether to fetch all its files, or only `config.json`.
    """
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    keep_loopback_direct()
    for offline in (True, False):
        try:
            found = snapshot_download(
                name,
                revision=revision,
                allow_patterns=list(MODEL_FILES) if weights else _CONFIG,
                ignore_patterns=["*/*"],
                local_files_only=offline,
            )
        except Exception as error:  # the hub lets its HTTP client's errors through
            failure = error
            continue
        if not offline or any(Path(found).glob("*.safetensors" if weights else _CONFIG)):
            return Path(found)
    raise ObverseError(
        f"{name} is not a model folder, and no model of that name could be downloaded from "
        f"huggingface.co {download_advice(failure)}"
    ) from failure


def _require_safetensors(name: str, folder: Path, files: str = "*.safetensors") -> None:
    if not any(folder.glob(files)):
        raise _Unreadable(
            f"The model {name} has no safetensors weights, and Obverse does not unpickle files, "
            "since that can run code."
        )


def _whole(name: str, folder: Path) -> tuple[Any, Any, set[str]]:
    """The tokenizer, the model, and the names of the weights that the files lack."""
    return _tokenizer(name, folder), *_model(folder)


def _merged(name: str, folder: Path) -> tuple[Any, Any, set[str]]:
    """As `_whole`, for a PEFT adapter."""
    require(f"The adapter {name}", "peft")
    _require_safetensors(name, folder, _ADAPTER_WEIGHTS)
    import peft
    from safetensors.torch import load_file
    from transformers import AutoConfig

    adapter = peft.PeftConfig.from_pretrained(str(folder))
    if adapter.is_prompt_learning:
        raise _Unreadable(f"The adapter {name} is a prompt, which cannot be merged.")
    base_name = str(adapter.base_model_name_or_path)
    try:
        base = model_folder(base_name, adapter.revision)
        _require_safetensors(base_name, base)
    except ObverseError as error:
        raise type(error)(f"The adapter {name} needs its base model. {error}") from error
    weights = load_file(folder / _ADAPTER_WEIGHTS)
    saved = {key.removeprefix("base_model.model."): value for key, value in weights.items()}
    # PEFT saves the head, but neither the labels' names nor their number.
    config_at = folder if (folder / _CONFIG).is_file() else base
    config = AutoConfig.from_pretrained(config_at, trust_remote_code=False)
    if sizes := [len(value) for key, value in saved.items() if _LAST_LAYER.search(key)]:
        config.num_labels = min(sizes)
    model, untrained = _model(base, config=config, ignore_mismatched_sizes=True)
    model = peft.PeftModel.from_pretrained(model, str(folder), torch_device="cpu")
    tokenizer_at = folder if (folder / "tokenizer_config.json").is_file() else base
    return _tokenizer(name, tokenizer_at), model.merge_and_unload(), untrained - saved.keys()


def _model(folder: Path, **options: Any) -> tuple[Any, set[str]]:
    import torch
    from transformers import AutoModelForSequenceClassification

    model, loading = AutoModelForSequenceClassification.from_pretrained(
        folder,
        dtype=torch.float32,
        use_safetensors=True,
        trust_remote_code=False,
        output_loading_info=True,
        **options,
    )
    return model, {*loading["missing_keys"], *(key for key, *_ in loading["mismatched_keys"])}


def _tokenizer(name: str, folder: Path) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    files = {"tokenizer.json", *tokenizer.vocab_files_names.values()}
    # transformers would make an empty tokenizer, to which every word is unknown.
    if tokenizer.vocab_files_names and not any((folder / file).is_file() for file in files):
        raise ObverseError(
            f"The model {name} has no tokenizer files: it needs one of {', '.join(sorted(files))}. "
            "Save them beside the weights, with `tokenizer.save_pretrained`."
        )
    return tokenizer
