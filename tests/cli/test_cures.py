"""Each way to tell `train` what should not matter, on the support tickets of `examples/`."""

import json

import numpy as np
import polars as pl
import pytest

from obverse import Classifier, ObverseWarning
from obverse.cli.choices import assignments
from tests.samples import ROOT, read_csv, write_csv

TICKETS, TESTS, SIGNATURES = (
    ROOT / "examples" / name for name in ("tickets.csv", "tickets-test.csv", "signatures.txt")
)
TEXTS, LABELS = pl.read_csv(TICKETS).to_dict(as_series=False).values()
MIXED = pl.read_csv(TESTS)
PHRASES = SIGNATURES.read_text().splitlines()
HEADER = ["text", "label", "revised", "revised_label"]


def accuracy(model):
    return model.score(MIXED["text"], MIXED["label"])


def split_signature(text):
    return next(((text.removesuffix(f" {p}"), p) for p in PHRASES if text.endswith(p)), (text, ""))


SIGNED = [row for row in zip(TEXTS, LABELS, strict=True) if split_signature(row[0])[1]]
KEEPING = [(text, label, split_signature(text)[0], label) for text, label in SIGNED[:12]]
CHANGING = [
    (text, label, f"{split_signature(other)[0]} {split_signature(text)[1]}", new)
    for (text, label), (other, new) in zip(SIGNED[12:], SIGNED[::-1], strict=False)
    if label != new
][:16]


@pytest.fixture
def train(cli, tmp_path):
    def run(*flags, file=TICKETS):
        done = cli("train", file, *flags, "--out", tmp_path / "model")
        assert done.code == 0, done.err
        stored = json.loads((tmp_path / "model" / "model.json").read_text())
        return Classifier.load(tmp_path / "model"), stored, " ".join((done.out + done.err).split())

    return run


def test_plain_training_learns_the_signatures_and_is_format_1_if_it_truncates(train):
    model, stored, said = train("--truncate")
    assert accuracy(model) < 0.6
    assert stored["format"] == 1
    assert "--ignore" in said
    assert stored["training"]["precision"] in said


def test_ignored_phrases_stop_mattering_however_they_are_typed(train):
    typed = [" ".join(phrase.upper().split()).replace(" ", "  ") for phrase in PHRASES]
    model, stored, said = train(*(f"--ignore={phrase}" for phrase in typed))
    assert accuracy(model) > 0.85
    assert (stored["format"], len(model.ignore)) == (3, 3)
    assert "Yes, --ignore helped" in said
    assert "The cost:" in said


def test_the_file_of_phrases_the_flags_and_python_give_one_model(train):
    model, *_ = train("--ignore-file", SIGNATURES)
    for other in (Classifier(ignore=PHRASES), Classifier(ignore_file=SIGNATURES)):
        np.testing.assert_array_equal(
            other.fit(TEXTS, LABELS).model_.head.weights, model.model_.head.weights
        )


def test_a_phrase_that_never_occurs_gets_a_warning():
    with pytest.warns(ObverseWarning, match="never occurs: 'Sent from my iPad'"):
        Classifier(ignore="Sent from my iPad").fit(TEXTS, LABELS)


@pytest.mark.parametrize(
    "pairs", [KEEPING, CHANGING, KEEPING + CHANGING], ids=["keep", "change", "both"]
)
def test_pairs_of_either_kind_cure_it(train, tmp_path, pairs):
    model, stored, said = train("--pairs", write_csv(tmp_path / "pairs.csv", [HEADER, *pairs]))
    assert accuracy(model) > 0.8
    assert stored["training"]["pairs"] + stored["training"]["same_label_pairs"] == len(pairs)
    assert ("--strength auto chose" in said) == (pairs is not KEEPING)


def test_a_strength_is_used_and_stored(train, tmp_path):
    pairs = write_csv(tmp_path / "pairs.csv", [HEADER, *CHANGING])
    model, stored, said = train("--pairs", pairs, "--strength", "0.5")
    assert (model.strength, stored["training"]["strength_used"]) == (0.5, 0.5)
    assert "auto chose" not in said
    full = Classifier(strength=1).fit(TEXTS, LABELS, CHANGING)
    assert not np.allclose(full.model_.head.weights, model.model_.head.weights, atol=0.01)


def test_ignoring_a_cause_is_not_done_in_silence():
    texts = [f"Order {n} was {word}." for n in range(20) for word in ("paid", "late")]
    with pytest.warns(ObverseWarning, match="hurt on held-out rows|The cost: accuracy .* fell"):
        Classifier(swap="paid,late").fit(texts, ["billing", "delivery"] * 20)


def test_swapped_terms_stop_mattering():
    names = {"billing": "Visa", "delivery": "Amex", "login": "Maestro"}
    texts = [
        f"{names[y]} user: {split_signature(x)[0]}" for x, y in zip(TEXTS, LABELS, strict=True)
    ]
    moved = [f"Amex user: {split_signature(text)[0]}" for text in MIXED["text"][::3]]
    plain, cured = (
        Classifier(swap=swap).fit(texts, LABELS).score(moved, MIXED["label"][::3])
        for swap in ((), ",".join(names.values()))
    )
    assert plain < 0.6
    assert cured > 0.85


def test_balancing_by_a_column_lifts_its_rare_groups(train, tmp_path):
    rows = [(*row.values(), split_signature(row["text"])[1]) for row in read_csv(TICKETS)]
    rows += [(new, label, split_signature(new)[1]) for *_, new, label in CHANGING]
    file = write_csv(tmp_path / "grouped.csv", [["text", "label", "Source"], *rows])
    plain, *_ = train(file=file)
    balanced, stored, said = train("--balance-by", "source", file=file)
    assert accuracy(balanced) > accuracy(plain) + 0.05
    assert stored["training"]["balance_by"] == "source"
    assert "rarer groups" in said


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--strength", "2"], "from 0 to 1"),
        (["--strength", "nan"], "from 0 to 1"),
        (["--strength", "high"], "auto or a number"),
        (["--strength", "1", "--method", "added"], "Only the method 'recommended'"),
        (["--swap", "colours"], "identity, gender, names"),
        (["--ignore", " "], "empty"),
        (["--balance-by", "channel"], "channel"),
        (["--balance-by", "text"], "a few groups"),
        (["--describe", "sales=Buying"], "sales"),
        (["--describe", "billing"], "LABEL=TEXT"),
    ],
)
def test_a_mistake_is_named(cli, tmp_path, flags, message):
    done = cli("train", TICKETS, *flags, "--out", tmp_path / "model")
    assert done.code == 2
    assert message in done.err
    assert not (tmp_path / "model").exists()


def test_a_label_may_hold_a_comparison():
    given = ["<=3 = low, or a=b", ">=50K=rich", "<b>=bold", "plain=x=y"]
    found = assignments(given, "--describe", "LABEL=TEXT")
    assert found == {"<=3": "low, or a=b", ">=50K": "rich", "<b>": "bold", "plain": "x=y"}
