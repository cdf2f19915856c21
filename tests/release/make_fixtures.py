"""Remake tests/fixtures/959211b. Run it with the Python of an installed checkout of that commit:

    OLD_CHECKOUT/.venv/bin/python tests/release/make_fixtures.py

The names below are that commit's, and must not follow later moves.
"""

import ast
import csv
import importlib
import inspect
import json
import os
import pickle
import re
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import chdir, closing, suppress
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer
from obverse.studies.template import copy_template
from stored import MADE_IN, MODELS, RELEASE, key_paths

import obverse
from obverse.cli import app

CHECKOUT = Path(obverse.__file__).parents[1]
TEXTS = [
    "The express was a delight.",
    "The tea was stewed and cold.",
    "We took the train to the cafe.",
    "Un café <b>très</b> ordinaire 😀",
]
TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
TRAINED = {
    "plain": "examples/reviews.csv --pairs examples/pairs.csv --precision float32",
    "editor": "examples/reviews.csv --auto-pairs --tune-editor --precision float32 "
    f"--masked-model {TINY_BERT}",
    "three-classes": "three.csv --text review --label stars --abstain-below 0.5",
}
JSON_COMMANDS = [
    "check examples/reviews.csv --pairs examples/pairs.csv --test examples/reviews.csv --json",
    "evaluate models/plain examples/test.csv --group topic --json",
    "evaluate models/three-classes three.csv --json",
    f"audit models/plain topics.csv --masked-model {TINY_BERT} --json",
]


