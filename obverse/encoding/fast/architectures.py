"""What BERT and RoBERTa have in common, and where they differ. Light to import."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.encoding.fast.kernels import PANEL

Tokens = Sequence[int] | NDArray[np.int32]

_USUAL_LIMIT = 512


def can_pack(config: dict[str, Any]) -> bool:
    """Whether `config`, the content of a `config.json`, describes a plain BERT or RoBERTa."""
    return bool(
        config.get("model_type") in ("bert", "roberta")
        and config.get("hidden_act") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
        and config.get("is_causal") is not True
        and config["hidden_size"] % config["num_attention_heads"] == 0
        and config["hidden_size"] % PANEL == config["intermediate_size"] % PANEL == 0
    )


def plain_names(config: dict[str, Any], stored: dict[str, Any]) -> dict[str, Any]:
    """The weights `stored` for this `config`, by today's names, and without the model's prefix."""
    prefix = config["model_type"].removesuffix("-v2") + "."
    return {
        name.removeprefix(prefix).replace(".gamma", ".weight").replace(".beta", ".bias"): value
        for name, value in stored.items()
    }


def first_position(config: dict[str, Any]) -> int:
    """The first token's position id under this `config`. RoBERTa's is just past its padding id."""
    return config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0


def token_limit(config: dict[str, Any], wanted: float) -> int:
    """The most tokens that a classifier with this `config` reads, of the tokenizer's `wanted`."""
    count = config.get("max_position_embeddings", 0)
    if count <= 0:  # relative positions, as in T5 and XLNet, set no limit
        return int(min(wanted, _USUAL_LIMIT))
    usable = count - first_position(config)
    # Where the tokenizer does not say, RoBERTa's kin may keep two positions for themselves too.
    return int(wanted if wanted <= usable else min(usable, count - 2))


def positions(ids: NDArray[Any], lengths: NDArray[Any], first: int) -> NDArray[np.int64]:
    """Each token's position id. RoBERTa does not count a "<pad>" that is written in a text.

    Args:
        ids: The tokens of some texts, end to end.
        lengths: The number of tokens in each text.
        first: The model's `first_position`.
    """
    counted = ids != first - 1  # RoBERTa's padding id; for BERT, no token
    before = counted.cumsum() - counted
    within_text = before - np.repeat(before[lengths.cumsum() - lengths], lengths)
    return first + np.where(counted, within_text, -1)
