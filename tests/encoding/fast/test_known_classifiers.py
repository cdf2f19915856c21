"""Each setting that the fast path accepts or declines gives the probabilities of transformers."""

import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import (
    AutoConfig,
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DistilBertTokenizer,
)

from obverse import ObverseError, load_scorer
from obverse.encoding.fast import kernels
from obverse.encoding.fast.classifier import FastClassifier
from obverse.evaluation.huggingface_model import load_classifier
from obverse.evaluation.huggingface_scorer import huggingface_function, on_fast_path
from tests.encoding.core import as_in_core
from tests.encoding.tiny_encoders import DELETE, LIMIT, change, make_tokenizer

LONG = "it starts well, goes on for a long time, and ends badly"
TEXTS = [
    "A Fine day.",
    "",
    " École 好香 🙂\t",
    "a <pad> [PAD] <mask> [mask] [SEP] b",
    "in xyz",
    LONG,
]
PAIRS = [("A claim", "in doubt"), ("no", ""), ("", "no"), (LONG, "b"), ("a", LONG), (LONG, LONG)]
CONFIG, TOKENIZER, SAVED = "config.json", "tokenizer_config.json", "tokenizer.json"
MANY_LABELS = {CONFIG: {"problem_type": "multi_label_classification"}}
NO_SAVED = {SAVED: DELETE}
GENERIC = {TOKENIZER: {"tokenizer_class": "PreTrainedTokenizerFast"}}
FLAGS = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False) | {"special": True}


def listed(*tokens, **last):
    found = {str(at): FLAGS | {"content": token} for at, token in enumerate(tokens)}
    found[str(len(tokens) - 1)] |= last
    return {TOKENIZER: {"added_tokens_decoder": found}}


# The first word of a case's name is the family that it changes.
ACCEPTED = {
    "bert": {},
    "roberta": {},
    "distilbert": {},
    "bert with many labels": MANY_LABELS,
    "bert with idle settings": {
        CONFIG: {
            "problem_type": "single_label_classification",
            "finetuning_task": "sst2",
            "_num_labels": 7,
            "directionality": "bidi",
            "pooler_type": "first_token_transform",
            **dict.fromkeys(["pooler_fc_size", "pooler_size_per_head"], 8),
            **dict.fromkeys(["pooler_num_attention_heads", "pooler_num_fc_layers"], 3),
        },
        TOKENIZER: {"padding": True, "truncation": False, "use_fast": True, "tokenizer_file": None},
    },
    "distilbert with idle settings": {CONFIG: {"tie_weights_": True, "seq_classif_dropout": 0.9}},
    "distilbert with BERT's tokenizer": {TOKENIZER: {"tokenizer_class": "BertTokenizer"}},
    "bert with the generic tokenizer": GENERIC,
    "roberta with the generic tokenizer": GENERIC,
    "bert with another template for pairs": {SAVED: {"post_processor/pair/3/Sequence/type_id": 0}},
    "bert with heads too small for the kernel": {CONFIG: {"num_attention_heads": 8}},
    "bert with no limit": {TOKENIZER: {"model_max_length": DELETE}},
    "bert with an old limit": {TOKENIZER: {"model_max_length": DELETE, "max_len": 9}},
    "roberta with a limit past its positions": {TOKENIZER: {"model_max_length": 40}},
    "distilbert from its vocabulary": NO_SAVED | {TOKENIZER: {"tokenizer_class": DELETE}},
    "bert from a cased vocabulary": NO_SAVED | {TOKENIZER: {"do_lower_case": False}},
    "bert from its vocabulary and a list": NO_SAVED
    | listed("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", normalized=True),
    "roberta from its vocabulary": NO_SAVED | {TOKENIZER: {"add_prefix_space": True}},
    "roberta from its vocabulary and a list": NO_SAVED
    | listed("<s>", "<pad>", "</s>", "<unk>", "<mask>", lstrip=True),
}
DECLINED = {
    "bert with an unknown setting": {CONFIG: {"something_new": 1}},
    "distilbert with many labels": {CONFIG: MANY_LABELS[CONFIG] | {"something_new": 1}},
    "bert as a decoder": {CONFIG: {"is_decoder": True}},
    "distilbert with another activation": {CONFIG: {"activation": "relu"}},
    "distilbert with fixed positions": {CONFIG: {"sinusoidal_pos_embds": True}},
    "bert with DistilBERT's tokenizer": {TOKENIZER: {"tokenizer_class": "DistilBertTokenizer"}},
    "bert without token types": {TOKENIZER: {"model_input_names": ["input_ids", "attention_mask"]}},
    "roberta cut on the left": {TOKENIZER: {"truncation_side": "left"}},
    "distilbert whose case differs": {TOKENIZER: {"do_lower_case": False}},
    "bert from its vocabulary and a new token": NO_SAVED | {"added_tokens.json": {"xyz": 130}},
    "roberta from its vocabulary and a token's own settings": NO_SAVED
    | {"special_tokens_map.json": {"mask_token": {"content": "<mask>", "lstrip": True}}},
}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    root = tmp_path_factory.mktemp("classifiers")
    for family in ("bert", "roberta", "distilbert"):
        tokenizer = make_tokenizer("roberta" if family == "roberta" else "bert")
        if family == "distilbert":
            tokenizer = DistilBertTokenizer(tokenizer.get_vocab())
        tokenizer.model_max_length = LIMIT
        sizes = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2}
        sizes |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 64}
        sizes |= {"vocab_size": len(tokenizer) + 20, "max_position_embeddings": 40}
        config = AutoConfig.for_model(family, id2label=dict(enumerate("cab")), **sizes)
        torch.manual_seed(0)
        model = AutoModelForSequenceClassification.from_config(config)
        for weights in model.parameters():  # biases start as zeros, which would hide a lost one
            weights.data += 0.2 * torch.randn_like(weights)
        model.save_pretrained(root / family)
        tokenizer.save_pretrained(root / family)
        tokenizer.backend_tokenizer.model.save(str(root / family))
    return root


