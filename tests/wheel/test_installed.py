"""The README's commands, outside the checkout, against the built wheel and against a git URL."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

from tests.samples import ROOT, read_csv

pytestmark = pytest.mark.wheel


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


def not_source(folder, names):
    made = shutil.ignore_patterns(
        ".*", "build", "node_modules", "*.so", "*.egg-info", "__pycache__"
    )(folder, names)
    return made | ({"data"} if Path(folder) == ROOT else set())


def wheel(source, folder):
    """Built from the source distribution, as an installer would build it."""
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, source], check=True)
    [built] = folder.glob("*.whl")
    names = zipfile.ZipFile(built).namelist()
    assert {name.partition("/")[0].partition("-")[0] for name in names} == {"obverse"}
    assert "obverse/review/static/main.js" in names
    return str(built)


def git_url(source, _):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*identity, "commit", "--message", "test"]):
        subprocess.run(["git", *step], cwd=source, check=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_readme_works_when_installed(tmp_path, package):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=not_source)
    environment = tmp_path / "environment"
    venv.create(environment)
    # The dependencies are borrowed from this environment. Its editable Obverse is not, since
    # Python reads no .pth file in a folder that another .pth file added.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = environment / "bin" / "python"
    install = [python, "-m", "pip", "install", "--no-deps", "--ignore-installed"]
    subprocess.run([*install, package(source, tmp_path / "dist")], check=True)
    shutil.rmtree(source)

    def shell(script, folder):
        variables = os.environ | {"PATH": f"{python.parent}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.check_output(
            ["bash", "-ec", script], cwd=folder, env=variables, text=True
        )

    assert shell("python -c 'import obverse; print(obverse.__file__)'", tmp_path).startswith(
        str(packages)
    )
    shell("obverse init full", tmp_path)
    assert "diffusion@sst2" in shell("python -m dvc stage list", tmp_path / "full")
    assert (tmp_path / "full" / "presets" / "paper.yaml").exists()

    work = tmp_path / "work"
    shutil.copytree(tmp_path / "full" / "examples", work / "examples")
    [commands] = [block for block in blocks("sh") if block.startswith("obverse")]
    assert "Yes, your pairs helped" in shell(commands, work)
    assert "recommended" in {
        row["method"] for row in read_csv(work / "project" / "results" / "model.csv")
    }
    [example] = blocks("python")
    (work / "example.py").write_text(example)
    assert "positive" in shell("python example.py", work)
