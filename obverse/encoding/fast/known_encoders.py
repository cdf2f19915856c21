"""The encoder settings that the fast path knows. It leaves all others to sentence-transformers.

A setting belongs on these lists only with a case in `tests/encoding/fast/test_known_encoders.py`,
which compares the vectors with that library's.
"""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from obverse.encoding.catalogue import EncoderSpec
from obverse.encoding.config_files import is_bert_or_roberta, read_json
from obverse.encoding.fast.allow_list import AllowList, Declined, any_value, read_known
from obverse.encoding.fast.architectures import can_pack, first_position
from obverse.encoding.fast.known_tokenizers import tokenizer_limit

_REQUIRED_FILES = ("config.json", "model.safetensors", "tokenizer.json")
# Other files that sentence-transformers or transformers would take settings from.
_UNKNOWN_FILES = (
    "adapter_config.json",
    "*processor_config.json",
    "*chat_template*",
    "sentence_*_config.json",
)
REQUIRED_IN_CONFIG = any_value(
    """
    model_type hidden_act hidden_size intermediate_size num_attention_heads num_hidden_layers
    max_position_embeddings layer_norm_eps
    """
)
_STORED_TYPES = [None, "float32", "float16", "bfloat16"]  # Obverse's precision overrides them
HARMLESS_IN_CONFIG: AllowList = {
    # These concern training, generation or an output head, and do not change the hidden states.
    **any_value(
        """
        _name_or_path architectures transformers_version initializer_range gradient_checkpointing
        attention_probs_dropout_prob hidden_dropout_prob classifier_dropout use_cache output_past
        bos_token_id eos_token_id tie_word_embeddings id2label label2id vocab_size
        """
    ),
    "dtype": _STORED_TYPES,
    "torch_dtype": _STORED_TYPES,
}
CONFIG: AllowList = {
    **REQUIRED_IN_CONFIG,
    **HARMLESS_IN_CONFIG,
    **any_value("type_vocab_size pad_token_id"),
    "model_type": ["bert", "roberta"],
    "hidden_act": ["gelu"],
    "position_embedding_type": ["absolute"],
    "is_decoder": [False],
    "add_cross_attention": [False],
}
_MODEL_CONFIG: AllowList = {
    **any_value("__version__ similarity_fn_name prompts"),  # a prompt applies only if it is named
    "model_type": ["SentenceTransformer"],
    "default_prompt_name": [None],
    "truncate_dim": [None],
}
_TRANSFORMER_CONFIG: AllowList = {
    "max_seq_length": None,
    "do_lower_case": [False],
    "transformer_task": ["feature-extraction"],
    "modality_config": [{"text": {"method": "forward", "method_output_name": "last_hidden_state"}}],
    "module_output_name": ["token_embeddings"],
}
_POOLING_FLAGS = {"pooling_mode_mean_tokens": "mean", "pooling_mode_cls_token": "cls"}
_POOLING_CONFIG: AllowList = {
    **any_value("embedding_dimension word_embedding_dimension"),
    **dict.fromkeys(_POOLING_FLAGS),
    "pooling_mode": list(_POOLING_FLAGS.values()),
    "pooling_mode_max_tokens": [False],
    "pooling_mode_mean_sqrt_len_tokens": [False],
    "pooling_mode_weightedmean_tokens": [False],
    "pooling_mode_lasttoken": [False],
    "include_prompt": [True],
}
_NORMALIZE_CONFIG: AllowList = {
    "module_input_name": ["sentence_embedding"],
    "module_output_name": ["sentence_embedding"],
}


class KnownEncoder(NamedTuple):
    """What the fast path needs to know of an encoder.

    Attributes:
        config: The content of its `config.json`.
        pooling: `mean` or `cls`.
        max_tokens: The token limit, at which a text is cut.
    """

    config: dict[str, Any]
    pooling: str
    max_tokens: int


def read_known_encoder(spec: EncoderSpec, folder: Path) -> KnownEncoder:
    """The settings of the encoder `spec` in `folder`. Raises `Declined` unless all are known."""
    try:
        return (_read_once if spec.revision else _read)(spec, folder)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Declined(f"its settings cannot be read ({error!r})") from error


def _read(spec: EncoderSpec, folder: Path) -> KnownEncoder:
    config = _read_config(folder)
    read_known(folder, "config_sentence_transformers.json", _MODEL_CONFIG)
    transformer = read_known(folder, "sentence_bert_config.json", _TRANSFORMER_CONFIG)
    if spec.pooling and not spec.max_tokens:
        raise Declined("its pooling is replaced, but not its token limit")
    pooling = spec.pooling or _read_pooling(folder)
    saved_limit = transformer.get("max_seq_length")
    fallback_limit = tokenizer_limit(folder, config["model_type"])
    positions = config["max_position_embeddings"] - first_position(config)
    limit = spec.max_tokens or saved_limit or fallback_limit or positions
    return KnownEncoder(config, pooling, int(min(limit, positions)))


# A revision's files never change, and a multilingual tokenizer.json is slow to parse.
_read_once = lru_cache(maxsize=8)(_read)


def _read_config(folder: Path) -> dict[str, Any]:
    if not is_bert_or_roberta(folder):
        raise Declined("it has no config.json of a BERT or RoBERTa model")
    for name in _REQUIRED_FILES:
        if not (folder / name).exists():
            raise Declined(f"it has no {name}")
    for path in (path for pattern in _UNKNOWN_FILES for path in folder.glob(pattern)):
        if path.name != "sentence_bert_config.json":
            raise Declined(f"it has settings in {path.name}")
    return require_packable(read_known(folder, "config.json", CONFIG))


def require_packable(config: dict[str, Any]) -> dict[str, Any]:
    """The `config` of a BERT or RoBERTa. Raises `Declined` unless it gives sizes that suit."""
    if missing := REQUIRED_IN_CONFIG.keys() - config.keys():
        raise Declined(f"its config.json does not set {min(missing)}")
    if not can_pack(config):
        raise Declined("its layers' widths are not multiples of 16 and of its number of heads")
    return config


def _read_pooling(folder: Path) -> str:
    """The pooling mode, if the modules are a transformer, a pooling, and perhaps a normaliser."""
    modules = read_json(folder, "modules.json")
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    is_plain = (
        kinds in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Normalize"])
        and all(module["type"].startswith("sentence_transformers.") for module in modules)
        and all(module.keys() <= {"idx", "name", "path", "type"} for module in modules)
        and len({module["name"] for module in modules}) == len(modules)
        and [module["path"] for module in modules] == ["", "1_Pooling", "2_Normalize"][: len(kinds)]
    )
    if not is_plain:
        raise Declined("it has no modules.json that lists just a transformer and its pooling")
    read_known(folder, "2_Normalize/config.json", _NORMALIZE_CONFIG)
    settings = read_known(folder, "1_Pooling/config.json", _POOLING_CONFIG)
    modes = {mode for flag, mode in _POOLING_FLAGS.items() if settings.get(flag)}
    if "pooling_mode" in settings:
        modes.add(settings["pooling_mode"])
    if len(modes) != 1:
        raise Declined("its 1_Pooling/config.json does not name exactly one pooling mode")
    return modes.pop()