@pytest.fixture
def variant(saved, tmp_path):
    def make(name, changes=()):
        folder = shutil.copytree(saved / name.split()[0], tmp_path / "model")
        if dict(changes).get(SAVED) is DELETE:
            (folder / SAVED).unlink()
        return change(folder, {k: v for k, v in dict(changes).items() if v is not DELETE})

    return make


def by_transformers(folder, *lists_of_texts):
    model = AutoModelForSequenceClassification.from_pretrained(folder, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    limit = min(tokenizer.model_max_length, 38)
    for texts in lists_of_texts:
        inputs = tokenizer(texts, padding=True, truncation=True, max_length=limit)
        logits = model(**inputs.convert_to_tensors("pt")).logits.detach()
        is_multi_label = model.config.problem_type == "multi_label_classification"
        yield logits.sigmoid() if is_multi_label else logits.softmax(dim=1)


def assert_same_as_transformers(folder, tolerance=3e-4, **options):
    for fields, texts, expected in zip(
        (1, 2), (TEXTS, PAIRS), list(by_transformers(folder, TEXTS, PAIRS)), strict=True
    ):
        with pytest.MonkeyPatch.context() as patch:
            if "kernels_on" in options:
                as_in_core(patch, options["kernels_on"])
            scorer = load_scorer(folder, fields=fields, precision=options.get("precision", "auto"))
            assert scorer.labels == ["c", "a", "b"]
            np.testing.assert_allclose(scorer.predict_proba(texts), expected, atol=tolerance)


@pytest.mark.parametrize("name", ACCEPTED)
def test_a_known_setting_needs_no_torch(variant, name):
    assert_same_as_transformers(variant(name, ACCEPTED[name]), kernels_on=True)


@pytest.mark.parametrize("name", DECLINED)
def test_any_other_setting_is_left_to_transformers(variant, monkeypatch, name):
    folder = variant(name, DECLINED[name])
    assert_same_as_transformers(folder, 1e-6)
    as_in_core(monkeypatch)
    with pytest.raises(ObverseError, match=r"off the fast path, as it.*`pip install \.`"):
        load_scorer(folder)


@pytest.mark.parametrize("options", [{"precision": "float32"}, {"kernels_on": False}])
def test_float32_differs_only_in_the_last_digits(variant, options):
    assert_same_as_transformers(variant("bert"), 2e-6, **{"kernels_on": True} | options)


@pytest.mark.parametrize("kind", ["float16", "bfloat16"])
def test_weights_stored_in_half_precision_need_no_torch(variant, kind):
    file = variant("roberta", {CONFIG: {"dtype": kind}}) / "model.safetensors"
    save_file({name: one.to(getattr(torch, kind)) for name, one in load_file(file).items()}, file)
    assert_same_as_transformers(file.parent, kernels_on=True)


def test_new_weights_change_a_new_scorer_and_not_an_open_one(variant):
    file = variant("bert") / "model.safetensors"
    [before], opened = by_transformers(file.parent, TEXTS), load_scorer(file.parent, device="cpu")
    content = bytearray(file.read_bytes())
    start = 8 + int.from_bytes(content[:8], "little")
    np.frombuffer(content, np.float32, offset=start)[:] *= -1
    with file.open("r+b") as same_file:
        same_file.write(content)
    np.testing.assert_allclose(opened.predict_proba(TEXTS), before, atol=3e-4)
    assert_same_as_transformers(file.parent, kernels_on=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"intermediate_size": 128}, "cannot be loaded"), ({"num_hidden_layers": 3}, "no weights")],
)
def test_weights_that_do_not_fit_the_settings_are_refused(variant, monkeypatch, changes, message):
    folder = variant("bert", {CONFIG: changes})
    with pytest.raises(ObverseError, match=message):
        load_scorer(folder)
    as_in_core(monkeypatch)
    with pytest.raises(ObverseError, match="no weights of the right shape for 'encoder"):
        load_scorer(folder)


