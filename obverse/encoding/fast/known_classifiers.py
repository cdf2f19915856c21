"""The Hugging Face classifiers that the fast path knows. It leaves all others to `transformers`.

The lists are an encoder's, with the settings of a head and those of DistilBERT. A setting belongs
on them only with a case in `tests/encoding/fast/test_known_classifiers.py`, which compares the
probabilities with that library's.
"""

import json
import math
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers, processors

from obverse.encoding.config_files import read_json
from obverse.encoding.fast.allow_list import AllowList, Declined, any_value, read_known
from obverse.encoding.fast.architectures import token_limit
from obverse.encoding.fast.known_encoders import CONFIG, HARMLESS_IN_CONFIG, require_packable
from obverse.encoding.fast.known_tokenizers import (
    FAMILIES,
    TOKEN_FLAGS,
    TOKENIZER_CONFIG,
    TokenizerSettings,
    read_settings,
    require_agreement,
)

_MODEL_TYPES = ("bert", "roberta", "distilbert")
_OTHER_KINDS_OF_MODEL = ("adapter_config.json", "config_setfit.json", "model_head.pkl")
_HEAD: AllowList = {
    **any_value("finetuning_task _num_labels"),
    "problem_type": [None, "single_label_classification", "multi_label_classification"],
}
# Google's multilingual and Chinese BERTs have these, which `transformers` does not read.
_UNREAD = any_value(
    """
    directionality pooler_fc_size pooler_num_attention_heads pooler_num_fc_layers
    pooler_size_per_head pooler_type
    """
)
_FROM_DISTILBERT = {
    "activation": "hidden_act",
    "dim": "hidden_size",
    "hidden_dim": "intermediate_size",
    "n_heads": "num_attention_heads",
    "n_layers": "num_hidden_layers",
}
_DISTILBERT: AllowList = {
    **HARMLESS_IN_CONFIG,
    **dict.fromkeys(_FROM_DISTILBERT),
    **any_value(
        """
        model_type max_position_embeddings pad_token_id tie_weights_ dropout attention_dropout
        qa_dropout seq_classif_dropout
        """
    ),
    "activation": ["gelu"],
    "sinusoidal_pos_embds": [False],
}


class KnownClassifier(NamedTuple):
    """What the fast path needs to know of a classifier.

    Attributes:
        config: The content of its `config.json`, with DistilBERT's settings under BERT's names.
        labels: The names in its `id2label`, in the order of the logits.
        tokenizer: Its tokenizer, which truncates at `token_limit` and does not pad.
        token_limit: The most tokens of a text that it reads.
        reads_types: Whether it is told which of two fields each token is from.
    """

    config: dict[str, Any]
    labels: list[Any]
    tokenizer: Tokenizer
    token_limit: int
    reads_types: bool


def read_known_classifier(folder: Path) -> KnownClassifier:
    """The settings of the classifier in `folder`. Raises `Declined` unless all are known."""
    try:
        return _read(folder)
    except Declined:
        raise
    except Exception as error:  # `tokenizers` raises a bare Exception
        raise Declined(f"its settings cannot be read ({error!r})") from error


def require_known_type(folder: Path) -> str:
    """The `model_type` of the model in `folder`. Raises `Declined` unless it is a known one."""
    with suppress(OSError, ValueError, AttributeError):
        if (kind := read_json(folder, "config.json").get("model_type")) in _MODEL_TYPES:
            return str(kind)
    raise Declined("it has no config.json of a BERT, RoBERTa or DistilBERT model")


def _read(folder: Path) -> KnownClassifier:
    config = _read_config(folder)
    names = {int(index): name for index, name in config.get("id2label", {0: 0, 1: 1}).items()}
    if len(names) < 2:
        raise Declined("it has only one output")
    settings = _read_tokenizer_settings(folder, config["model_type"])
    tokenizer = _read_tokenizer(folder, settings)
    wanted = settings.config.get("model_max_length", settings.config.get("max_len"))  # its old name
    limit = token_limit(config, wanted or math.inf)
    tokenizer.no_padding()
    tokenizer.enable_truncation(limit)
    reads_types = config["model_type"] == settings.family == "bert"
    labels = [names[index] for index in range(len(names))]
    return KnownClassifier(config, labels, tokenizer, limit, reads_types)


