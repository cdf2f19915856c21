"""The pipeline's files that lie outside the package in a checkout, and inside it in a wheel.

`setup.py` runs this file alone, so it imports nothing of Obverse.
"""

import shutil
from pathlib import Path

PLOTS = ".dvc/plots"
"""The folder in which DVC finds the template that the stages name for their plots."""

PROJECT_PARTS = ("dvc.yaml", "params.yaml", PLOTS, "presets", "infra", "examples")
"""What `obverse init` copies. The code in `tasks/` and `flows/` runs where it is installed."""


def template_folder() -> Path:
    """The folder that holds these files: a copy inside an installed wheel, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "template" if (package / "template").is_dir() else package.parent


def stage_scripts() -> dict[str, Path]:
    """The installed scripts of `tasks/`, by the names that `obverse stage` takes."""
    return {script.stem: script for script in sorted(template_folder().glob("tasks/*.py"))}


def copy_template(
    source: Path, target: Path, parts: tuple[str, ...] = (*PROJECT_PARTS, "tasks", "flows")
) -> None:
    """Copy the files and folders named in `parts` from `source` to `target`, if they exist."""
    target.mkdir(parents=True, exist_ok=True)
    for part in parts:
        if (source / part).is_dir():
            unwanted = shutil.ignore_patterns("__pycache__")
            shutil.copytree(source / part, target / part, ignore=unwanted, dirs_exist_ok=True)
        elif (source / part).exists():
            shutil.copyfile(source / part, target / part)
