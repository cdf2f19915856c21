"""What every script in `tasks/` starts with."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from obverse.errors import ObverseError
from obverse.settings import Settings, load_settings

DATA = Path("data")


def project_root() -> Path:
    """The project's folder. Stages that run in a work folder get it from `OBVERSE_PROJECT`."""
    return Path(os.environ.get("OBVERSE_PROJECT", ".")).resolve()


def project_home() -> Path:
    """The folder that holds `.obverse/`, with MLflow's store, the downloads and the checkpoints.

    That is `project_root`, except in the temporary copy that DVC makes for an experiment.
    """
    return Path(os.environ.get("OBVERSE_PROJECT") or os.environ.get("DVC_ROOT", ".")).resolve()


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
