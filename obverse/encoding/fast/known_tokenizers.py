"""The tokenizers that the fast path can load straight from `tokenizer.json`.

`transformers` does not always use that file as it is. For BERT and RoBERTa it takes the vocabulary
from it, and rebuilds the other steps from `tokenizer_config.json`. The two files must agree.
"""

from pathlib import Path
from typing import Any, NamedTuple

from obverse.encoding.config_files import read_json
from obverse.encoding.fast.allow_list import (
    AllowList,
    Declined,
    any_value,
    read_known,
    require_known,
)

# The "generic" classes use tokenizer.json as it is.
FAMILIES = {
    "BertTokenizer": "bert",
    "BertTokenizerFast": "bert",
    "RobertaTokenizer": "roberta",
    "RobertaTokenizerFast": "roberta",
    "PreTrainedTokenizerFast": "generic",
    "TokenizersBackend": "generic",
}
_DEFAULT_SPECIAL_TOKENS = {
    "bert": {f"{role}_token": f"[{role.upper()}]" for role in ("cls", "sep", "pad", "unk", "mask")},
    "roberta": {
        "bos_token": "<s>",
        "cls_token": "<s>",
        "eos_token": "</s>",
        "sep_token": "</s>",
        "pad_token": "<pad>",
        "unk_token": "<unk>",
        "mask_token": "<mask>",
    },
    "generic": {},
}
_SPECIAL_TOKENS = any_value(
    "bos_token cls_token eos_token sep_token pad_token unk_token mask_token"
)
_TOKEN_LISTS = any_value("additional_special_tokens extra_special_tokens")
TOKENIZER_CONFIG: AllowList = {
    # These do not change the token ids. Each call overrides the saved length and stride.
    **any_value(
        """
        name_or_path special_tokens_map_file is_local local_files_only errors trim_offsets
        clean_up_tokenization_spaces max_length stride truncation_strategy pad_to_multiple_of
        pad_token_type_id
        """
    ),
    # These are compared with tokenizer.json, or are followed by the fast path.
    **any_value(
        """
        do_lower_case strip_accents tokenize_chinese_chars add_prefix_space added_tokens_decoder
        model_max_length
        """
    ),
    **_SPECIAL_TOKENS,
    **_TOKEN_LISTS,
    "tokenizer_class": list(FAMILIES),
    "backend": ["tokenizers"],
    "truncation_side": ["right"],
    "padding_side": ["right"],
    "split_special_tokens": [False],
    "do_basic_tokenize": [True],
    "never_split": [None],
}
TOKEN_FLAGS = ("content", "single_word", "lstrip", "rstrip", "normalized")


class TokenizerSettings(NamedTuple):
    """What the files beside `tokenizer.json` say.

    Attributes:
        family: `bert`, `roberta` or `generic`.
        config: The content of `tokenizer_config.json`.
        special_map: The content of `special_tokens_map.json`.
        legacy_ids: The content of `added_tokens.json`.
        special: The special token for each role, such as `cls_token`.
    """

    family: str
    config: dict[str, Any]
    special_map: dict[str, Any]
    legacy_ids: dict[str, int]
    special: dict[str, str]


def tokenizer_limit(folder: Path, model_type: str) -> int | None:
    """The tokenizer's own token limit, if any. Raises `Declined` unless the tokenizer is known.

    Args:
        folder: The encoder's files.
        model_type: `bert` or `roberta`, which decides the tokenizer if its files do not.
    """
    settings = read_settings(folder, model_type, TOKENIZER_CONFIG)
    require_agreement(settings, read_json(folder, "tokenizer.json"))
    limit: int | None = settings.config.get("model_max_length")
    return limit


def read_settings(folder: Path, usual_family: str, known: AllowList) -> TokenizerSettings:
    """A tokenizer's settings. Raises `Declined` unless all are known.

    Args:
        folder: The model's files.
        usual_family: `bert` or `roberta`, for files that name no class of tokenizer.
        known: What `tokenizer_config.json` may say.
    """
    config = read_known(folder, "tokenizer_config.json", known)
    special_map = read_known(folder, "special_tokens_map.json", {**_SPECIAL_TOKENS, **_TOKEN_LISTS})
    family = FAMILIES.get(config.get("tokenizer_class", ""), usual_family)
    special = _special_tokens(_DEFAULT_SPECIAL_TOKENS[family], config, special_map)
    legacy_ids = read_json(folder, "added_tokens.json")
    return TokenizerSettings(family, config, special_map, legacy_ids, special)


