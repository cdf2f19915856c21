import numpy as np
import polars as pl
import pytest
from scipy.stats import ttest_rel

from obverse.language.edits import edit_distance
from obverse.research.dca.quality import distinct
from obverse.research.judges import Judge, LanguageModel
from obverse.research.studies.gains import dual_gains


def test_diversity_and_distance():
    sentences = [["a", "b", "a"], ["a", "b"]]
    assert (distinct(sentences, 1), distinct(sentences, 2)) == (2 / 5, 2 / 3)
    assert edit_distance("it is not good".split(), "it was good".split()) == 0.5


def test_the_judges_tell_sentiment_and_fluency_whatever_the_padding():
    texts = [
        "A wonderful, moving and altogether lovely film.",
        "Awful.",
        "film lovely a and moving",
    ]
    judge = Judge("distilbert/distilbert-base-uncased-finetuned-sst-2-english")
    assert judge.positive(texts[:2]).tolist() == [True, False]
    model = LanguageModel("distilbert/distilgpt2")
    fluent, short, jumbled = model.perplexity(texts)
    assert fluent < jumbled
    tokens = model.tokenizer(model.tokenizer.bos_token + texts[1], return_tensors="pt").input_ids
    assert short == pytest.approx(model.model(tokens, labels=tokens).loss.exp().item(), rel=1e-3)


def test_gains_are_paired_by_row_and_by_seed():
    right = np.random.default_rng(0).random((2, 3, 50)) < [[[0.6]], [[0.8]]]
    rows = [
        ("lstm", method, "", 0, seed, 1, int(answer))
        for method, seeds in zip(("original", "dca"), right, strict=True)
        for seed, answers in enumerate(seeds)
        for answer in answers
    ]
    columns = ["encoder", "method", "variant", "k", "seed", "label", "prediction"]
    [gain] = dual_gains(pl.DataFrame(rows, columns, orient="row")).to_dicts()
    assert gain["gain"] == pytest.approx(100 * (right[1].mean() - right[0].mean()))
    assert gain["p"] == pytest.approx(ttest_rel(*right.mean(axis=1)).pvalue)
    assert gain["p_seeds"] == pytest.approx(ttest_rel(*right.mean(axis=2)).pvalue)
