"""The manual's commands and examples run as they are written, and its links lead somewhere.

A command that starts a server or a flow is only parsed here. `make test-services` runs its kind,
and `make test-wheel` runs the README. So is `cure`, which tests/tuning runs on tiny models.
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

PAGES = sorted((ROOT / "docs").glob("*.md"))
COMMANDS = get_command(app).commands
NEED_SERVERS = {"run", "table", "ui", "deploy", "worker", "review", "--llm-url"}
TOO_SLOW = {"cure"}
PUBLIC_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TICKETS = ROOT / "examples" / "tickets.csv"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.S)


def commands(page):
    """The arguments of each call of `obverse` on the page, and its standard input."""
    script = "".join(blocks(page, "sh")).replace("\\\n", "").replace("$MODEL", PUBLIC_MODEL)
    for typed, line in re.findall(r"^(?:echo (.*) \| |cd .* && )?obverse (.*)", script, re.M):
        yield shlex.split(line, comments=True), typed.encode()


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
    write_csv(tmp_path / "claims.csv", [HEADER, *TRAINING[:16]])
    monkeypatch.setattr("builtins.model", own_model, raising=False)
    (tmp_path / "mine.py").write_text(blocks(ROOT / "docs" / "audit.md", "python")[0])
    yield
    sys.modules.pop("mine", None)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(commands(page)) and page.stem != "comparisons"],
    ids=lambda page: page.stem,
)
def test_each_command_of_a_page_runs(page, readers_files, cli):
    """docs/comparisons.md has a test of its own."""
    for (name, *arguments), typed in commands(page):
        if (NEED_SERVERS | TOO_SLOW).isdisjoint([name, *arguments]):
            done = cli(name, *arguments, stdin=typed)
            # The audit's page tests models that are not cured, and they may fail.
            assert done.code in ((0, 1) if (name, page.stem) == ("test", "audit") else (0,)), done
        else:
            given = COMMANDS[name].make_context(name, arguments).params
            if name == "run":
                assert resolve(
                    Settings, ROOT, given["preset"], given["edits"] or (), given["study"]
                )[1]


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


def test_the_python_examples_run(own_model):
    (texts, labels), tested = columns(TICKETS), columns(ROOT / "examples" / "tickets-test.csv")
    names = {"model": own_model, "texts": texts, "labels": labels}
    names["test_texts"], names["test_labels"] = tested
    exec(blocks(ROOT / "docs" / "audit.md", "python")[1], names)
    assert "Sent from my iPhone" in names["shortcuts"]
    names["new_texts"] = columns(REVIEWS)[0]
    exec(blocks(ROOT / "docs" / "production.md", "python")[0], names)
    assert names["found"].differs

    (vectors, labels), pairs, _ = shortcut_vectors(0)
    sides = "original_vectors", "original_labels", "revised_vectors", "revised_labels"
    names = {"vectors": vectors, "labels": labels, **dict(zip(sides, pairs, strict=True))}
    exec(blocks(ROOT / "docs" / "commands.md", "python")[0], names)
    assert len(names["more_vectors"]) > len(vectors)


@pytest.mark.parametrize("page", [ROOT / "README.md", *PAGES], ids=lambda page: page.stem)
def test_each_flag_and_link_in_a_page_exists(page):
    text = page.read_text(encoding="utf-8")
    for name, rest in re.findall(r"`obverse ([a-z]+)([^`]*)`", text):
        flags = {flag for one in COMMANDS[name].params for flag in one.opts + one.secondary_opts}
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags, name
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one).replace(" ", "-") for one in headings]
