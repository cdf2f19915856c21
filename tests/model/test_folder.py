import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from obverse import Classifier, ObverseError
from obverse.model.folder import load_model, save_model
from tests.samples import ROOT


@pytest.fixture
def folder(model_folder, tmp_path):
    return shutil.copytree(model_folder, tmp_path / "moved")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def edit(**changes):
    def apply(path):
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    return apply


def test_a_model_of_format_1_loads_and_predicts_as_it_did():
    """Every later release must pass this test, with the folder unchanged."""
    fixtures = ROOT / "tests" / "fixtures"
    expected = json.loads((fixtures / "format-1.json").read_text())
    model = Classifier.load(fixtures / "format-1")
    assert model.predict(expected["texts"]).tolist() == expected["predictions"]
    np.testing.assert_allclose(
        model.predict_proba(expected["texts"]), expected["probabilities"], atol=0.02
    )


def test_a_model_predicts_in_int8_only_if_it_was_trained_in_it(folder):
    model = load_model(folder)
    assert model.load_encoder().precision == model.training["precision"]
    assert load_model(ROOT / "tests" / "fixtures" / "format-1").load_encoder().precision != "int8"


def test_the_folder_is_readable_and_names_its_encoder(folder):
    assert set(contents(folder)) == {"model.json", "head.safetensors", "README.md", "report.html"}
    encoder = json.loads((folder / "model.json").read_text())["encoder"]
    assert (encoder["name"], encoder["prompt"], len(encoder["revision"])) == (
        "intfloat/e5-small-v2",
        "query: ",
        40,
    )


@pytest.mark.parametrize(
    ("file", "damage", "message"),
    [
        ("model.json", edit(format=4), "moved is a model of format 4, newer"),
        ("model.json", edit(temperature=-1), "model.json is damaged: temperature"),
        ("model.json", edit(labels=["a", "b", "c"]), "model.json is damaged: it needs 2 labels"),
        ("model.json", lambda path: path.write_text("{"), "model.json is damaged"),
        ("model.json", lambda path: path.write_text("[]"), "model.json is damaged"),
        ("model.json", Path.unlink, "moved is not a model folder"),
        ("head.safetensors", Path.unlink, "head.safetensors is damaged"),
        ("head.safetensors", lambda p: p.write_bytes(p.read_bytes()[:-1] + b"x"), "SHA-256"),
    ],
)
def test_a_damaged_or_newer_folder_is_refused_by_name(folder, file, damage, message):
    damage(folder / file)
    with pytest.raises(ObverseError, match=message):
        load_model(folder)


def test_a_failed_save_leaves_the_old_model_whole(folder):
    before, model = contents(folder), load_model(folder)
    model.temperature = 9.0
    with pytest.raises(OSError, match=r"Cannot write .*moved"):
        save_model(model, folder, {"no/such/folder": ""})
    assert contents(folder) == before


def test_saving_again_keeps_the_users_own_files(folder):
    (folder / "notes.txt").write_text("mine")
    save_model(load_model(folder), folder, {})
    assert set(contents(folder)) == {"model.json", "head.safetensors", "notes.txt"}


def test_a_folder_of_other_things_is_not_replaced(folder, tmp_path):
    with pytest.raises(ObverseError, match="holds no Obverse model"):
        save_model(load_model(folder), tmp_path, {})
