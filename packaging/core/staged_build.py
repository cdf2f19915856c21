"""The build backend of obverse-core: setuptools, run on a temporary copy of the source.

setuptools takes no file from outside a project's folder, and symbolic links fail on Windows.
The copy names setuptools as its backend, so the source distribution builds without this file.
"""

import re
import runpy
import shutil
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from setuptools import build_meta

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


def _stage(folder: Path) -> None:
    built = shutil.ignore_patterns("__pycache__", "*.so", "*.pyd")
    shutil.copytree(ROOT / "obverse", folder / "obverse", ignore=built)
    runpy.run_path(str(ROOT / "obverse/pipeline/template.py"))["copy_template"](ROOT, folder)
    for name in ("LICENSE", "MANIFEST.in", "README.md", "setup.py"):
        shutil.copyfile(ROOT / name, folder / name)
    settings = (HERE / "pyproject.toml").read_text("utf-8")
    settings = re.sub(r'"staged_build"\nbackend-path.*', '"setuptools.build_meta"', settings)
    (folder / "pyproject.toml").write_text(settings, "utf-8")


def _build(hook: Callable[..., str], out: str, *arguments: Any, **options: Any) -> str:
    out = str(Path(out).resolve())
    with TemporaryDirectory() as folder, chdir(folder):
        _stage(Path(folder))
        return hook(out, *arguments, **options)


build_sdist = partial(_build, build_meta.build_sdist)
build_wheel = partial(_build, build_meta.build_wheel)
