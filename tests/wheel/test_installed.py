"""The README's commands, outside the checkout, against the built wheel and against a git URL."""

import os
import re
import shutil
import subprocess
import sysconfig
import venv

import pytest

from tests.samples import ROOT, read_csv
from tests.wheel.building import copy_of_source, git_url, wheel

pytestmark = pytest.mark.wheel


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_readme_works_when_installed(tmp_path, package):
    source = copy_of_source(tmp_path / "source")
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
    assert not any((tmp_path / "full" / code).exists() for code in ("tasks", "flows"))

    work = tmp_path / "work"
    shutil.copytree(tmp_path / "full" / "examples", work / "examples")
    commands = re.sub(r"(?m)^(pip|make) .*", "", "".join(blocks("sh")))
    assert "Yes, your pairs helped" in shell(commands, work)
    assert "recommended" in {
        row["method"] for row in read_csv(work / "project" / "results" / "model.csv")
    }
    [example] = blocks("python")
    (work / "example.py").write_text(example)
    assert "Sent from my iPhone" in shell("python example.py", work)
