"""Each setting that the fast path accepts or declines gives sentence-transformers' vectors."""

import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from obverse.encoding.cache import VectorCache
from obverse.encoding.catalogue import (
    MULTILINGUAL_ENCODER,
    REVISIONS,
    EncoderSpec,
    describe,
    locate,
)
from obverse.encoding.encoder import Encoder
from obverse.encoding.fast import packed
from obverse.errors import ObverseError
from tests.encoding.core import as_in_core
from tests.encoding.tiny_encoders import DELETE, LIMIT, WIDTH, change, save_encoder
from tests.samples import SMALL_ENCODER

TEXTS = [
    "A Fine day.",
    "",
    " École 好香 🙂\t",
    "a <pad> [PAD] <mask> [MASK] b",
    "in xyz",
    "it starts well, goes on for a long time, and ends badly",
]
CONFIG, TOKENIZER, SAVED = "config.json", "tokenizer_config.json", "tokenizer.json"
MODEL, TRANSFORMER = "config_sentence_transformers.json", "sentence_bert_config.json"
POOLING, MODULES, SPECIAL = "1_Pooling/config.json", "modules.json", "special_tokens_map.json"


def flags(content, **changes):
    usual = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"content": content, "special": True, **usual, **changes}


def old_pooling(*modes):
    on = {f"pooling_mode_{mode}": True for mode in modes}
    off = "cls_token mean_tokens max_tokens mean_sqrt_len_tokens weightedmean_tokens lasttoken"
    renamed = {"embedding_dimension": DELETE, "word_embedding_dimension": WIDTH}
    return {
        "pooling_mode": DELETE,
        **renamed,
        **{f"pooling_mode_{m}": False for m in off.split()},
        **on,
    }


BERT_TOKENS = {str(n): flags(f"[{t}]") for n, t in enumerate("PAD UNK CLS SEP MASK".split())}
LEFT_CUT = {"direction": "Left", "max_length": 9, "strategy": "LongestFirst", "stride": 0}
PADDING = {"strategy": {"Fixed": 40}, "direction": "Right", "pad_to_multiple_of": None}
PADDING |= {"pad_id": 0, "pad_type_id": 0, "pad_token": "[PAD]"}
GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}

