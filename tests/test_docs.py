"""The manual's commands and Python examples run as they are written, and its links lead somewhere.

Each line of a shell block and each Python block is run here, or is in `NOT_RUN` with the reason.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from ruamel.yaml import YAML
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from typer.main import get_command

from obverse.cli import app
from obverse.pipeline.workspace import resolve
from obverse.research.kinds import Settings
from tests.cli.test_reader import HEADER, TRAINING
from tests.samples import PAIRS, REVIEWS, ROOT, read_csv, shortcut_vectors, write_csv

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = get_command(app).commands
TICKETS = ROOT / "examples" / "tickets.csv"

# Of these, the calls of `obverse` are still parsed.
NOT_RUN = {
    r"pip install|make ": "They install Obverse and run these tests, as .ci/run does.",
    r"cd \w+$|export |set -a": "They only prepare the next command.",
    r"obverse run --(preset|study)": "A study takes from minutes to hours.",
    r"obverse run": "It starts a flow. tests/wheel/test_installed.py runs the README's.",
    r"obverse (ui|deploy|worker)": "They need servers. tests/services starts real ones.",
    r"obverse review": "It serves until it is stopped. tests/review drives it in a browser.",
    r"mlflow models serve|curl ": "They need a registered model, which tests/pipeline serves.",
    r"docker |kubectl |prefect work-pool": "There is no container engine or cluster.",
    r"obverse .*--llm-url": "It needs a language model's server, which tests/editing has.",
    r"(?s).*DocBin": "spaCy is no dependency of Obverse's.",
}
TESTED_APART = {
    "README": "tests/wheel/test_installed.py runs it against the built wheel.",
    "comparisons": "tests/pipeline/test_comparison.py runs it, with the real DVC and MLflow.",
    "cure": "It needs torch, so its test below is among the slow ones.",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def shell_lines(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


def is_run(code):
    return not any(re.match(pattern, code) for pattern in NOT_RUN)


def run_commands(page, cli):
    for line in shell_lines(page):
        call = re.fullmatch(r"(?:echo (.*) \| )?obverse (.*)", line.replace("$MODEL", "my-model"))
        assert call or not is_run(line), f"Nothing runs {line!r}, and NOT_RUN does not say why."
        name, *arguments = shlex.split(call[2], comments=True) if call else [None]
        if is_run(line):
            done = cli(name, *arguments, stdin=(call[1] or "").encode())
            # These pages judge the reader's own model, whose stand-in need not pass.
            may_fail = (page.stem, name) in {("audit", "test"), ("cure", "cure")}
            assert done.code in ((0, 1) if may_fail else (0,)), (line, done)
        elif name:
            parse(name, arguments)


def parse(name, arguments):
    given = COMMANDS[name].make_context(name, arguments).params
    if name == "run":
        assert resolve(Settings, ROOT, given["preset"], given["edits"] or (), given["study"])[1]


def run_examples(page, names):
    for block in filter(is_run, blocks(page, "python")):
        exec(block, names)


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language) and page.stem not in TESTED_APART]
    slow = {"walkthrough": pytest.mark.services}  # it loads the masked editor, and exports
    marked = [pytest.param(page, marks=slow.get(page.stem, ()), id=page.stem) for page in pages]
    return pytest.mark.parametrize("page", marked)


def columns(file):
    return [[row[name] for row in read_csv(file)] for name in ("text", "label")]


@pytest.fixture
def own_model():
    return make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(*columns(TICKETS))


@pytest.fixture
def readers_files(tmp_path, monkeypatch, model_folder, own_model):
    """Stand-ins for the files that the manual supposes its reader to have."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(model_folder, "model")
    copies = {"train": TICKETS, "test": TICKETS, "dev": REVIEWS, "pairs": PAIRS}
    for name, file in copies.items():
        shutil.copy(file, f"{name}.csv")
    rows = [
        (text, "good" if label == "positive" else "bad")
        for text, label in zip(*columns(REVIEWS), strict=True)
    ]
    write_csv(tmp_path / "reviews.csv", [("text", "label"), *rows[:20]])
    write_csv(tmp_path / "news.csv", [(label, "A title", text) for text, label in rows])
    tags = [
        (text, f"{label}; urgent" if "?" in text else label)
        for text, label in zip(*columns(TICKETS), strict=True)
    ]
    write_csv(tmp_path / "tags.csv", [("text", "label"), *tags])
    write_csv(tmp_path / "claims.csv", [HEADER, *TRAINING[:16]])
    monkeypatch.setattr("builtins.model", own_model, raising=False)
    (tmp_path / "mine.py").write_text(blocks(ROOT / "docs" / "audit.md", "python")[0])
    yield
    sys.modules.pop("mine", None)


