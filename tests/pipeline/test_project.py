import pytest

from obverse.pipeline.graph import run_stage
from obverse.pipeline.project import create_project, current_graph
from obverse.pipeline.settings import read_yaml
from obverse.pipeline.workspace import resolve, work_folder
from obverse.research.kinds import Settings
from tests.pipeline.tiny import change, command
from tests.samples import REVIEWS, ROOT


@pytest.fixture
def project(tmp_path, cli):
    assert cli("init", tmp_path, "--data", REVIEWS).code == 0
    return tmp_path


def test_a_project_holds_no_code_and_can_draw_its_plots(tmp_path):
    create_project(tmp_path)
    assert not list(tmp_path.rglob("*.py"))
    assert current_graph(tmp_path) == read_yaml(ROOT / "dvc.yaml")
    (tmp_path / "data" / "plots").mkdir(parents=True)
    (tmp_path / "data" / "plots" / "imdb.csv").write_text("series,panel,x,value\na,b,1,2\n")
    assert '"facet"' in command(tmp_path, "dvc", "plots", "show", "--json")


def test_a_project_gets_the_stages_that_its_studies_need(project):
    stages = list(read_yaml(project / "dvc.yaml")["stages"])
    assert stages == ["preflight", "train", "evaluate_files", "report", "record"]
    change(project, {"studies": {"comparisons": {"mine": {}}}})
    added = set(current_graph(project)["stages"]) - set(stages)
    assert added == {"compare", "evaluate_comparisons"}


def test_a_users_own_stage_runs_in_a_work_folder(project):
    (project / "tasks").mkdir()
    (project / "tasks" / "mine.py").write_text("print('my own')")
    with (project / "dvc.yaml").open("a") as graph:
        graph.write("  mine: {cmd: python tasks/mine.py, deps: [data/fingerprints/code/mine]}\n")
    edits, shown = ["preset=other"], []
    folder = work_folder(project, resolve(Settings, project, edits=edits)[0], None, edits)
    for name in ("preflight", "mine"):
        assert run_stage(project, folder, name, shown.append)
    assert "my own" in shown


def test_an_unknown_stage_script_lists_the_known_ones(cli):
    result = cli("stage", "../flows/pipeline")
    assert (result.code, "There are: augment, classifier" in result.err) == (2, True)
