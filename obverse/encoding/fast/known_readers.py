"""The reader models that the fast path knows. It leaves all others to `transformers`.

A setting belongs on these lists only with a case in `tests/encoding/test_reader.py`, which compares
the vectors with that library's.
"""

from pathlib import Path

from obverse.encoding.config_files import read_json
from obverse.encoding.fast.allow_list import AllowList, Declined, any_value, require_known
from obverse.encoding.fast.kernels import PANEL
from obverse.encoding.fast.known_encoders import HARMLESS_IN_CONFIG, REQUIRED_IN_CONFIG

_SHARED: AllowList = {**REQUIRED_IN_CONFIG, "hidden_act": ["gelu"]}
# What each type of model must set, and what else it may.
_REQUIRED: dict[str, AllowList] = {
    "roberta": {**_SHARED, "pad_token_id": None, "type_vocab_size": [1]},
    "deberta-v2": {
        **_SHARED,
        "position_buckets": range(2, 4096, 2),
        "relative_attention": [True],
        "share_att_key": [True],
        "position_biased_input": [False],
        "norm_rel_ebd": ["layer_norm"],
        "pos_att_type": [["p2c", "c2p"], ["c2p", "p2c"], "p2c|c2p"],
    },
}
_OPTIONAL: dict[str, AllowList] = {
    "roberta": {
        "position_embedding_type": ["absolute"],
        "is_decoder": [False],
        "add_cross_attention": [False],
    },
    "deberta-v2": {
        **any_value("pad_token_id pooler_dropout pooler_hidden_act pooler_hidden_size legacy"),
        "max_relative_positions": [-1],
        "type_vocab_size": [0],
    },
}


def why_unsupported(folder: Path) -> str | None:
    """Why the fast path declines the reader model in `folder`, or None if it takes it."""
    try:
        _require_known(folder)
    except Declined as reason:
        return str(reason)
    except (OSError, ValueError, TypeError, AttributeError) as error:
        return f"its settings cannot be read ({error!r})"
    return None


def _require_known(folder: Path) -> None:
    config = read_json(folder, "config.json")
    if (kind := config.get("model_type")) not in _REQUIRED:
        raise Declined("it is neither a RoBERTa nor a DeBERTa-v3")
    for name in ("model.safetensors", "tokenizer.json"):
        if not (folder / name).exists():
            raise Declined(f"it has no {name}")
    if (folder / "adapter_config.json").exists():
        raise Declined("it has settings in adapter_config.json")
    harmless = {**HARMLESS_IN_CONFIG, **any_value("sentence_transformers problem_type")}
    require_known("config.json", config, {**harmless, **_OPTIONAL[kind], **_REQUIRED[kind]})
    if missing := _REQUIRED[kind].keys() - config.keys():
        raise Declined(f"its config.json does not set {min(missing)}")
    if config["hidden_size"] % PANEL or config["intermediate_size"] % PANEL:
        raise Declined(f"its layers' widths are not multiples of {PANEL}")
