"""The files that make a pipeline project. `setup.py` runs this file alone, so it imports little."""

import shutil
from pathlib import Path

PARTS = ("dvc.yaml", "params.yaml", "presets", "tasks", "flows", "infra", "examples")


def template_folder() -> Path:
    """The folder that holds the template: a copy inside an installed wheel, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "template" if (package / "template").is_dir() else package.parent


def copy_template(source: Path, target: Path, parts: tuple[str, ...] = PARTS) -> None:
    """Copy the files and folders named in `parts` from `source` to `target`, if they exist."""
    target.mkdir(parents=True, exist_ok=True)
    for part in parts:
        if (source / part).is_dir():
            unwanted = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source / part, target / part, ignore=unwanted, dirs_exist_ok=True)
        elif (source / part).exists():
            shutil.copyfile(source / part, target / part)
