"""The two forms in which Obverse is installed outside a checkout: a wheel, and a git URL."""

import shutil
import subprocess
import sys
import zipfile

from tests.samples import ROOT


def copy_of_source(folder):
    """The checkout as it is now, without what is built or cached in it."""
    made = shutil.ignore_patterns("*.so", "*.egg-info", "__pycache__")

    def left_out(parent, names):
        if parent == str(ROOT / ".dvc"):
            return set(names) - {"plots"}
        patterns = (".*", "build", "data", "node_modules") if parent == str(ROOT) else ()
        return made(parent, names) | shutil.ignore_patterns(*patterns)(parent, names) - {".dvc"}

    return shutil.copytree(ROOT, folder, ignore=left_out)


def wheel(source, folder, subdirectory=""):
    """Built from the source distribution, as an installer would build it."""
    build = [sys.executable, "-m", "build", "--outdir", folder, source / subdirectory]
    subprocess.run(build, check=True)
    [built] = folder.glob("*.whl")
    names = zipfile.ZipFile(built).namelist()
    assert {name.partition("/")[0] for name in names if ".dist-info/" not in name} == {"obverse"}
    assert "obverse/review/static/main.js" in names
    return str(built)


def git_url(source, _, subdirectory=""):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*identity, "commit", "--message", "test"]):
        subprocess.run(["git", *step], cwd=source, check=True)
    return f"git+{source.as_uri()}" + (subdirectory and f"#subdirectory={subdirectory}")
