"""Pretrained transformers other than the sentence encoders, by name or by folder."""

from typing import Any

import torch

from obverse.errors import ObverseError
from obverse.hardware import has_bfloat16
from obverse.network import download_advice, keep_loopback_direct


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
    keep_loopback_direct()
    # A cached model needs no request, so it also loads at once with no network.
    for cached_only in (True, False):
        given = {"local_files_only": cached_only}
        try:
            model = getattr(transformers, kind).from_pretrained(
                name, dtype=torch.float32, **given, **options
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, **given)
        except Exception as error:  # the hub lets its HTTP client's errors through
            failure = error
        else:
            # With its files missing, a tokenizer is made that knows only the special tokens.
            if not cached_only or len(tokenizer) > len(tokenizer.all_special_tokens):
                return tokenizer, model.to(device).eval()
    raise ObverseError(
        f"The model {name!r} cannot be loaded {download_advice(failure)}"
    ) from failure


def mixed_precision(device: str) -> torch.autocast:
    """A context that multiplies in bfloat16 if `device` is a GPU that has it.

    Weights and their updates stay in float32.
    """
    enabled = device == "cuda" and has_bfloat16(device)
    return torch.autocast("cuda" if enabled else "cpu", torch.bfloat16, enabled=enabled)
