"""What `obverse upgrade` does to a project's files. tests/release runs the upgraded projects."""

import shutil
from pathlib import Path

import pytest

from obverse.errors import ObverseError
from obverse.pipeline.graph import exclusive, read_graph
from obverse.pipeline.project import current_graph
from obverse.pipeline.settings import read_yaml
from obverse.pipeline.upgrade import upgrade_if_unedited
from obverse.pipeline.workspace import resolve
from obverse.research.kinds import Settings
from tests.release.stored import FIRST, RELEASES, SECOND, unpack
from tests.samples import ROOT

EDIT = b"# My own change.\n"
OWN_STAGES = """
  # Sends the report.
  deps:
    cmd: python tasks/fetch.py  # my own script, under a name that Obverse has too
    deps: [tasks/fetch.py, tasks/report.py, data/report.html]
  again:
    desc: Runs tasks/train.py with one thread.
    cmd: OMP_NUM_THREADS=1 .venv/bin/python3 -u ./tasks/train.py model
    deps:
      - "tasks/train.py"  # the script
"""
OWN_STAGES_UPGRADED = """
  # Sends the report.
  deps:
    cmd: python tasks/fetch.py  # my own script, under a name that Obverse has too
    deps: [tasks/fetch.py, data/report.html]
  again:
    desc: Runs tasks/train.py with one thread.
    cmd: OMP_NUM_THREADS=1 obverse stage train model
    deps: []
      # the script
"""


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.name != "run.lock")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def append(file, more):
    file.write_bytes(file.read_bytes() + more)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return unpack(SECOND, "project", tmp_path)


@pytest.mark.parametrize(
    ("release", "name"),
    [*((r, name) for r in RELEASES for name in ("project", "template")), (SECOND, "comparison")],
)
@pytest.mark.parametrize("edited_graph", [False, True])
def test_a_project_gets_todays_stages_and_keeps_all_but_our_code(
    tmp_path, release, name, edited_graph
):
    project = unpack(release, name, tmp_path)
    append(project / "dvc.yaml", EDIT * edited_graph)
    before, settings = contents(project), resolve(Settings, project)[0]
    stages = set(read_yaml(project / "dvc.yaml")["stages"])
    upgrade_if_unedited(project)

    graph = read_yaml(project / "dvc.yaml")
    assert graph == current_graph(project)
    assert stages <= set(graph["stages"])
    assert resolve(Settings, project)[0].model_dump() == settings.model_dump()
    assert not any((project / folder).exists() for folder in ("tasks", "flows", "edited-scripts"))
    after, ours = contents(project), ("tasks/", "flows/", "infra/", "dvc.yaml", "params.yaml")
    changed = [f for f in before if before[f] != after.get(f) and not f.startswith(ours)]
    assert all(file.endswith("/artifacts/served.py") for file in changed)
    assert ".dvc/plots/lines.json" in after


def test_a_full_project_of_the_first_release_gains_comparisons_and_todays_infra(tmp_path):
    project = unpack(FIRST, "template", tmp_path)
    append(project / "infra" / "compose.yaml", EDIT)
    before = contents(project)
    upgrade_if_unedited(project)
    assert contents(project / "infra") == contents(ROOT / "infra") | {
        "compose.yaml": before["infra/compose.yaml"]
    }
    assert "compare" in read_yaml(project / "dvc.yaml")["stages"]
    assert "embed@imdb" in read_graph(project, ["imdb"])
    old, new = (one["params.yaml"].decode().splitlines() for one in (before, contents(project)))
    assert [line for line in new if line != "  comparisons: {}"] == old


def test_an_edited_script_stops_a_run_and_is_set_aside_by_upgrade(project, cli):
    append(project / "tasks" / "train.py", EDIT)
    append(project / "flows" / "pipeline.py", EDIT)
    before = contents(project)
    for command in ("run", "deploy"):
        done = cli(command)
        assert done.code == 2
        assert "edited flows/pipeline.py, tasks/train.py. Run `obverse upgrade`" in done.err
    assert contents(project) == before

    done = cli("upgrade")
    assert done.code == 0, done.err
    for name in ("flows/pipeline.py", "tasks/train.py"):
        assert f"edited-scripts/{name}" in done.out
        assert (project / "edited-scripts" / name).read_bytes() == before[name]
    assert not (project / "tasks").exists()

    upgraded = contents(project)
    assert cli("upgrade").out == "This project is up to date.\n"
    assert contents(project) == upgraded


