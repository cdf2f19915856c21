"""The release's commands, flags, JSON keys and Python names. Later releases may add to them.

The module paths in this folder are the released ones on purpose, and must not follow a move.
"""

import importlib
import inspect
import json
import shutil
from functools import reduce

import numpy as np
import pytest
import typer

from obverse.cli import app
from tests.release.stored import MODELS, RELEASE, key_paths, read
from tests.samples import PAIRS, REVIEWS, ROOT, shortcut_vectors

COMMANDS, MODULES, INTERFACE = read("commands"), read("modules"), read("interface")


def parse(name, arguments):
    """What a command line gives each flag and argument, without running the command."""
    command = typer.main.get_command(app).commands[name]
    values = command.make_context(name, list(arguments)).params
    flags = {
        spelling: values[one.name]
        for one in command.params
        for spelling in one.opts + one.secondary_opts
    }
    return flags, [values[one.name] for one in command.params if one.param_type_name == "argument"]


def as_texts(value):
    """A value as a list of strings, so that a flag may become repeatable."""
    values = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return [str(float(one) if type(one) is int else one) for one in values]


def words(parameter, value):
    return [value] if parameter["positional"] else [parameter["spellings"][0], value]


def required_words(name, without=None):
    required = (one for one in COMMANDS[name] if one["required"] and one is not without)
    return [word for one in required for word in words(one, one["values"][0])]


def value_of(parameter, name, arguments):
    flags, positions = parse(name, arguments)
    if parameter["positional"]:
        return positions[[one for one in COMMANDS[name] if one["positional"]].index(parameter)]
    return flags[parameter["spellings"][0]]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_defaults_and_requires_nothing_new(name):
    for parameter in COMMANDS[name]:
        value = value_of(parameter, name, required_words(name))
        expected = parameter["values"][0] if parameter["required"] else parameter["default"]
        assert as_texts(value) == as_texts(expected), parameter


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_takes_every_flag_with_every_choice_and_bound(name):
    for parameter in COMMANDS[name]:
        if parameter["positional"] and parameter["required"] and len(parameter["values"]) == 1:
            continue  # every command line here has it
        others = required_words(name, without=parameter)
        for given in parameter["values"]:
            times = 2 if parameter["repeatable"] else 1
            value = value_of(parameter, name, others + words(parameter, given) * times)
            expected = type(value)(given) if isinstance(value, int | float) else given
            assert as_texts(value) == as_texts([expected] * times), parameter
        for switch in () if parameter["values"] else parameter["spellings"]:
            assert value_of(parameter, name, [*others, switch]) != switch.startswith("--no-")


@pytest.mark.parametrize("line", INTERFACE["json"])
def test_json_output_keeps_its_keys(cli, line, monkeypatch, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shutil.copytree(MODELS, tmp_path / "models")
    for table in RELEASE.glob("*.csv"):
        shutil.copy(table, tmp_path)
    monkeypatch.chdir(tmp_path)
    done = cli(*line.split())
    assert done.code == 0, done.err
    assert set(INTERFACE["json"][line]) - key_paths(json.loads(done.out)) == set()


def test_a_new_model_folder_keeps_its_files_and_the_keys_of_its_description(cli, tmp_path):
    folder = tmp_path / "model"
    done = cli("train", REVIEWS, "--pairs", PAIRS, "--precision", "float32", "--out", folder)
    assert done.code == 0, done.err
    assert [f.name for f in (MODELS / "plain").iterdir() if not (folder / f.name).exists()] == []
    description = json.loads((folder / "model.json").read_text(encoding="utf-8"))
    assert set(INTERFACE["model.json"]) - key_paths(description) == set()


def call_faults(function, released):
    """Why calls that were written for a signature such as `(a, b=, *, c=)` would now go wrong."""
    old = inspect.signature(eval(f"lambda {released[1:-1].replace('=', '=0')}: 0")).parameters
    named = [one for one in old.values() if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    required = [one for one in named if one.default is one.empty]
    for given in (named, required):
        by_position = [one.name for one in given if one.kind is not one.KEYWORD_ONLY]
        no_keyword = [p.name for p in given if p.kind is p.POSITIONAL_ONLY or p.name == "self"]
        for positions in (by_position, no_keyword):
            keywords = {one.name: one.name for one in given if one.name not in positions}
            try:
                bound = inspect.signature(function).bind(*positions, **keywords).arguments
            except TypeError as error:
                yield str(error)
                continue
            # Each argument's value is its old name, so a changed order shows.
            for name in (one.name for one in given):
                if bound.get(name, name) != name:
                    yield f"the argument for {bound[name]} goes to {name}"


@pytest.mark.parametrize("path", MODULES)
def test_a_module_imports_and_its_names_take_the_released_arguments(path):
    module, faults = importlib.import_module(path), {}
    for name, released in MODULES[path].items():
        try:
            value = reduce(getattr, name.split("."), module)
        except AttributeError as error:
            faults[name] = str(error)
            continue
        if released and (found := sorted(set(call_faults(value, released)))):
            faults[name + released] = found
    assert faults == {}


def test_the_example_in_the_readme_runs(capsys):
    [example] = INTERFACE["python"]["README.md"]
    exec(example, {})
    assert capsys.readouterr().out == "['positive']\n"


def test_the_example_on_bare_arrays_runs():
    [example] = INTERFACE["python"]["commands.md"]
    (vectors, labels), pairs, _ = shortcut_vectors(0)
    parts = ("original_vectors", "original_labels", "revised_vectors", "revised_labels")
    names = dict(zip(parts, pairs, strict=True), vectors=vectors, labels=labels)
    exec(example, names)
    assert len(names["more_vectors"]) == len(names["more_labels"]) > len(labels)
    assert np.isfinite(names["more_vectors"]).all()


def test_the_example_files_keep_their_names():
    assert [name for name in INTERFACE["examples"] if not (ROOT / "examples" / name).exists()] == []
