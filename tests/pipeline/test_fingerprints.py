import shutil

import pytest

from obverse.pipeline.dependencies import PACKAGE, code_of
from obverse.pipeline.project import create_project
from tests.pipeline.tiny import command
from tests.samples import ROOT

ENCODING = {"embed", "compare", "train", "augment", "tune_editor", "flip"}
EVERY = {task.stem for task in ROOT.glob("tasks/*.py")} - {
    "preflight",
    "record",
}  # these always run


@pytest.fixture(scope="module")
def code():
    known = {}
    return {task.stem: code_of(task, known=known) for task in ROOT.glob("tasks/*.py")}


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("research/dca/diffusion/loss.py", {"diffusion", "flip"}),
        ("research/baselines/adversarial.py", {"classifier_dual"}),
        ("research/dca/paradigms/wordnet.py", {"fetch_lexicon", "augment", "flip"}),
        ("research/corpora/sources.tsv", {"fetch", "compare"}),
        ("encoding/fast/_linear.h", {"classifier", *ENCODING}),
        ("report/style.css", {"report", "train"}),
        ("research/report/studies.html", {"report"}),
        ("pipeline/tracking/served.py", set()),
        ("research/settings/editing.py", {"tune_editor", "flip"}),
        ("pipeline/sections.py", EVERY),
        ("cli/training.py", set()),
    ],
)
def test_a_file_reruns_just_the_stages_that_use_it(code, file, stages):
    assert (PACKAGE / file).exists()
    assert {stage for stage in EVERY if PACKAGE / file in code[stage]} == stages


def test_every_source_of_the_kernels_is_tracked(code):
    sources = set(PACKAGE.glob("encoding/fast/*.[ch]"))
    assert sources
    assert sources <= set(code["embed"])


LIBRARY = {
    "__init__.py": "def __getattr__(name):\n    from lib.lazy import Lazy",
    "lazy.py": "",
    "top.py": "if TYPE_CHECKING:\n    import lib.lazy",
    "part/__init__.py": "from .inner import thing",
    "part/inner.py": 'from . import other\ndef late():\n    from ..top import x\nopen("words.txt")',
    "part/other.py": "",
    "part/words.txt": "",
    "part/unused.py": "",
}
PART = {"top.py", "part/__init__.py", "part/inner.py", "part/other.py", "part/words.txt"}


@pytest.mark.parametrize(
    ("statement", "files"),
    [
        ("from lib.part import thing", PART),
        ("from lib import part", PART),
        ("import lib.part.unused", {*PART, "part/unused.py"}),
        ("from lib.top import x", {"top.py"}),
        ("from lib import Lazy", {"lazy.py"}),
        ("import lib", {"lazy.py"}),
        ("import beside", {"../tasks/beside.py", "top.py"}),
    ],
)
def test_every_form_of_import_is_followed(tmp_path, statement, files):
    scripts = {"../tasks/stage.py": statement, "../tasks/beside.py": "import lib.top"}
    for name, source in (LIBRARY | scripts).items():
        (path := (tmp_path / "lib" / name).resolve()).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
    expected = {(tmp_path / "lib" / name).resolve() for name in {"__init__.py", *files}}
    assert set(code_of(tmp_path / "tasks" / "stage.py", tmp_path / "lib")) == expected


def test_an_edit_to_a_script_or_to_what_it_imports_changes_its_fingerprint(tmp_path):
    scripts = "obverse/template/tasks"  # where a wheel has them
    shutil.copytree(PACKAGE, tmp_path / "obverse")
    shutil.copytree(ROOT / "tasks", tmp_path / scripts)
    create_project(project := tmp_path / "project")

    def after_editing(*files):
        for file in files:
            with (tmp_path / file).open("a") as source:
                source.write("# edited\n")
        command(project, "obverse", "stage", "preflight", PYTHONPATH=str(tmp_path))
        return (project / "data" / "fingerprints" / "code" / "offsets").read_text()

    first = after_editing("obverse/research/dca/joint.py")
    assert "research/dca" not in first
    second = after_editing(f"{scripts}/offsets.py", "obverse/offsets/plan.py")
    changed = {line.split()[1] for line in set(second.splitlines()) - set(first.splitlines())}
    assert changed == {"tasks/offsets.py", "offsets/plan.py"}
