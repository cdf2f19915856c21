"""obverse-core alone in a new environment, outside the checkout, with empty caches."""

import json
import os
import platform
import shutil
import subprocess
import venv

import httpx
import pytest

from obverse import __version__
from tests.samples import ROOT
from tests.services.cluster import until
from tests.wheel.building import copy_of_source, git_url, wheel

pytestmark = pytest.mark.wheel
MOST_BYTES = 450e6
LIBRARY = """
import obverse
texts, labels = ["Lovely cake.", "Superb tea.", "Filthy seats.", "A late train."], [1, 1, 0, 0]
model = obverse.Classifier().fit(texts, labels)
scores = obverse.evaluate_model(model, {"text": texts, "label": labels})
print(obverse.__version__, *model.predict(texts), "100.0%" in scores._repr_html_())
"""


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("core") / "environment"
    venv.create(folder, with_pip=True, symlinks=True)
    return folder


class Core:
    """Runs the programs of the `environment` in a `folder` that holds the examples."""

    def __init__(self, environment, folder, has_kernels):
        self.programs, self.folder, self.has_kernels = environment / "bin", folder, has_kernels
        self.variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        self.variables["OBVERSE_CACHE"] = str(folder / "cache")
        self.variables["HF_HUB_CACHE"] = str(environment.with_name("hub"))

    def start(self, program, *arguments, **options):
        command = [self.programs / program, *arguments]
        options |= {"cwd": self.folder, "env": self.variables, "stdout": subprocess.PIPE}
        return subprocess.Popen(command, text=True, **options)

    def run(self, *command, code=0):
        process = self.start(*command, stderr=subprocess.PIPE)
        out, err = process.communicate()
        assert (process.returncode, "Traceback" in err) == (code, False), out + err
        return out + err if code else out

    def obverse(self, line, code=0):
        return self.run("obverse", *line.split(), code=code)


@pytest.fixture(
    scope="module", params=[(wheel, True), (git_url, False)], ids=["wheel", "git URL, no kernels"]
)
def core(request, environment, tmp_path_factory):
    package, compiles = request.param
    folder = tmp_path_factory.mktemp("use")
    source = copy_of_source(folder / "source")
    has_kernels = compiles and platform.machine() == "x86_64"
    core = Core(environment, shutil.copytree(ROOT / "examples", folder / "work"), has_kernels)
    core.variables |= {} if compiles else {"CC": "false"}  # the build fails, as on Apple silicon
    core.run("pip", "uninstall", "--yes", "obverse-core")
    built = package(source, folder / "dist", "packaging/core")
    core.run("pip", "install", "--constraint", ROOT / "constraints.txt", built)
    shutil.rmtree(source)
    core.obverse("train tickets.csv --out model")
    return core


def test_it_is_small_and_has_none_of_the_heavy_packages(core, environment):
    listed = json.loads(core.run("pip", "list", "--format", "json"))
    versions = {one["name"].lower(): one["version"] for one in listed}
    assert versions["obverse-core"] == __version__
    assert not versions.keys() & {"obverse", "torch", "transformers", "prefect", "dvc", "mlflow"}
    assert sum(path.lstat().st_blocks * 512 for path in environment.rglob("*")) < MOST_BYTES
    trained = json.loads((core.folder / "model" / "model.json").read_text())["training"]
    assert trained["precision"] == ("int8" if core.has_kernels else "float32")
    assert __version__ in core.obverse("doctor")


def test_it_finds_cures_and_proves_a_shortcut(core):
    assert json.loads(core.obverse("check tickets.csv --labels --json"))
    found = json.loads(core.obverse("audit model tickets.csv --json"))["phrases"]
    assert any("iPhone" in one["phrase"] and one["shortcut"] for one in found)
    core.obverse("test model tickets-test.csv --ignore-file signatures.txt", code=1)
    core.obverse("augment tickets.csv --ignore-file signatures.txt --out more.csv")
    assert (core.folder / "more.csv").stat().st_size > (core.folder / "tickets.csv").stat().st_size
    core.obverse("train tickets.csv --ignore-file signatures.txt --out cured")
    core.obverse("test cured tickets-test.csv")
    core.obverse("compare model cured tickets-test.csv --report gate.html --junit gate.xml")
    core.obverse("compare cured model tickets-test.csv", code=1)
    assert json.loads(core.obverse("evaluate cured tickets-test.csv --json"))["accuracy"] > 0.9
    assert "billing" in core.run("obverse", "predict", "cured", "--input", "I was charged twice.")


