"""What the released commit, 959211b, left behind. `make_fixtures.py` remakes all of it."""

import json
import tarfile
from pathlib import Path

RELEASE = Path(__file__).parents[1] / "fixtures" / "959211b"
MODELS = RELEASE / "models"

# Where the projects were made. MLflow's store and the deployments still name this folder.
MADE_IN = Path("/tmp/obverse-release")


def read(name):
    """One of the JSON snapshots."""
    return json.loads((RELEASE / f"{name}.json").read_text(encoding="utf-8"))


def unpack_project(folder):
    """A project from `obverse init --data`, which was run twice and then deployed.

    Its study, `model`, has two registered versions, and the second is the champion.
    """
    return _unpack("project", folder)


def unpack_template(folder):
    """A project from plain `obverse init`, with every task script and both flows. It never ran."""
    return _unpack("template", folder)


def _unpack(name, folder):
    with tarfile.open(RELEASE / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def key_paths(value, prefix=""):
    """Every key of a JSON value, as in `problems[].kind`, with the JSON type that it holds."""
    kinds = {dict: "object", list: "array", str: "string", bool: "boolean", type(None): "null"}
    paths = {f"{prefix}: {kinds.get(type(value), 'number')}"} if prefix else set()
    if isinstance(value, dict):
        for key, inner in value.items():
            paths |= key_paths(inner, f"{prefix}.{key}" if prefix else key)
    elif isinstance(value, list):
        for inner in value:
            paths |= key_paths(inner, f"{prefix}[]")
    return paths