@pytest.mark.parametrize(("cores", "count"), [(1, 200), (3, 300), (16, 5)])
def test_a_text_keeps_its_row_on_any_number_of_cores(variant, monkeypatch, cores, count):
    folder, rng = variant("distilbert"), np.random.default_rng(cores)
    texts = [" ".join(rng.choice(list("abcde"), rng.integers(30))) for _ in range(count)]
    [expected] = by_transformers(folder, texts)
    as_in_core(monkeypatch)
    monkeypatch.setenv("OMP_NUM_THREADS", str(cores))
    np.testing.assert_allclose(load_scorer(folder).predict_proba(texts), expected, atol=1e-3)


def test_a_damaged_file_is_named(variant, monkeypatch):
    file = variant("bert") / "model.safetensors"
    file.write_bytes(file.read_bytes()[:-100])
    as_in_core(monkeypatch)
    with pytest.raises(ObverseError, match=r"model\.safetensors cannot be read"):
        load_scorer(file.parent)


def test_texts_that_are_read_alike_are_scored_once(variant, monkeypatch):
    as_in_core(monkeypatch)
    scorer, scored, logits = load_scorer(variant("bert")), [], FastClassifier.logits
    assert scorer.labels
    monkeypatch.setattr(FastClassifier, "logits", lambda *a: scored.extend(a[1]) or logits(*a))
    first = scorer.predict_proba(["a day", "A day", LONG, "a day"])
    again = scorer.predict_proba([LONG + " at last", "no", "a day"])
    assert len(scored) == 3
    assert again[[0, 2]].tolist() == first[[2, 0]].tolist()
    assert scorer.tokenise(LONG + " at last") == (scored[1]["input_ids"], True)
    assert not scorer.tokenise("no")[1]


@pytest.mark.skipif(not kernels.available(), reason="torch is then the faster")
@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert"])
def test_a_loaded_classifier_is_run_with_its_weights_in_memory(variant, family):
    classifier, given = load_classifier(str(variant(family))), []
    classifier.model.base_model.embeddings.LayerNorm.bias.data += 1
    *_, last = (one for one in classifier.model.modules() if isinstance(one, torch.nn.Linear))
    last.register_forward_pre_hook(lambda _, inputs: given.append(inputs[0].detach()))
    inputs = classifier.tokenizer(TEXTS, padding=True, truncation=True, return_tensors="pt")
    expected = classifier.model(**inputs).logits.detach().softmax(dim=1)

    network, (classify, _) = (
        on_fast_path(classifier, "cpu"),
        huggingface_function(classifier, "cpu"),
    )
    for weights in classifier.model.parameters():
        weights.data.zero_()
    np.testing.assert_allclose(network.features(network.tokenise(TEXTS)), given[0], atol=1e-3)
    np.testing.assert_allclose([list(row.values()) for row in classify(TEXTS)], expected, atol=3e-4)
