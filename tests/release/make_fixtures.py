"""Remake a release's folder in tests/fixtures, with the Python of an installed checkout of it:

    OLD_CHECKOUT/.venv/bin/python tests/release/make_fixtures.py [PART]...

The parts are `models`, `reviews`, `projects` and `commands`, and the default is all of them. The
release is used only as its manual shows.
"""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from shlex import split
from typing import Literal, get_args, get_origin

import httpx
import typer
from stored import FIRST, FIXTURES, MADE_IN, copy_inputs

import obverse
from obverse.cli import app

CHECKOUT = Path(obverse.__file__).parents[1]
RELEASE = subprocess.check_output(["git", "-C", CHECKOUT, "rev-parse", "HEAD"], text=True)[:7]
OUT = FIXTURES / RELEASE
OBVERSE = [sys.executable, "-m", "obverse"]

TEXTS, TWO_FIELDS = "tables/texts.csv", "tables/two-fields.csv"
CLAIMS = "tables/claims.csv --text claim --text evidence"
FLOAT32 = "--precision float32"

# Each model's arguments of `train`, and the file that it then predicts.
MODELS = {
    "plain": (f"examples/reviews.csv --pairs examples/pairs.csv {FLOAT32}", TEXTS),
    "editor": (
        f"examples/reviews.csv --auto-pairs --tune-editor {FLOAT32} "
        "--masked-model google/bert_uncased_L-2_H-128_A-2",
        TEXTS,
    ),
    "three-classes": (
        "tables/three.csv --text review --label stars --abstain-below 0.5 --seed 3 "
        "--class-weight none",
        TEXTS,
    ),
}
LATER_MODELS = {
    "cured": (
        "examples/tickets.csv --ignore-file examples/signatures.txt --swap gender "
        f"--swap parcel,package --describe 'billing=A question about a payment.' {FLOAT32}",
        TEXTS,
    ),
    "two-fields": (
        f"{CLAIMS} --pairs tables/claim-pairs.csv --strength 0.5 --prior none {FLOAT32}",
        TWO_FIELDS,
    ),
    "reader": (
        f"examples/reviews.csv --features reader --describe 'positive=It was good.' {FLOAT32}",
        TEXTS,
    ),
    "two-fields-reader": (f"{CLAIMS} --features both {FLOAT32}", TWO_FIELDS),
}
# Each pairs file's command, and the arguments that name the rows that it belongs to.
SUGGEST = f"suggest models/editor examples/reviews.csv -k 8 {FLOAT32}"
PAIRS = {
    "suggested.csv": (SUGGEST, "examples/reviews.csv"),
    "suggested.xlsx": (SUGGEST, "examples/reviews.csv"),
}
LATER_PAIRS = {
    "two-fields.csv": (f"suggest models/two-fields tables/claims.csv -k 4 {FLOAT32}", CLAIMS),
    "two-fields.xlsx": (f"suggest models/two-fields tables/claims.csv -k 4 {FLOAT32}", CLAIMS),
}
REVIEWS = {
    "one-field": "examples/reviews.csv --pairs examples/pairs.csv --ignore train --ignore café",
    "two-fields": f"{CLAIMS} --pairs tables/claim-pairs.csv --ignore museum --ignore café",
}


def run(line, folder="."):
    done = subprocess.run(OBVERSE + split(line), cwd=folder, check=True, stdout=subprocess.PIPE)
    return done.stdout.decode()


def write(name, facts):
    text = json.dumps(facts, indent=1, ensure_ascii=False)
    (OUT / f"{name}.json").write_text(text + "\n", encoding="utf-8")


def keep(folder):
    shutil.rmtree(OUT / folder, ignore_errors=True)
    shutil.copytree(folder, OUT / folder, ignore=shutil.ignore_patterns(".lock"))


def predictions(folder, file):
    return list(csv.DictReader(run(f"predict {folder} {file} {FLOAT32}").splitlines()))


def make_models():
    """Model folders, and the pairs files that they draft."""
    models, pairs = MODELS, PAIRS
    if RELEASE != FIRST:
        models, pairs = MODELS | LATER_MODELS, PAIRS | LATER_PAIRS
    facts = {}
    for name, (arguments, file) in models.items():
        run(f"train {arguments} --out models/{name}")
        loaded = obverse.Classifier.load(f"models/{name}")
        facts[name] = {
            "file": file,
            "predictions": predictions(f"models/{name}", file),
            "classes": loaded.classes_.tolist(),
            "parameters": loaded.get_params(),
        }
    write("models", facts)
    keep("models")

    Path("pairs").mkdir()
    facts = {}
    for name, (line, rows) in pairs.items():
        run(f"{line} --out pairs/{name}")
        checked = json.loads(run(f"check {rows} --pairs pairs/{name} --json"))
        facts[name] = {"rows": rows, "pairs": checked["pairs"]}
    write("pairs", facts)
    keep("pairs")


