"""What every script in `tasks/` starts with."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from obverse.errors import ObverseError
from obverse.pipeline.settings import Settings, load_settings

DATA = Path("data")


def project_root() -> Path:
    """The project's folder. Stages that run in a work folder get it from `OBVERSE_PROJECT`."""
    return Path(os.environ.get("OBVERSE_PROJECT", ".")).resolve()


def home_of(project: Path) -> Path:
    """The folder that holds `.obverse/`, with MLflow's store, the downloads and the checkpoints.

    That is the `project`, unless it is the temporary copy that DVC makes for an experiment.
    """
    root = Path(os.environ.get("DVC_ROOT") or project).resolve()
    return root if project.resolve().is_relative_to(root / ".dvc") else project


@contextmanager
def stage() -> Iterator[tuple[Settings, str]]:
    """Yield the settings, and the study or corpus that the command line names.

    An `ObverseError` or `OSError` in the block is printed, and the script exits with status 2.
    """
    try:
        yield load_settings(), "".join(sys.argv[1:2])
    except (ObverseError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def finished_studies(settings: Settings) -> list[str]:
    """The studies in `settings` whose table of results exists."""
    return [name for name in settings.studies.names if (DATA / "tables" / name).exists()]
