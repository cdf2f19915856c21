"""The heads and folders that Hugging Face models come in. The models are tiny, and random."""

import peft
import pytest
import torch
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from obverse import ObverseError, load_scorer
from obverse.evaluation.huggingface_model import load_classifier
from tests.encoding.tiny_encoders import make_tokenizer

TEXTS = ["a fine day", "no"]
SIZES = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1}
OWN_SIZES = {"xlnet": {"d_inner": 16, "d_head": 8}, "distilbert": {"hidden_dim": 16}}


def save(folder, family="bert", kind=AutoModelForSequenceClassification, **settings):
    tokenizer = make_tokenizer("roberta" if family == "roberta" else "bert")
    settings |= SIZES | OWN_SIZES.get(family, {"intermediate_size": 16})
    config = AutoConfig.for_model(family, vocab_size=len(tokenizer), **settings)
    config.initializer_range = 0.5
    torch.manual_seed(0)
    kind.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return tokenizer


def save_adapter(folder, family, base_kind=AutoModel):
    """Returns the probabilities that PEFT itself gives the texts."""
    tokenizer = save(folder / "base", family, base_kind)
    base = AutoModelForSequenceClassification.from_pretrained(
        folder / "base", num_labels=3, ignore_mismatched_sizes=True
    )
    model = peft.get_peft_model(base, peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False))
    model.eval().save_pretrained(folder / "adapter", save_embedding_layers=False)
    with torch.no_grad():
        return model(**tokenizer(TEXTS, padding=True, return_tensors="pt")).logits.softmax(1)


@pytest.mark.parametrize(
    ("family", "base_kind"),
    [("bert", AutoModel), ("roberta", AutoModel), ("bert", AutoModelForSequenceClassification)],
)
def test_an_adapter_answers_as_in_peft_and_is_a_plain_model(tmp_path, family, base_kind):
    expected = save_adapter(tmp_path, family, base_kind)
    scorer = load_scorer(tmp_path / "adapter")
    assert scorer.labels == ["0", "1", "2"]
    assert scorer.predict_proba(TEXTS) == pytest.approx(expected.numpy(), abs=1e-4)

    merged = load_classifier(str(tmp_path / "adapter"))
    merged.model.save_pretrained(tmp_path / "merged")
    merged.tokenizer.save_pretrained(tmp_path / "merged")
    assert not list((tmp_path / "merged").glob("adapter*"))
    again = load_scorer(tmp_path / "merged").predict_proba(TEXTS)
    assert again == pytest.approx(expected.numpy(), abs=1e-4)


def test_an_adapter_takes_the_names_of_labels_from_a_config_beside_it(tmp_path):
    save_adapter(tmp_path, "bert")
    config = AutoConfig.from_pretrained(tmp_path / "base", id2label=dict(enumerate("cab")))
    config.save_pretrained(tmp_path / "adapter")
    assert load_scorer(tmp_path / "adapter").labels == ["c", "a", "b"]


def test_an_adapter_that_did_not_save_its_head_is_refused(tmp_path):
    save(tmp_path / "base", kind=AutoModel)
    base = AutoModelForSequenceClassification.from_pretrained(tmp_path / "base")
    adapted = peft.get_peft_model(base, peft.LoraConfig())
    adapted.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    with pytest.raises(ObverseError, match="no weights for classifier"):
        load_scorer(tmp_path / "adapter")


def test_xlnet_which_has_no_limit_on_positions_reads_a_long_text(tmp_path):
    save(tmp_path, "xlnet")
    scorer = load_scorer(tmp_path)
    assert scorer.predict_proba(["a " * 600]).sum() == pytest.approx(1)
    assert len(scorer.tokenise("a " * 600)[0]) == 512


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"num_labels": 3, "problem_type": "regression"}, "a head for regression"),
        ({"num_labels": 1}, "one output"),
    ],
)
def test_a_head_whose_softmax_means_nothing_is_refused(tmp_path, settings, message):
    save(tmp_path, **settings)
    with pytest.raises(ObverseError, match=f"{message}.*module:function"):
        load_scorer(tmp_path)


@pytest.mark.parametrize("file", ["config_setfit.json", "model_head.pkl"])
def test_a_setfit_folder_is_named_with_the_way_round(tmp_path, file):
    save(tmp_path, kind=AutoModel)
    (tmp_path / file).write_text("{}")
    with pytest.raises(ObverseError, match=r"SetFit.*module:function"):
        load_scorer(tmp_path)