@pages_with("sh")
def test_each_command_of_a_page_runs(page, readers_files, cli):
    run_commands(page, cli)


@pages_with("python")
def test_each_python_example_of_a_page_runs(page, readers_files, own_model):
    (vectors, classes), pairs, _ = shortcut_vectors(0)
    names = {"model": own_model, "vectors": vectors, "classes": classes}
    names["texts"], names["labels"] = columns(TICKETS)
    names["test_texts"], names["test_labels"] = columns(ROOT / "examples" / "tickets-test.csv")
    sides = "original_vectors", "original_labels", "revised_vectors", "revised_labels"
    run_examples(page, names | dict(zip(sides, pairs, strict=True)))


@pytest.mark.services
def test_the_page_on_curing_runs_with_a_tiny_model(tmp_path, monkeypatch, cli):
    from tests.tuning.tiny_classifiers import save_classifier, tickets, write_rows

    monkeypatch.chdir(tmp_path)
    save_classifier(tmp_path / "my-model")
    for seed, name in enumerate(("train", "labelled", "dev", "test")):
        write_rows(tmp_path / f"{name}.csv", *tickets(60, seed))
    run_commands(ROOT / "docs" / "cure.md", cli)
    run_examples(
        ROOT / "docs" / "cure.md", dict(zip(("texts", "labels"), tickets(60), strict=True))
    )
    assert (tmp_path / "cured" / "model.safetensors").is_file()


def test_each_reason_not_to_run_something_is_still_needed():
    shown = [code for page in PAGES for code in (*shell_lines(page), *blocks(page, "python"))]
    assert [one for one in NOT_RUN if not any(re.match(one, code) for code in shown)] == []


def test_the_job_for_github_actions_runs(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    files = {"tickets.csv": "train.csv", "tickets-test.csv": "test.csv", "signatures.txt": "."}
    for name, target in files.items():
        shutil.copy(ROOT / "examples" / name, target)
    cli("train", "train.csv", "--out", "released")
    steps = YAML().load(blocks(ROOT / "docs" / "gate.md", "yaml")[0])["jobs"]["gate"]["steps"]
    install, *lines, summary = (step["run"] for step in steps if "run" in step)
    assert (ROOT / install.partition("subdirectory=")[2].strip('"') / "pyproject.toml").is_file()
    assert [cli(*shlex.split(line)[1:]).code for line in lines] == [0, 0, 0]
    subprocess.run(summary, shell=True, env=os.environ | {"GITHUB_STEP_SUMMARY": "summary"})
    assert (tmp_path / "summary").read_text().startswith("## Passed")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_each_flag_preset_benchmark_and_link_in_a_page_exists(page):
    text = page.read_text(encoding="utf-8")
    for name, rest in re.findall(r"`obverse ([a-z]+)([^`]*)`", text):
        flags = {flag for one in COMMANDS[name].params for flag in one.opts + one.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags, name
    for arguments in re.findall(r"`obverse run (--preset [a-z_]+[^`]*)`", text):
        parse("run", shlex.split(arguments))
    for target in re.findall(r"(?m)(?:`|^)make ([a-z-]+)(?:`| +[A-Z#])", text):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()
    for names in re.findall(r'(?:NAMES=|-m benchmarks )("[a-z_ ]+"|[a-z_]+)', text):
        assert all((ROOT / "benchmarks" / f"{n}.py").is_file() for n in names.strip('"').split())
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
