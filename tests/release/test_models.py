"""The model folders and the pairs files that the releases wrote."""

import json
import shutil
from shlex import split

import numpy as np
import pytest

from obverse import Classifier
from tests.release.stored import FIXTURES, RELEASES, SECOND, read
from tests.samples import REVIEWS, TINY_BERT, parse_csv, read_csv, write_csv


def stored(snapshot):
    """Parametrizes a test over the files of a snapshot, with what the release said of each."""
    cases = [
        pytest.param(FIXTURES / release / snapshot / name, facts, id=f"{release}-{name}")
        for release in RELEASES
        for name, facts in read(release, snapshot).items()
    ]
    return pytest.mark.parametrize(("path", "facts"), cases)


def probabilities(rows):
    return [[float(row[column]) for column in row if column.startswith("p_")] for row in rows]


@stored("models")
def test_a_model_finds_its_columns_and_predicts_the_same(cli, path, facts):
    done = cli("predict", path, FIXTURES / facts["file"], "--precision", "float32")
    assert done.code == 0, done.err
    rows, expected = parse_csv(done.out), facts["predictions"]
    assert list(rows[0]) == list(expected[0])
    assert [row["prediction"] for row in rows] == [row["prediction"] for row in expected]
    np.testing.assert_allclose(probabilities(rows), probabilities(expected), atol=1e-4)


@stored("models")
def test_a_model_loads_in_python_with_the_same_labels_and_parameters(path, facts):
    model = Classifier.load(path)
    parameters = {name: model.get_params()[name] for name in facts["parameters"]}
    assert json.loads(json.dumps(parameters)) == facts["parameters"]
    assert model.classes_.tolist() == facts["classes"]


@pytest.mark.parametrize("name", ["cured", "two-fields"])
def test_a_model_of_format_2_predicts_the_same_after_loading_and_saving(name, tmp_path):
    Classifier.load(FIXTURES / SECOND / "models" / name).save(tmp_path / "saved")
    model = Classifier.load(tmp_path / "saved").set_params(precision="float32")
    rows = read(SECOND, "models")[name]["predictions"]
    texts = [row["text"] if "text" in row else (row["claim"], row["evidence"]) for row in rows]
    np.testing.assert_allclose(model.predict_proba(texts), probabilities(rows), atol=1e-4)


def test_a_model_is_tested_on_its_own_phrases_and_swaps(cli, inputs):
    model = FIXTURES / SECOND / "models" / "cured"
    done = cli("test", model, "examples/tickets.csv", "--rows", 4, "--json")
    phrases = (inputs / "examples" / "signatures.txt").read_text().splitlines()
    assert {test["name"] for test in json.loads(done.out)["tests"] if test["gates"]} == {
        *(f"ignore: {phrase}" for phrase in phrases),
        "swap: gender",
        "swap: parcel,package",
        "answers vary",
        "accuracy",
    }


@pytest.mark.parametrize("release", RELEASES)
def test_flip_uses_the_stored_adapter(cli, tmp_path, release):
    rows = [(row["text"], row["label"]) for row in read_csv(REVIEWS)[:6]]
    file = write_csv(tmp_path / "rows.csv", [("text", "label"), *rows])
    folder = FIXTURES / release / "models" / "editor"
    untuned = shutil.copytree(folder, tmp_path / "untuned")
    (untuned / "editor.safetensors").unlink()

    def revisions(folder, *flags):
        done = cli("flip", folder, file, *flags)
        assert done.code == 0, done.err
        return [row["revised"] for row in parse_csv(done.out)]

    tuned = revisions(folder)
    assert any(tuned)
    # The adapter names its masked model, and changes what that model writes.
    assert tuned == revisions(folder, "--masked-model", TINY_BERT)
    assert tuned != revisions(untuned, "--masked-model", TINY_BERT)


def revisions_in(cli, rows, pairs):
    """The cells of each pair's revision, as `augment` reads them and writes them back."""
    done = cli("augment", *split(rows), "--pairs", pairs, "--out", "augmented.csv")
    assert done.code == 0, done.err
    copies = [row for row in read_csv("augmented.csv") if row["source"] == "pair"]
    assert all(row["source_row"] for row in copies), "an original matches no training row"
    return sorted(tuple(row.values())[:-2] for row in copies)


def revisions_written(file):
    def revision(row):
        if "revised" in row:
            return row["revised"], row["revised_label"]
        fields = (row[f"revised_{name}"] or row[name] for name in ("claim", "evidence"))
        return *fields, row["revised_label"]

    return sorted(map(revision, read_csv(file)))


@stored("pairs")
@pytest.mark.usefixtures("inputs")
def test_a_pairs_file_reads_whole(cli, path, facts):
    written = revisions_written(path.with_suffix(".csv"))
    assert len(written) == facts["pairs"] > 0
    assert revisions_in(cli, facts["rows"], path) == written


@pytest.mark.parametrize("release", RELEASES)
@pytest.mark.usefixtures("inputs")
def test_the_editors_pairs_read_whole(cli, release):
    file = FIXTURES / release / "models" / "editor" / "editor-pairs.csv"
    assert revisions_in(cli, "examples/reviews.csv", file) == revisions_written(file) != []
