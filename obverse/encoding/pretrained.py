"""Pretrained transformers other than the sentence encoders, by name or by folder."""

from typing import Any

import torch

from obverse.errors import ObverseError
from obverse.hardware import has_bfloat16


def load_pretrained(kind: str, name: str, device: str, **options: Any) -> tuple[Any, Any]:
    """The tokenizer, and the model as the `transformers` class called `kind`, ready to predict."""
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
    """Products in bfloat16 on a GPU that has it. Weights and their updates stay in float32."""
    enabled = device == "cuda" and has_bfloat16(device)
    return torch.autocast("cuda" if enabled else "cpu", torch.bfloat16, enabled=enabled)