# A case whose name starts with "roberta" changes a RoBERTa, and any other a BERT.
ACCEPTED = {
    "as saved": {},
    "roberta as saved": {},
    "first token": {POOLING: {"pooling_mode": "cls"}},
    "old mean": {POOLING: old_pooling("mean_tokens")},
    "old first token": {POOLING: old_pooling("cls_token")},
    "old module names": {
        MODULES: {
            f"{at}/type": f"sentence_transformers.models.{name}"
            for at, name in enumerate(["Transformer", "Pooling", "Normalize"])
        }
    },
    "no normaliser": {MODULES: {"2": DELETE}},
    "own limit": {TRANSFORMER: {"max_seq_length": 7, "do_lower_case": False}},
    "no limit": {TOKENIZER: {"model_max_length": DELETE}},
    "unused prompts": {MODEL: {"prompts/query": "q ", "similarity_fn_name": "dot"}},
    "no truncate_dim": {MODEL: {"truncate_dim": None}},
    "heads too small for the kernel": {CONFIG: {"num_attention_heads": 8}},
    "epsilon": {CONFIG: {"layer_norm_eps": 0.5}},
    "idle model settings": {
        CONFIG: {
            "_name_or_path": "other",
            "architectures": ["BertForMaskedLM"],
            "attention_probs_dropout_prob": 0.9,
            "hidden_dropout_prob": 0.9,
            "classifier_dropout": 0.9,
            "gradient_checkpointing": True,
            "use_cache": True,
            "output_past": True,
            "tie_word_embeddings": False,
            "bos_token_id": 7,
            "eos_token_id": 8,
            "pad_token_id": 5,
            "id2label": {"0": "a"},
            "label2id": {"a": 0},
            "position_embedding_type": "absolute",
            "torch_dtype": "float32",
        }
    },
    "idle tokenizer settings": {
        TOKENIZER: {
            "name_or_path": "other",
            "special_tokens_map_file": None,
            "clean_up_tokenization_spaces": True,
            "max_length": 5,
            "stride": 2,
            "truncation_strategy": "only_first",
            "pad_to_multiple_of": 8,
            "pad_token_type_id": 0,
            "truncation_side": "right",
            "padding_side": "right",
            "split_special_tokens": False,
            "do_basic_tokenize": True,
            "never_split": None,
            "add_prefix_space": True,
            "extra_special_tokens": {},
        },
        SAVED: {"truncation": LEFT_CUT | {"direction": "Right"}, "padding": PADDING},
    },
    "cased": {TOKENIZER: {"do_lower_case": False}, SAVED: {"normalizer/lowercase": False}},
    "accents": {TOKENIZER: {"strip_accents": False}, SAVED: {"normalizer/strip_accents": False}},
    "whole Chinese words": {
        TOKENIZER: {"tokenize_chinese_chars": False},
        SAVED: {"normalizer/handle_chinese_chars": False},
    },
    "old class name": {TOKENIZER: {"tokenizer_class": "BertTokenizerFast"}},
    "no class name": {TOKENIZER: {"tokenizer_class": DELETE}},
    "generic class": {TOKENIZER: GENERIC | {"do_lower_case": False}},
    "listed tokens": {
        TOKENIZER: {"added_tokens_decoder": BERT_TOKENS, "additional_special_tokens": ["[MASK]"]}
    },
    "roberta prefix space": {
        TOKENIZER: {"add_prefix_space": True},
        SAVED: {"pre_tokenizer/add_prefix_space": True},
    },
    "roberta idle settings": {
        TOKENIZER: {"tokenizer_class": "RobertaTokenizerFast", "trim_offsets": False},
        SPECIAL: {"mask_token": flags("<mask>", lstrip=True)},
    },
    "roberta generic class": {TOKENIZER: GENERIC | {"add_prefix_space": True}},
}
DECLINED = {
    "unknown model setting": {CONFIG: {"something_new": 1}},
    "decoder": {CONFIG: {"is_decoder": True}},
    "causal": {CONFIG: {"is_causal": True}},
    "activation": {CONFIG: {"hidden_act": "relu"}},
    "default epsilon": {CONFIG: {"layer_norm_eps": DELETE}},
    "cut on the left": {TOKENIZER: {"truncation_side": "left"}},
    "cut on the left by tokenizer.json": {SAVED: {"truncation": LEFT_CUT}},
    "padded on the left": {TOKENIZER: {"padding_side": "left"}},
    "padded on the left by tokenizer.json": {SAVED: {"padding": PADDING | {"direction": "Left"}}},
    "case differs": {TOKENIZER: {"do_lower_case": False}},
    "case differs from the default": {
        TOKENIZER: {"do_lower_case": DELETE},
        SAVED: {"normalizer/lowercase": False},
    },
    "accents differ": {TOKENIZER: {"strip_accents": False}},
    "Chinese differs": {TOKENIZER: {"tokenize_chinese_chars": False}},
    "no normaliser": {SAVED: {"normalizer": None}},
    "other pre-tokenizer": {SAVED: {"pre_tokenizer": {"type": "WhitespaceSplit"}}},
    "short words only": {SAVED: {"model/max_input_chars_per_word": 3}},
    "no markers": {SAVED: {"post_processor": None}},
    "second segment": {SAVED: {"post_processor/single/1/Sequence/type_id": 1}},
    "other first marker": {TOKENIZER: {"cls_token": "[MASK]"}},
    "other marker in the old file": {SPECIAL: {"cls_token": "[MASK]"}},
    "special tokens split": {TOKENIZER: {"split_special_tokens": True}},
    "new special token": {TOKENIZER: {"additional_special_tokens": ["xyz"]}},
    "new token": {TOKENIZER: {"added_tokens_decoder": BERT_TOKENS | {"130": flags("xyz")}}},
    "new token in the old file": {"added_tokens.json": {"xyz": 130}},
    "no attention mask": {TOKENIZER: {"model_input_names": ["input_ids"]}},
    "roberta prefix space differs": {TOKENIZER: {"add_prefix_space": True}},
    "roberta normaliser": {SAVED: {"normalizer": {"type": "Lowercase"}}},
    "roberta merges dropped": {SAVED: {"model/dropout": 1.0}},
    "roberta lower case": {TRANSFORMER: {"do_lower_case": True}},
    "tokenizer arguments": {TRANSFORMER: {"tokenizer_args": {"do_lower_case": False}}},
    "config arguments": {TRANSFORMER: {"config_kwargs": {"num_hidden_layers": 1}}},
    "processing arguments": {TRANSFORMER: {"processing_kwargs": {"text": {"max_length": 5}}}},
    "other settings file": {
        TRANSFORMER: dict.fromkeys(
            ["transformer_task", "modality_config", "module_output_name"], DELETE
        ),
        "sentence_roberta_config.json": {"max_seq_length": 5},
    },
    "truncate_dim": {MODEL: {"truncate_dim": 8}},
    "default prompt": {MODEL: {"prompts/query": "q ", "default_prompt_name": "query"}},
    "prompt not pooled": {POOLING: {"include_prompt": False}},
    "maximum": {POOLING: {"pooling_mode": "max"}},
    "two poolings": {POOLING: old_pooling("cls_token", "mean_tokens")},
    "old last token": {POOLING: old_pooling("lasttoken")},
    "old and new pooling differ": {POOLING: {"pooling_mode_cls_token": True}},
    "normalised tokens": {
        "2_Normalize/config.json": dict.fromkeys(
            ["module_input_name", "module_output_name"], "token_embeddings"
        )
    },
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    from sentence_transformers.sentence_transformer.modules import Normalize

    return {
        family: save_encoder(tmp_path_factory.mktemp(family), family, Normalize())
        for family in ("bert", "roberta")
    }


@pytest.fixture
def variant(saved, tmp_path):
    def make(changes, name="bert"):
        family = "roberta" if name.startswith("roberta") else "bert"
        return change(shutil.copytree(saved[family], tmp_path / "encoder"), changes)

    return make


def assert_same_as_sentence_transformers(folder, fast):
    from sentence_transformers import SentenceTransformer

    reference = SentenceTransformer(str(folder), device="cpu").float()
    encoder = Encoder(str(folder), "cpu", "float32")
    assert isinstance(encoder._backend, packed.PackedBackend) == fast
    [vectors] = encoder.run([TEXTS])
    expected = reference.encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(vectors, expected, atol=1e-5)
    assert encoder.encode(TEXTS).shape == expected.shape
    for kernels_on in (True, False) if fast else ():
        with pytest.MonkeyPatch.context() as patch:
            as_in_core(patch, kernels_on)
            [vectors] = Encoder(str(folder), "cpu", "float32").run([TEXTS])
        np.testing.assert_allclose(vectors, expected, atol=1e-5)


@pytest.mark.parametrize("name", ACCEPTED)
def test_a_known_setting_takes_the_fast_path(variant, name):
    assert_same_as_sentence_transformers(variant(ACCEPTED[name], name), fast=True)


@pytest.mark.parametrize("name", DECLINED)
def test_any_other_setting_is_left_to_sentence_transformers(variant, name):
    assert_same_as_sentence_transformers(variant(DECLINED[name], name), fast=False)


@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
def test_weights_stored_in_half_precision_take_the_fast_path(variant, kind):
    folder = variant({CONFIG: {"dtype": kind}})
    weights = load_file(file := folder / "model.safetensors")
    save_file({name: value.to(getattr(torch, kind)) for name, value in weights.items()}, file)
    assert_same_as_sentence_transformers(folder, fast=True)


@pytest.mark.parametrize("name", [*REVISIONS, MULTILINGUAL_ENCODER])
def test_the_encoders_in_the_catalogue_take_the_fast_path(name, tmp_path):
    from huggingface_hub import snapshot_download

    spec = describe(name)
    settings = snapshot_download(
        name,
        revision=spec.revision,
        allow_patterns="*.json",
        ignore_patterns=["onnx/*", "openvino/*"],
    )
    folder = shutil.copytree(
        settings, tmp_path / "encoder", ignore=shutil.ignore_patterns("model.*")
    )
    (folder / "model.safetensors").touch()  # the choice does not read the weights
    assert packed.why_unsupported(spec, folder) is None


def cache_as_released(name, vector):
    spec, _ = locate(describe(name))
    identity = repr((spec.revision, None, None, None, "float32"))
    VectorCache(name.rpartition("/")[2], identity).put(["released"], np.float32([vector]))


def test_vectors_that_the_released_fast_path_cached_wrongly_are_not_reused(variant):
    folder = str(variant(DECLINED["decoder"]))
    cache_as_released(folder, np.zeros(WIDTH))
    assert Encoder(folder, "cpu", "float32").encode(["released"]).any()


def test_vectors_that_it_cached_rightly_are_reused():
    cache_as_released(SMALL_ENCODER, [1, 2])
    assert Encoder(SMALL_ENCODER, "cpu", "float32").encode(["released"]).tolist() == [[1, 2]]


def test_the_refusal_of_an_integer_precision_names_the_setting(variant):
    with pytest.raises(
        ObverseError, match=r'tokenizer_config\.json sets truncation_side to "left"'
    ):
        Encoder(str(variant(DECLINED["cut on the left"])), "cpu", "int16")


def test_a_default_prompt_counts_toward_the_limit(variant):
    encoder = Encoder(EncoderSpec(str(variant(DECLINED["default prompt"]))), "cpu")
    assert list(encoder.is_cut(["a" * (LIMIT - 4), "a" * (LIMIT - 3)])) == [False, True]