def _read_config(folder: Path) -> dict[str, Any]:
    for name in _OTHER_KINDS_OF_MODEL:
        if (folder / name).exists():
            raise Declined(f"it has {name}")
    kind = require_known_type(folder)
    if not (folder / "model.safetensors").exists():
        raise Declined("it has no model.safetensors")
    if kind != "distilbert":
        return require_packable(read_known(folder, "config.json", {**CONFIG, **_HEAD, **_UNREAD}))
    saved = read_known(folder, "config.json", {**_DISTILBERT, **_HEAD})
    config = {_FROM_DISTILBERT.get(name, name): value for name, value in saved.items()}
    require_packable(config | {"model_type": "bert", "layer_norm_eps": None})
    return config | {"layer_norm_eps": 1e-12}


def _read_tokenizer_settings(folder: Path, model_type: str) -> TokenizerSettings:
    usual = "roberta" if model_type == "roberta" else "bert"
    classes = [name for name, family in FAMILIES.items() if family in (usual, "generic")]
    if model_type == "distilbert":
        classes += ["DistilBertTokenizer", "DistilBertTokenizerFast"]
    # Training scripts often leave these behind, and no call of the tokenizer reads them.
    left_over = any_value("padding truncation use_fast")
    own = {"max_len": None, "tokenizer_file": [None], "tokenizer_class": classes}
    return read_settings(folder, usual, {**TOKENIZER_CONFIG, **left_over, **own})


def _read_tokenizer(folder: Path, settings: TokenizerSettings) -> Tokenizer:
    if (file := folder / "tokenizer.json").exists():
        require_agreement(settings, read_json(folder, file.name))
        return _with_markers(Tokenizer.from_file(str(file)), settings)
    tokenizer = _with_markers(_from_vocabulary(folder, settings), settings)
    require_agreement(settings, json.loads(tokenizer.to_str()))
    return tokenizer


def _with_markers(tokenizer: Tokenizer, settings: TokenizerSettings) -> Tokenizer:
    """`transformers` joins two fields in the family's own way, whatever `tokenizer.json` says."""
    ways = {"bert": processors.BertProcessing, "roberta": processors.RobertaProcessing}
    if way := ways.get(settings.family):
        markers = (settings.special[role] for role in ("sep_token", "cls_token"))
        tokenizer.post_processor = way(*((one, tokenizer.token_to_id(one)) for one in markers))
    return tokenizer


def _from_vocabulary(folder: Path, settings: TokenizerSettings) -> Tokenizer:
    """The tokenizer of a model that was saved without `tokenizer.json`, as many older ones were."""
    config, special = settings.config, settings.special
    if settings.family == "bert" and (words := folder / "vocab.txt").exists():
        tokenizer = Tokenizer(
            models.WordPiece.from_file(str(words), unk_token=special["unk_token"])
        )
        tokenizer.normalizer = normalizers.BertNormalizer(
            handle_chinese_chars=config.get("tokenize_chinese_chars", True),
            strip_accents=config.get("strip_accents"),
            lowercase=config.get("do_lower_case", True),
        )
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    elif settings.family == "roberta" and (words := folder / "vocab.json").exists():
        tokenizer = Tokenizer(models.BPE.from_file(str(words), str(folder / "merges.txt")))
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(config.get("add_prefix_space", False))
    else:
        raise Declined("it has no tokenizer files")
    if "added_tokens_decoder" in config:
        listed = sorted(config["added_tokens_decoder"].items(), key=lambda item: int(item[0]))
        tokenizer.add_tokens([AddedToken(**{k: one[k] for k in TOKEN_FLAGS}) for _, one in listed])
    elif any(
        isinstance(one.get(role), dict)
        for one in (config, settings.special_map)
        for role in special
    ):
        raise Declined("it has no tokenizer.json, and its special tokens have settings")
    else:
        tokenizer.add_special_tokens(list(special.values()))
    return tokenizer
