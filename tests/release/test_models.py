"""The model folders, the pickle and the pairs files that the release wrote."""

import json
import pickle
import shutil

import numpy as np
import pytest

from obverse import Classifier
from tests.release.stored import MODELS, RELEASE, read
from tests.samples import REVIEWS, TINY_BERT, parse_csv, read_csv, write_csv

EXPECTED = read("predictions")
TEXTS = EXPECTED["texts"]
INPUTS = [part for text in TEXTS for part in ("--input", text)]
FLOAT32 = ("--precision", "float32")


def probabilities(rows, like):
    columns = [column for column in like[0] if column.startswith("p_")]
    return [[float(row[column]) for column in columns] for row in rows]


@pytest.mark.parametrize("name", EXPECTED["folders"])
def test_a_folder_gives_the_same_probabilities(cli, name):
    expected = EXPECTED["folders"][name]
    rows = parse_csv(cli("predict", MODELS / name, *INPUTS, *FLOAT32).out)
    assert [row["prediction"] for row in rows] == [row["prediction"] for row in expected]
    np.testing.assert_allclose(
        probabilities(rows, expected), probabilities(expected, expected), atol=1e-4
    )


def test_a_folder_of_the_default_precision_loads_in_python_with_its_labels_and_threshold():
    expected = EXPECTED["folders"]["three-classes"]
    model = Classifier.load(MODELS / "three-classes")
    assert list(map(str, model.classes_)) == [c[2:] for c in expected[0] if c.startswith("p_")]
    assert model.abstain_below == 0.5
    # `auto` may choose int8 or bfloat16 here, and the stored figures are in float32.
    np.testing.assert_allclose(
        model.predict_proba(TEXTS), probabilities(expected, expected), atol=0.1
    )


def test_flip_uses_the_stored_adapter(cli, tmp_path):
    rows = [(row["text"], row["label"]) for row in read_csv(REVIEWS)[:6]]
    file = write_csv(tmp_path / "rows.csv", [("text", "label"), *rows])
    untuned = shutil.copytree(MODELS / "editor", tmp_path / "untuned")
    (untuned / "editor.safetensors").unlink()

    def revisions(folder, *flags):
        done = cli("flip", folder, file, *flags)
        assert done.code == 0, done.err
        return [row["revised"] for row in parse_csv(done.out)]

    tuned = revisions(MODELS / "editor")
    assert any(tuned)
    # The adapter names its masked model, and changes what that model writes.
    assert tuned == revisions(MODELS / "editor", "--masked-model", TINY_BERT)
    assert tuned != revisions(untuned, "--masked-model", TINY_BERT)


def test_a_pickled_classifier_predicts_the_same():
    model = pickle.loads((RELEASE / "classifier.pickle").read_bytes())
    assert isinstance(model, Classifier)
    assert model.get_params()["precision"] == "float32"
    np.testing.assert_allclose(model.predict_proba(TEXTS), EXPECTED["pickle"], atol=1e-4)
    assert list(model.predict(TEXTS[:2])) == ["positive", "negative"]


@pytest.mark.parametrize(
    ("file", "same_rows"),
    [
        ("suggested.csv", "suggested.csv"),
        ("suggested.xlsx", "suggested.csv"),
        ("models/editor/editor-pairs.csv", "models/editor/editor-pairs.csv"),
    ],
)
def test_a_pairs_file_reads_whole(cli, file, same_rows):
    from obverse.data.pairs import read_pairs

    labels = ["negative", "positive"]
    written = [
        (row["text"], row["label"], row["revised"], row["revised_label"])
        for row in read_csv(RELEASE / same_rows)
    ]
    assert len(written) >= 8
    assert written == [
        (pair.text, labels[pair.label], pair.revised, labels[pair.revised_label])
        for pair in read_pairs(RELEASE / file, labels).usable
    ]
    checked = json.loads(cli("check", REVIEWS, "--pairs", RELEASE / file, "--json").out)
    assert checked["pairs"] == len(written)