def require_agreement(files: TokenizerSettings, saved: dict[str, Any]) -> None:
    """Raise `Declined` unless `saved`, the content of a `tokenizer.json`, suits the `files`."""
    family, settings, special_map, legacy_ids, special = files
    for step, expected in _expected_steps(family, settings, special).items():
        if not saved.get(step) and expected.get("type", [None]) != [None]:
            raise Declined(f"its tokenizer.json has no {step}")
        require_known(f"tokenizer.json, in its {step},", saved.get(step) or {}, expected)

    added = {token["content"]: token for token in saved["added_tokens"]}
    listed = [
        _content(token)
        for source in (settings, special_map)
        for key in _TOKEN_LISTS
        for token in _values(source.get(key) or [])
    ]
    if missing := {*special.values(), *listed} - added.keys():
        raise Declined(f"its tokenizer.json lacks the special token {min(missing)}")
    if not _added_tokens_agree(added, settings, legacy_ids):
        raise Declined("its tokenizer's files disagree on the added tokens")
    markers = [special.get("cls_token"), special.get("sep_token")]
    if not _wraps_in_markers(saved["post_processor"] or {}, markers, added):
        raise Declined("its tokenizer does not put a text between the usual two special tokens")


def _content(token: str | dict[str, Any]) -> str:
    return token if isinstance(token, str) else token["content"]


def _values(tokens: list[Any] | dict[str, Any]) -> list[Any]:
    return list(tokens.values()) if isinstance(tokens, dict) else tokens


def _special_tokens(defaults: dict[str, str], *sources: dict[str, Any]) -> dict[str, str]:
    """The special token for each role, on which all the files that name one must agree."""
    special = dict(defaults)
    for role in _SPECIAL_TOKENS:
        named = {_content(source[role]) for source in sources if source.get(role)}
        if len(named) > 1:
            raise Declined(f"its tokenizer's files disagree on {role}")
        special.update((role, token) for token in named)
    return special


def _expected_steps(
    family: str, settings: dict[str, Any], special: dict[str, str]
) -> dict[str, AllowList]:
    """What each step of tokenizer.json must say to match the tokenizer of `transformers`."""
    steps: dict[str, AllowList] = {
        "truncation": {**any_value("max_length strategy stride"), "direction": ["Right"]},
        "padding": {
            **any_value("strategy pad_to_multiple_of pad_id pad_type_id pad_token"),
            "direction": ["Right"],
        },
    }
    if family == "bert":
        steps["normalizer"] = {
            "type": ["BertNormalizer"],
            "clean_text": [True],
            "handle_chinese_chars": [settings.get("tokenize_chinese_chars", True)],
            "strip_accents": [settings.get("strip_accents")],
            "lowercase": [settings.get("do_lower_case", True)],
        }
        steps["pre_tokenizer"] = {"type": ["BertPreTokenizer"]}
        steps["model"] = {
            "type": ["WordPiece"],
            "vocab": None,
            "unk_token": [special["unk_token"]],
            "continuing_subword_prefix": ["##"],
            "max_input_chars_per_word": [100],
        }
    elif family == "roberta":
        steps["normalizer"] = {}
        steps["pre_tokenizer"] = {
            "type": ["ByteLevel"],
            "add_prefix_space": [settings.get("add_prefix_space", False)],
            "trim_offsets": None,
            "use_regex": [True],
        }
        steps["model"] = {
            "type": ["BPE"],
            **any_value("vocab merges"),
            **{name: [None] for name in ("dropout", "unk_token")},
            **{name: ["", None] for name in ("continuing_subword_prefix", "end_of_word_suffix")},
            **{name: [False] for name in ("fuse_unk", "byte_fallback", "ignore_merges")},
        }
    return steps


def _added_tokens_agree(
    added: dict[str, Any], settings: dict[str, Any], legacy_ids: dict[str, int]
) -> bool:
    """Whether the other two files that may list the `added` tokens say the same of them."""
    if any(added.get(token, {}).get("id") != number for token, number in legacy_ids.items()):
        return False
    if "added_tokens_decoder" not in settings:
        return True

    def flags(token: dict[str, Any]) -> list[Any]:
        return [token.get(flag) for flag in TOKEN_FLAGS]

    declared = {int(key): flags(token) for key, token in settings["added_tokens_decoder"].items()}
    return declared == {token["id"]: flags(token) for token in added.values()}


def _wraps_in_markers(
    processor: dict[str, Any], markers: list[str | None], added: dict[str, Any]
) -> bool:
    """Whether the post-processor gives: first marker, text, second marker, all in segment 0."""
    if None in markers:
        return False
    expected = [[marker, added[marker]["id"]] for marker in markers if marker]
    if processor.get("type") in ("BertProcessing", "RobertaProcessing"):
        return [processor["cls"], processor["sep"]] == expected
    first, last = ({"SpecialToken": {"id": marker, "type_id": 0}} for marker in markers)
    return (
        processor.get("type") == "TemplateProcessing"
        and processor["single"] == [first, {"Sequence": {"id": "A", "type_id": 0}}, last]
        and all(processor["special_tokens"][token]["ids"] == [at] for token, at in expected)
    )
