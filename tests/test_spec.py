"""`TrainSpec` is the one place where a choice is declared, and a new cure needs three files."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer import Typer

from obverse import Classifier, ObverseError
from obverse.cli.choices import takes
from obverse.spec import TrainSpec, names_of
from tests.samples import ROOT, read_csv

TICKETS = ROOT / "examples" / "tickets.csv"

FIELD = """    shout: bool = choice(False, "Shouting should not matter.", "", "cure")\n"""
CURE = """
from obverse.cures.cure import Copy, Cure, Edits, HeldOutScore, changed_cases


class Shout(Cure):
    name, given_as = "shout", "--shout"
    score = HeldOutScore("held-out rows shouted", "shout_accuracy", False, True)

    def is_asked_for(self):
        return self.spec.shout

    def edits(self, rng):
        yield Edits(self.row_edits(enumerate(f"{t}!!!" for t in self.texts)), scored=True)

    def copies(self, text, label, most, rng):
        yield Copy(f"{text}!!!")

    def tests(self, texts, most, seed):
        return {"shouting": list(changed_cases(texts[:most], lambda text: f"{text}!!!"))}
"""

USE = """
import contextlib, io, json, sys
import obverse
from obverse.cli import app
from obverse.pipeline.files.settings import FileStudy

def run(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        app(list(words), standalone_mode=False)
    return out.getvalue()

file = sys.argv[1]
print(json.dumps({
    "package": obverse.__file__,
    "help": run("review", "--help"),
    "train": run("train", file, "--shout", "--out", "model"),
    "stored": json.load(open("model/model.json"))["spec"]["shout"],
    "command": json.loads(run("audit", "model", file, "--json"))["command"],
    "tests": [one["name"] for one in json.loads(run("test", "model", file, "--json"))["tests"]],
    "augment": run("augment", file, "--shout"),
    "study": FileStudy.model_validate({"data": file, "shout": True}).changed,
    "parameter": obverse.Classifier(shout=True).get_params()["shout"],
    "loaded": obverse.Classifier.load("model").shout,
    "rows": obverse.augment_rows(["Hi"], ["a"], shout=True),
}))
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """What a copy of the package does with one more field, and a toy cure in three files."""
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(ROOT / "obverse", folder / "obverse")

    def edit(file, old, new):
        source = (package / file).read_text()
        assert old in source
        (package / file).write_text(source.replace(old, new, 1))

    edit("spec.py", "    no_examples: bool", f"{FIELD}    no_examples: bool")
    (package / "cures" / "shout.py").write_text(CURE)
    edit("cures/registry.py", "\nCURES", "from obverse.cures.shout import Shout\nCURES")
    edit("cures/registry.py", "= (Ignore,", "= (Shout, Ignore,")
    command, variables = [sys.executable, "-c", USE, TICKETS], {"PYTHONPATH": str(folder)}
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True)
    assert not done.returncode, done.stderr.decode()
    found = json.loads(done.stdout)
    assert found["package"].startswith(str(package))
    return found


def test_a_new_field_is_a_flag_a_key_a_parameter_an_entry_and_a_word(extended):
    assert "--shout Shouting should not matter." in " ".join(extended["help"].split())
    assert extended["study"] == {"shout": True}
    assert extended["parameter"] is extended["loaded"] is extended["stored"] is True
    assert "--shout" in shlex.split(extended["command"])


def test_a_new_cure_is_trained_with_tested_and_copied(extended):
    assert "held-out rows shouted" in extended["train"]
    assert "--shout" in extended["train"].partition("Did it help?")[2]
    assert extended["tests"][0] == "shouting"
    assert extended["augment"].count("!!!") == len(read_csv(TICKETS))
    assert extended["rows"] == [["Hi", "Hi!!!"], ["a", "a"]]


WORDS = st.text(st.characters(exclude_categories=["Cs", "Cc", "Z"]), min_size=1, max_size=6)


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "text": st.one_of(WORDS, st.lists(WORDS, min_size=2, max_size=2)),
            "tests": st.lists(WORDS, max_size=2),
            "ignore": st.lists(st.text(min_size=1, max_size=6), max_size=3),
            "describe": st.dictionaries(st.sampled_from(["0", "a b"]), WORDS),
            "strength": st.floats(0, 1),
            "abstain_below": st.floats(0, 1),
            "class_weight": st.just("none"),
            "seed": st.integers(0, 2**40),
            "no_header": st.booleans(),
        },
    )
)
def test_the_printed_flags_give_the_same_spec(choices):
    app, read, spec = Typer(), [], TrainSpec.of(**choices)
    app.command()(takes(*names_of())(lambda spec: read.append(spec)))
    app(spec.words, standalone_mode=False)
    assert read == [spec]


def test_python_values_are_taken_as_programs_hold_them(tmp_path):
    given = {"seed": np.int64(3), "strength": np.float32(0.5), "class_weight": None}
    spec = TrainSpec.of(**given, ignore="Hi", swap=None, describe={1: "Good"}, encoder=tmp_path)
    assert json.loads(json.dumps(spec.changed)) == {
        **{"seed": 3, "strength": 0.5, "class_weight": "none", "ignore": ["Hi"]},
        **{"describe": {"1": "Good"}, "encoder": str(tmp_path)},
    }


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"seed": -1}, "seed is -1"),
        ({"method": "best"}, "method is 'best'.*'recommended'"),
        ({"strength": 2}, "strength is 2, not auto or a number from 0 to 1"),
        ({"ignore": [1]}, r"ignore is \[1\]"),
        (
            {"llm": "a", "llm_url": "http://me:secret@localhost"},
            "^--llm-url cannot hold a password",
        ),
    ],
)
def test_a_wrong_choice_is_named(choices, message):
    with pytest.raises(ObverseError, match=message):
        Classifier(**choices).fit(["a", "b"], [0, 1])


def test_the_audits_command_keeps_every_choice_and_cures(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chosen = ["--class-weight", "none", "--seed", "3", "--swap", "card,account"]
    assert not cli("train", TICKETS, *chosen, "--method", "original", "--out", "model").code
    words = shlex.split(json.loads(cli("audit", "model", TICKETS, "--json").out)["command"])
    assert not cli(*words[1:]).code
    cured = Classifier.load("model-cured")
    assert (cured.class_weight, cured.seed, cured.swap) == ("none", 3, ["card,account"])
    assert (cured.method, len(cured.ignore)) == ("recommended", 3)
