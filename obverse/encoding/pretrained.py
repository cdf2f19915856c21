"""Pretrained transformers other than the sentence encoders, by name or by folder."""

from typing import Any

import torch

from obverse.errors import ObverseError
from obverse.hardware import has_bfloat16


def load_pretrained(kind: str, name: str, device: str, **options: Any) -> tuple[Any, Any]:
    """A tokenizer and its model, in float32 and in evaluation mode.

    Args:
        kind: The name of the model's class in `transformers`, such as `AutoModelForMaskedLM`.
        name: The model's name on Hugging Face, or its folder.
        device: The torch device to put it on.
        options: Further arguments for the model's `from_pretrained`.
    """
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = getattr(transformers, kind).from_pretrained(name, dtype=torch.float32, **options)
    except (OSError, ValueError) as error:
        raise ObverseError(
            f"The model {name!r} cannot be loaded ({str(error).splitlines()[0]}). Check the name "
            "and the connection."
        ) from error
    return tokenizer, model.to(device).eval()


def mixed_precision(device: str) -> torch.autocast:
    """A context that multiplies in bfloat16 if `device` is a GPU that has it.

    Weights and their updates stay in float32.
    """
    enabled = device == "cuda" and has_bfloat16(device)
    return torch.autocast("cuda" if enabled else "cpu", torch.bfloat16, enabled=enabled)
