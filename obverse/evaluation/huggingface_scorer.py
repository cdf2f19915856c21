"""Running a text classifier from Hugging Face, by its name or its folder."""

import re
from pathlib import Path
from typing import Any

from obverse.errors import ObverseError
from obverse.evaluation.function_scorer import Classify, Tokenise
from obverse.extras import TORCH, require
from obverse.hardware import Device, choose_device
from obverse.network import download_advice
from obverse.records import Record, fields_of

_TOKENS_AT_ONCE = 4096
_USUAL_LIMIT = 512
_UNNAMED = re.compile(r"^LABEL_(?=\d+$)")
_WAY_OUT = "To use it anyway, load it in a function of your own, and give that as module:function."


def huggingface_function(name: str, device: Device = "auto") -> tuple[Classify, Tokenise]:
    """A function that runs the classifier, and one that shows where it truncates a text.

    Only safetensors weights are read, and no code that comes with the model is run.

    Args:
        name: The model's name on Hugging Face, or its folder.
        device: Where it runs.
    """
    require(f"A Hugging Face classifier, such as {name},", *TORCH)
    folder = _folder(name)

    import torch

    from obverse.encoding.batches import token_batches

    tokenizer, model = _load(name, folder)
    model.to(choose_device(device)).eval()
    labels = [_UNNAMED.sub("", model.config.id2label[i]) for i in range(model.config.num_labels)]
    limit = tokenizer.model_max_length
    if limit > (positions := getattr(model.config, "max_position_embeddings", _USUAL_LIMIT)):
        limit = positions - 2  # RoBERTa keeps two positions for itself
    # A model with no padding token can read only one text at a time.
    pads = tokenizer.pad_token is not None and model.config.pad_token_id is not None

    def classify(texts: list[str]) -> list[dict[str, float]]:
        options = {"truncation": True, "max_length": limit}
        lengths = list(map(len, tokenizer(texts, **options)["input_ids"]))
        batches = token_batches(lengths, _TOKENS_AT_ONCE) if pads else zip(range(len(texts)))
        answers: dict[int, list[float]] = {}
        for batch in batches:
            some = [texts[index] for index in batch]
            inputs = tokenizer(some, padding=pads, return_tensors="pt", **options)
            with torch.inference_mode():
                logits = model(**inputs.to(model.device)).logits.cpu().double()
            answers.update(zip(batch, logits.softmax(dim=1).tolist(), strict=True))
        return [dict(zip(labels, answers[index], strict=True)) for index in range(len(texts))]

    def tokenise(text: Record) -> tuple[list[int], bool]:
        tokens = tokenizer(*fields_of(text), truncation=True, max_length=limit)["input_ids"]
        return tokens, len(tokens) >= limit

    return classify, tokenise


def _folder(name: str) -> Path:
    """The model's folder. A cached model needs no request."""
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return Path(name)
    files = ["*.json", "*.txt", "*.model", "*.safetensors"]
    for offline in (True, False):
        try:
            found = snapshot_download(
                name, allow_patterns=files, ignore_patterns=["*/*"], local_files_only=offline
            )
        except Exception as error:  # the hub lets its HTTP client's errors through
            failure = error
            continue
        if not offline or any(Path(found).glob("*.safetensors")):
            return Path(found)
    raise ObverseError(
        f"{name} is not a model folder, and no model of that name could be downloaded from "
        f"huggingface.co {download_advice(failure)}"
    ) from failure


def _load(name: str, folder: Path) -> tuple[Any, Any]:
    if not any(folder.glob("*.safetensors")):
        raise ObverseError(
            f"The model {name} has no safetensors weights, and Obverse does not unpickle files, "
            f"since that can run code. {_WAY_OUT}"
        )
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder,
            dtype=torch.float32,
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
        )
    except Exception as error:  # each damaged file has an exception of its own
        reason = str(error).strip().partition("\n")[0]
        raise ObverseError(f"The model {name} cannot be loaded ({reason}). {_WAY_OUT}") from error
    files = {"tokenizer.json", *tokenizer.vocab_files_names.values()}
    # transformers would make an empty tokenizer, to which every word is unknown.
    if tokenizer.vocab_files_names and not any((folder / file).is_file() for file in files):
        raise ObverseError(
            f"The model {name} has no tokenizer files: it needs one of {', '.join(sorted(files))}. "
            "Save them beside the weights, with `tokenizer.save_pretrained`."
        )
    if loading["missing_keys"]:
        raise ObverseError(
            f"The model {name} is not a trained text classifier: it has no weights for "
            f"{min(loading['missing_keys'])}, so its answers would be random."
        )
    if model.config.num_labels < 2 or model.config.problem_type == "multi_label_classification":
        raise ObverseError(f"The model {name} does not choose one of several labels. {_WAY_OUT}")
    return tokenizer, model