def run(line, folder="."):
    command = [sys.executable, "-m", "obverse", *line.split()]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def write(name, facts):
    text = json.dumps(facts, indent=1, ensure_ascii=False)
    (RELEASE / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def write_table(name, rows):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    shutil.copy(name, RELEASE)


def predictions(folder, flags=""):
    Path("texts.csv").write_text("\n".join(["text", *TEXTS]), encoding="utf-8")
    return list(csv.DictReader(run(f"predict {folder} texts.csv {flags}").splitlines()))


def make_models():
    rows = list(csv.reader(Path("examples/reviews.csv").read_text().splitlines()))[1:]
    stars, topics = {"negative": 1, "positive": 5}, {"negative": "trains", "positive": "cafes"}
    neutral = [(f"Platform {number} is next to the ticket office.", 3) for number in range(1, 13)]
    write_table("three.csv", [("review", "stars"), *((t, stars[y]) for t, y in rows), *neutral])
    write_table("topics.csv", [("text", "label", "topic"), *((t, y, topics[y]) for t, y in rows)])
    expected = {}
    for name, arguments in TRAINED.items():
        run(f"train {arguments} --out models/{name}")
        expected[name] = predictions(f"models/{name}", "--precision float32")
    shutil.copytree("models", MODELS)
    for name in ("suggested.csv", "suggested.xlsx"):
        run(f"suggest models/editor examples/reviews.csv -k 8 --precision float32 --out {name}")
        shutil.copy(name, RELEASE)

    texts, labels = zip(*rows, strict=True)
    classifier = obverse.Classifier(precision="float32").fit(texts, labels, "examples/pairs.csv")
    (RELEASE / "classifier.pickle").write_bytes(pickle.dumps(classifier))
    pickled = classifier.predict_proba(TEXTS).tolist()
    write("predictions", {"texts": TEXTS, "folders": expected, "pickle": pickled})


def make_projects():
    run("init template")
    pack("template")
    inputs = shutil.copytree("examples", "project/inputs", ignore=shutil.ignore_patterns("*.md"))
    pairs = Path(inputs, "pairs.csv")
    every_pair = pairs.read_text()
    pairs.write_text("".join(every_pair.splitlines(keepends=True)[:3]))
    files = "--data inputs/reviews.csv --pairs inputs/pairs.csv --test inputs/test.csv"
    run(f"init . {files} --group topic", "project")
    params = Path("project/params.yaml")
    settings = params.read_text()
    # A weak first version, which the second replaces as the champion.
    params.write_text(settings.replace("method: recommended", "method: added"))
    run("run", "project")
    params.write_text(settings)
    pairs.write_text(every_pair)
    assert "Version 2 is the champion" in run("run", "project")
    run("deploy", "project")
    with closing(sqlite3.connect("project/.obverse/prefect/prefect.db")) as database:
        query = "SELECT pull_steps, infra_overrides FROM deployment WHERE name = 'nightly'"
        steps, variables = map(json.loads, database.execute(query).fetchone())
    champion = predictions("project/data/models/model")
    write("project", {"pull_steps": steps, "job_variables": variables, "champion": champion})
    for local in (".obverse/prefect", ".dvc/tmp"):
        shutil.rmtree(f"project/{local}")
    pack("project")


def pack(name):
    def anonymous(entry):
        unwanted = entry.name.endswith(("__pycache__", "run.lock"))
        return None if unwanted else entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    for file in filter(Path.is_file, Path(name).rglob("*")):
        for private in (CHECKOUT, Path.home(), Path(typer.__file__).parents[1]):
            assert f"{private}/".encode() not in file.read_bytes(), (file, private)
    with tarfile.open(RELEASE / f"{name}.tar.xz", "w:xz") as archive:
        archive.add(name, ".", filter=anonymous)


def describe_parameter(parameter):
    """Its spellings, its default, and values that it takes: each choice, and each bound."""
    kind = parameter.type_descriptor.annotation
    bounds = [getattr(parameter, end, None) for end in ("min", "max")]
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    values = choices or [str(one) for one in bounds if one is not None]
    return {
        "spellings": parameter.opts + parameter.secondary_opts,
        "positional": parameter.param_type_name == "argument",
        "required": parameter.required,
        "repeatable": parameter.multiple,
        "default": parameter.default,
        "values": [] if getattr(parameter, "is_flag", False) else list(values or ["word"]),
    }


def signature(function):
    """As in `a, b=, *, c=`: the parameters, without their types and default values."""
    found = inspect.signature(function).parameters.values()
    bare = [
        one.replace(annotation=one.empty, default=one.empty if one.default is one.empty else 0)
        for one in found
    ]
    return str(inspect.Signature(bare)).replace("=0", "=")


def public_names(file, module):
    """What the module defines or exports, with the signature of whatever can be called."""
    names = list(getattr(module, "__all__", ()))
    for node in ast.parse(file.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names.append(node.name)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            parts = (one for one in ast.walk(node) if isinstance(one, ast.Name))
            names += [one.id for one in parts if isinstance(one.ctx, ast.Store)]
    found = {}
    for name in names:
        if name.startswith("_") or not hasattr(module, name):  # a comprehension's variable
            continue
        found[name] = value = getattr(module, name)
        for base in value.__mro__ if inspect.isclass(value) else ():
            for member in vars(base) if base.__module__.startswith("obverse") else ():
                # scikit-learn adds the `set_..._request` methods itself.
                if member == "__call__" or not re.match(r"_|set_\w+_request|model_config", member):
                    found[f"{name}.{member}"] = getattr(value, member)
    signatures = dict.fromkeys(found)
    for name, value in found.items():
        if callable(value) and (getattr(value, "__module__", None) or "").startswith("obverse"):
            with suppress(ValueError):  # an exception has no signature
                signatures[name] = signature(value)
    return signatures


def make_interface():
    commands = typer.main.get_command(app).commands
    write(
        "commands", {name: list(map(describe_parameter, c.params)) for name, c in commands.items()}
    )
    modules = {}
    for file in sorted(CHECKOUT.glob("obverse/**/*.py")):
        name = ".".join(file.relative_to(CHECKOUT).with_suffix("").parts).removesuffix(".__init__")
        if name != "obverse.__main__":
            modules[name] = public_names(file, importlib.import_module(name))
    write("modules", modules)
    pages = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
    blocks = {p.name: re.findall(r"```python\n(.*?)```", p.read_text(), re.S) for p in pages}
    description = json.loads((MODELS / "plain" / "model.json").read_text())
    write(
        "interface",
        {
            "json": {line: sorted(key_paths(json.loads(run(line)))) for line in JSON_COMMANDS},
            "model.json": sorted(key_paths(description)),
            "python": {page: found for page, found in blocks.items() if found},
            "examples": sorted(file.name for file in Path("examples").iterdir()),
        },
    )


def main():
    commit = subprocess.check_output(["git", "-C", CHECKOUT, "rev-parse", "HEAD"], text=True)
    assert commit.startswith(RELEASE.name), f"{CHECKOUT} is not at {RELEASE.name}"
    MADE_IN.mkdir()
    shutil.rmtree(RELEASE, ignore_errors=True)
    RELEASE.mkdir()
    try:
        # MLflow records the package's path and the user's name, and copies the package into each
        # registered model. So the projects use a neutral copy, without the compiled kernels.
        shutil.copytree(CHECKOUT / "examples", MADE_IN / "examples")
        unwanted = shutil.ignore_patterns("__pycache__", "*.so")
        neutral = shutil.copytree(CHECKOUT / "obverse", MADE_IN / "copy/obverse", ignore=unwanted)
        copy_template(CHECKOUT, neutral.parent)
        os.environ.update(LOGNAME="user", USER="user", PYTHONDONTWRITEBYTECODE="1")
        with chdir(MADE_IN):
            make_models()
            make_interface()
            os.environ["PYTHONPATH"] = str(neutral.parent)
            make_projects()
    finally:
        shutil.rmtree(MADE_IN)


if __name__ == "__main__":
    main()
