"""What the releases left behind. `make_fixtures.py` remakes all of it."""

import json
import shutil
import tarfile
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"
FIRST, SECOND = RELEASES = "959211b", "bfb62f9"  # the commits of 0.1.0 and 0.2.0

# Where the projects were made. MLflow's store still names this folder.
MADE_IN = Path("/tmp/obverse-release")


def read(release, name):
    """One of a release's JSON snapshots."""
    return json.loads((FIXTURES / release / f"{name}.json").read_text(encoding="utf-8"))


def copy_inputs(folder):
    """Put in a folder the files that the snapshots' commands name. All are model-written."""
    shutil.copytree(FIXTURES.parents[1] / "examples", folder / "examples")
    shutil.copytree(FIXTURES / "tables", folder / "tables")


def unpack(release, name, folder):
    """A project that a release made.

    `project` is from `obverse init --data`. It was run twice, so its study, `model`, has two
    registered versions, and the second is the champion. `template` is from plain `obverse init`,
    and `comparison` from `obverse init --compare`. Those two never ran.
    """
    with tarfile.open(FIXTURES / release / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder
