"""No command destroys one of its inputs, nor the user's corrections, whatever `--out` is."""

import io
import json
import os
import shutil
import sys

import pytest

from obverse.errors import ObverseError
from obverse.io.paths import refuse_destroying
from obverse.model.folder import WRITTEN_PAIRS, load_model, save_model
from tests.samples import PAIRS, REVIEWS


@pytest.fixture
def here(model_folder, tmp_path, monkeypatch):
    """A folder with a model that holds the editor's pairs, a table, links to it, and classes."""
    monkeypatch.chdir(tmp_path)
    pages = {WRITTEN_PAIRS: PAIRS.read_bytes(), "README.md": "", "report.html": ""}
    save_model(load_model(model_folder), tmp_path / "model", pages)
    shutil.copy(REVIEWS, "rows.csv")
    (tmp_path / "soft.csv").symlink_to("rows.csv")
    os.link("rows.csv", "hard.csv")
    for label in ("positive", "negative"):
        (tmp_path / "classes" / label).mkdir(parents=True)
        (tmp_path / "classes" / label / "1.txt").write_text(f"Very {label}")
    os.link("classes/positive/1.txt", "text.txt")
    (tmp_path / "weights.csv").symlink_to("model/head.safetensors")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", ["predict", "flip", "suggest"])
@pytest.mark.parametrize(
    ("file", "out"),
    [
        ("rows.csv", "model/../rows.csv"),
        ("rows.csv", "soft.csv"),
        ("soft.csv", "rows.csv"),
        ("rows.csv", "hard.csv"),
        ("rows.csv::Sheet", "rows.csv"),
        ("rows.csv", "model/editor-pairs.csv"),
        ("rows.csv", "weights.csv"),
        ("classes", "classes/positive/1.txt"),
        ("classes", "text.txt"),
    ],
)
def test_out_cannot_be_an_input(cli, here, command, file, out):
    before = contents(here)
    result = cli(command, "model", file, "--out", out)
    assert (result.code, contents(here)) == (2, before)
    assert "--out would" in result.err


def test_out_cannot_be_what_standard_input_is_read_from(here, monkeypatch):
    with (here / "rows.csv").open("rb") as file:
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(file))
        with pytest.raises(ObverseError, match="standard input"):
            refuse_destroying(here / "rows.csv", ["-"])


@pytest.mark.parametrize(
    "arguments",
    [
        "model/report.html --out model",
        "rows.csv --test model/README.md --out model",
        "classes --out classes/model",
    ],
)
def test_train_does_not_write_over_or_into_its_inputs(cli, here, arguments):
    before = contents(here)
    result = cli("train", *arguments.split())
    assert (result.code, contents(here)) == (2, before)
    assert "--out would" in result.err


def test_the_editors_pairs_survive_being_trained_on(cli, here):
    pairs = here / "model" / WRITTEN_PAIRS
    assert cli("train", REVIEWS, "--pairs", pairs, "--out", "model").code == 0
    assert pairs.read_bytes() == PAIRS.read_bytes()


@pytest.mark.parametrize("state", ["corrected", "no checksum"])
def test_pairs_that_may_hold_corrections_are_never_replaced(cli, here, state):
    folder, pairs = here / "model", here / "model" / WRITTEN_PAIRS
    if state == "corrected":
        pairs.write_text("mine")
    else:
        description = json.loads((folder / "model.json").read_text())
        del description["editor_pairs_sha256"]
        (folder / "model.json").write_text(json.dumps(description))
    before = pairs.read_bytes()
    other = shutil.copytree(folder, here / "other")
    assert "your corrections" in cli("predict", other, "rows.csv", "--out", pairs).err
    for new in ("first", "second"):
        save_model(load_model(folder), folder, {WRITTEN_PAIRS: new}, [])
        assert (folder / "editor-pairs-2.csv").read_text() == new
    save_model(load_model(folder), folder, {}, [])
    assert (list(folder.glob("*.csv")), pairs.read_bytes()) == ([pairs], before)


def test_unchanged_pairs_go_with_the_model_that_they_belong_to(here):
    folder = here / "model"
    save_model(load_model(folder), folder, {WRITTEN_PAIRS: "new"}, [])
    assert [path.read_text() for path in folder.glob("*.csv")] == ["new"]
    save_model(load_model(folder), folder, {}, [])
    assert not list(folder.glob("*.csv"))
