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
    """The project. A preset's stages run in a work folder, which is told where that is."""
    return Path(os.environ.get("OBVERSE_PROJECT", ".")).resolve()


@contextmanager
def stage() -> Iterator[tuple[Settings, str]]:
    """The settings, and the study or corpus named on the command line. A fault exits with 2."""
    try:
        yield load_settings(), "".join(sys.argv[1:2])
    except (ObverseError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


def finished_studies(settings: Settings) -> list[str]:
    """The studies that have a table."""
    return [name for name in settings.studies.names if (DATA / "tables" / name).exists()]