@contextmanager
def reviewing(arguments):
    """Yields a function that calls a route of the page, once the page has drafts."""
    command = [*OBVERSE, "review", "--no-browser", *split(arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        url = httpx.URL(server.stdout.readline().strip())

        def call(route, **body):
            method, address = "POST" if body else "GET", url.copy_with(path=f"/api/{route}")
            answer = httpx.request(method, address, json=body or None, timeout=600, trust_env=False)
            return answer.raise_for_status().json()

        try:
            while not call("draft")["ready"]:
                time.sleep(1)
            yield call
        finally:
            server.kill()


def make_reviews():
    """Folders in which a pair and a phrase of the flags were removed, and two rows skipped."""
    if RELEASE == FIRST:  # it had no review page
        return
    facts = {}
    for name, arguments in REVIEWS.items():
        arguments += f" --drafter nearest {FLOAT32} --dir reviews/{name}"
        with reviewing(arguments) as call:
            last = call("pairs")["pairs"][0]
            call("pairs/remove", text=last["text"], revised=last["revised"])
            call("mark", phrase="café", mark="matters")
            call("strength", strength=0.25)
            draft = call("draft")["draft"]
            call("pairs", **{key: draft[key] for key in ("text", "label", "revised", "target")})
            for _ in range(2):
                call("skip", row=call("draft")["draft"]["id"], skipped=True)
            facts[name] = {
                "arguments": arguments,
                "pairs": call("pairs")["count"],
                "next_row": call("draft")["draft"]["row"],
            }
    write("reviews", facts)
    keep("reviews")


def make_projects():
    # MLflow records the package's path and the user's name, and copies the package into each
    # registered model. So the projects use a neutral copy, without the compiled kernels.
    unwanted = shutil.ignore_patterns("__pycache__", "*.so")
    for folder in ("obverse", "presets", "tasks", "flows", "infra", "examples"):
        shutil.copytree(CHECKOUT / folder, f"copy/{folder}", ignore=unwanted)
    for file in ("dvc.yaml", "params.yaml"):
        shutil.copy(CHECKOUT / file, "copy")
    os.environ.update(PYTHONPATH=str(MADE_IN / "copy"), LOGNAME="user", USER="user")

    run("init template")
    pack("template")

    def init(folder, flags):
        Path(folder, "inputs").mkdir(parents=True)
        for name in ("reviews.csv", "pairs.csv", "test.csv"):
            shutil.copy(f"examples/{name}", f"{folder}/inputs")
        files = "--data inputs/reviews.csv --pairs inputs/pairs.csv --test inputs/test.csv"
        run(f"init . {files} --group topic {flags}", folder)

    if RELEASE != FIRST:
        init("comparison", "--compare")
        pack("comparison")

    init("project", "")
    params, pairs = Path("project/params.yaml"), Path("project/inputs/pairs.csv")
    settings, every_pair = params.read_text(), pairs.read_text()
    # A weak first version, which the second replaces as the champion.
    params.write_text(settings.replace("method: recommended", "method: added"))
    pairs.write_text("".join(every_pair.splitlines(keepends=True)[:3]))
    run("run", "project")
    params.write_text(settings)
    pairs.write_text(every_pair)
    assert "Version 2 is the champion" in run("run", "project")
    write("project", {"champion": predictions("project/data/models/model", TEXTS)})
    for local in (".obverse/prefect", ".dvc/tmp"):
        shutil.rmtree(f"project/{local}")
    pack("project")


def pack(name):
    def anonymous(entry):
        unwanted = entry.name.endswith(("__pycache__", "run.lock", ".git/hooks"))
        return None if unwanted else entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    for file in filter(Path.is_file, Path(name).rglob("*")):
        for private in (CHECKOUT, Path.home(), Path(typer.__file__).parents[1]):
            assert f"{private}/".encode() not in file.read_bytes(), (file, private)
    with tarfile.open(OUT / f"{name}.tar.xz", "w:xz") as archive:
        archive.add(name, ".", filter=anonymous)


def describe_parameter(parameter):
    """Its spellings, its default, and values that it takes: each choice, and each bound."""
    kind = parameter.type_descriptor.annotation
    bounds = [getattr(parameter, end, None) for end in ("min", "max")]
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    values = choices or [str(one) for one in bounds if one is not None]
    values = values or ["word" if parameter.default is None else str(parameter.default)]
    return {
        "spellings": parameter.opts + parameter.secondary_opts,
        "positional": parameter.param_type_name == "argument",
        "required": parameter.required,
        "repeatable": parameter.multiple,
        "default": parameter.default,
        "values": [] if getattr(parameter, "is_flag", False) else list(values),
    }


def make_commands():
    """Each command's arguments, and those of its flags that the manual names."""
    if RELEASE == FIRST:  # the later release kept all of its flags
        return
    pages = [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]
    named = set(re.findall(r"--?[\w-]+", " ".join(page.read_text() for page in pages)))
    commands = []
    for name, command in typer.main.get_command(app).commands.items():
        described = map(describe_parameter, command.params)
        shown = (one for one in described if one["positional"] or named & set(one["spellings"]))
        commands.append(f'"{name}": [\n ' + ",\n ".join(map(json.dumps, shown)) + "\n]")
    (OUT / "commands.json").write_text("{\n" + ",\n".join(commands) + "\n}\n")


def main():
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    OUT.mkdir(exist_ok=True)
    MADE_IN.mkdir()
    try:
        copy_inputs(MADE_IN)
        with chdir(MADE_IN):
            for part in sys.argv[1:] or ("models", "reviews", "commands", "projects"):
                globals()[f"make_{part}"]()
    finally:
        shutil.rmtree(MADE_IN)


if __name__ == "__main__":
    main()