def test_a_script_that_was_set_aside_before_is_not_overwritten(project, cli):
    append(project / "tasks" / "train.py", EDIT)
    folder = project / "edited-scripts" / "tasks"
    folder.mkdir(parents=True)
    (folder / "train.py").write_bytes(b"earlier")
    assert "edited-scripts/tasks/train-2.py" in cli("upgrade").out
    assert (folder / "train.py").read_bytes() == b"earlier"
    assert (folder / "train-2.py").read_bytes().endswith(EDIT)


def test_line_ends_that_git_converted_are_no_edit(project):
    for file in (project / "dvc.yaml", *project.glob("tasks/*"), *project.glob("flows/*")):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    upgrade_if_unedited(project)
    assert not (project / "tasks").exists()
    assert read_yaml(project / "dvc.yaml") == current_graph(project)


def test_the_users_own_stages_and_scripts_stay(project):
    own = {"fetch.py": b"print('mine')\n", "notes.txt": b"Mine too.\n"}
    for name, content in own.items():
        (project / "tasks" / name).write_bytes(content)
    append(project / "dvc.yaml", OWN_STAGES.encode())
    work = shutil.copytree(project / "tasks", project / ".obverse" / "work" / "cpu" / "tasks")
    upgrade_if_unedited(project)
    assert contents(project / "tasks") == contents(work) == own
    assert (project / "dvc.yaml").read_text().endswith(OWN_STAGES_UPGRADED)
    assert read_graph(project, ["model"])["deps"] == ["report"]


def test_an_unknown_use_of_a_script_is_refused_before_any_change(project, cli):
    append(project / "dvc.yaml", b"  profile:\n    cmd: python -m cProfile tasks/train.py model\n")
    before, done = contents(project), cli("upgrade")
    assert done.code == 2
    assert "`cmd: python -m cProfile tasks/train.py model`" in done.err
    assert contents(project) == before


@pytest.mark.parametrize("deletions", [0, 1, 4])
def test_an_interrupted_upgrade_is_completed(project, cli, deletions):
    append(project / "tasks" / "train.py", EDIT)
    script, unlink = (project / "tasks" / "train.py").read_bytes(), Path.unlink
    allowed = iter(range(deletions))

    def failing(file, **options):
        if next(allowed, None) is None:
            raise OSError("interrupted")
        unlink(file, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "unlink", failing)
        assert cli("upgrade").err == "Error: interrupted\n"
    assert "edited-scripts/tasks/train.py" in cli("upgrade").out
    assert (project / "edited-scripts" / "tasks" / "train.py").read_bytes() == script
    assert not (project / "tasks").exists()
    assert read_yaml(project / "dvc.yaml") == current_graph(project)


def test_a_run_in_progress_keeps_its_scripts(project, cli):
    before = contents(project)
    with exclusive(project, 0):
        assert "The other run has not finished" in cli("upgrade", "--wait", 0).err
    assert contents(project) == before


def test_a_folder_that_is_no_project_is_refused(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = cli("upgrade")
    assert (done.code, list(tmp_path.iterdir())) == (2, [])
    assert "has no dvc.yaml" in done.err


def test_a_checkout_of_obverse_keeps_its_scripts(tmp_path, cli, monkeypatch):
    checkout = unpack(SECOND, "template", tmp_path)
    (checkout / "obverse").mkdir()
    (checkout / "obverse" / "__init__.py").touch()
    before = contents(checkout)
    with pytest.raises(ObverseError, match="source of an earlier Obverse"):
        upgrade_if_unedited(checkout)
    assert contents(checkout) == before

    shutil.copy(ROOT / "dvc.yaml", checkout)
    monkeypatch.chdir(checkout)
    assert cli("upgrade").out == "This project is up to date.\n"
    assert contents(checkout).keys() == before.keys()


def test_scripts_behind_a_link_are_left_alone(project, tmp_path_factory):
    shared = (project / "tasks").rename(tmp_path_factory.mktemp("shared") / "tasks")
    (project / "tasks").symlink_to(shared)
    before = contents(shared)
    upgrade_if_unedited(project)
    assert contents(shared) == before
    assert read_yaml(project / "dvc.yaml") == current_graph(project)
