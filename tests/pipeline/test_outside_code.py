"""Which edits change the fingerprint of a user's method."""

from pathlib import Path

import pytest

from obverse.pipeline.outside_code import method_hash, own_files

FILES = {
    "lab/__init__.py": "",
    "lab/maths.py": "SCALE = 1",
    "lab/unused.py": "UNUSED = 1",
    "lab/methods.py": (
        "import numpy\nfrom .maths import SCALE\nLIMIT = 1  # a note\n"
        "class A:\n    a = 1\nclass B(A):\n    b = 1\nclass C:\n    c = 1\n"
    ),
}
METHODS = [f"lab.methods:{name}" for name in "ABC"]


def write(project, old="", new=""):
    for name, source in FILES.items():
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(source.replace(old, new))
    return {name[-1]: method_hash(name, project, METHODS) for name in METHODS}


@pytest.mark.parametrize(
    ("old", "new", "rerun"),
    [
        ("a = 1", "a = 2", "AB"),
        ("b = 1", "b = 2", "B"),
        ("c = 1", "c = 2", "C"),
        ("LIMIT = 1", "LIMIT = 2", "ABC"),
        ("SCALE = 1", "SCALE = 2", "ABC"),
        ("SCALE = 1", "SCALE = (", "ABC"),
        ("c = 1", "c = (", "ABC"),
        ("from .maths", "from ....maths", "ABC"),
        ("a note", "another note", ""),
        ("UNUSED = 1", "UNUSED = 2", ""),
    ],
)
def test_an_edit_changes_just_the_methods_that_can_reach_it(tmp_path, old, new, rerun):
    before, after = write(tmp_path), write(tmp_path, old, new)
    assert "".join(name for name in before if before[name] != after[name]) == rerun


def test_the_hash_and_the_files_do_not_depend_on_where_the_project_is(tmp_path_factory):
    here, there = map(tmp_path_factory.mktemp, ("here", "there"))
    assert write(here) == write(there)
    expected = [Path("lab", name) for name in ("__init__.py", "maths.py", "methods.py")]
    assert own_files(METHODS[0], here) == expected