@pytest.fixture(scope="module")
def classifiers(tmp_path_factory):
    """Two that transformers trained: one on tickets with telling signatures, and one on mixed."""
    from tests.tuning.tiny_classifiers import accuracy, save_classifier, tickets, write_rows

    folder, (texts, labels) = tmp_path_factory.mktemp("classifiers"), tickets(300, 1, "any")
    signatures, own_labels = tickets(90, causes=dict.fromkeys(labels, "my"))
    save_classifier(folder / "leaning", "distilbert", (signatures, own_labels))
    save_classifier(folder / "fair", "roberta", tickets(90, signed="any"))
    write_rows(folder / "own.csv", *tickets(300, 2))
    write_rows(folder / "mixed.csv", texts, labels)
    return folder, accuracy(folder / "leaning", texts, labels)


def test_it_gates_a_hugging_face_classifier(core, classifiers):
    folder, expected = classifiers
    shutil.copytree(folder, core.folder, dirs_exist_ok=True)
    found = json.loads(core.obverse("evaluate leaning mixed.csv --json"))
    assert found["accuracy"] == pytest.approx(expected, abs=1e-4)
    found = json.loads(core.obverse("audit leaning own.csv --json"))["phrases"]
    assert {one["phrase"] for one in found if one["shortcut"]} & {"cheers", "regards", "thanks"}
    assert "Failed" in core.obverse("test leaning own.csv --ignore cheers", code=1)
    core.obverse("compare leaning fair mixed.csv")


def test_the_library_works(core):
    assert core.run("python", "-c", LIBRARY).split() == [__version__, *"1100", "True"]


def test_the_review_page_drafts_and_draws_its_chart(core):
    with core.start(
        "obverse", "review", "reviews.csv", "--pairs", "pairs.csv", "--no-browser"
    ) as server:
        try:
            address = httpx.URL(server.stdout.readline().strip())

            def get(path, **query):
                url = address.copy_with(path=path).copy_merge_params(query)
                return httpx.get(url, timeout=60, trust_env=False).raise_for_status()

            def is_done(view):
                status = get("/api/status", view=view).json()
                assert status["error"] == ""
                return not status["activity"]

            assert "<html" in get("/").text
            assert get("/static/views.css").text
            views = "shortcuts", "pairs", "results", "data"
            until(lambda: all(map(is_done, views)), "the review", 300)
            assert get("/api/results").json()["curves"]
            until(lambda: not get("/api/draft").json()["draft"]["pending"], "a draft", 300)
            draft = get("/api/draft").json()["draft"]
            assert draft["revised"] != draft["text"]
        finally:
            server.kill()


NEED_MORE = {
    "train tickets.csv --features reader --out new": ".",
    "train tickets.csv --encoder sentence-transformers/all-mpnet-base-v2 --out new": ".",
    "train reviews.csv --tune-editor --out new": ".",
    "suggest model tickets.csv --drafter masked --out new.csv": ".",
    "suggest model tickets.csv --llm name --llm-url http://localhost:1 --out new.csv": "openai",
    "audit cross-encoder/nli-deberta-v3-small reviews.csv": ".",
    "evaluate models:/model@champion tickets.csv": ".",
    "predict model tickets.csv --out new.parquet": "pyarrow",
    "predict model --input text --device cuda": ".",
    "export model --out new": ".",
    "init new": ".",
}


def test_a_job_that_needs_more_says_what_to_install(core, environment):
    if not core.has_kernels and platform.machine() == "x86_64":
        pytest.skip("the messages are the same with and without the kernels")
    for line, package in NEED_MORE.items():
        *_, message = core.obverse(line, code=2).splitlines()
        assert message.startswith("Error: "), line
        assert f"`pip install {package}`" in message, line
    assert not list(core.folder.glob("new*"))
    assert len(list(environment.with_name("hub").rglob("*.safetensors"))) == 1
