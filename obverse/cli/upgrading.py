"""The command `upgrade`."""

from pathlib import Path
from typing import Annotated

from typer import Option


def upgrade(
    wait: Annotated[
        float, Option(min=0, metavar="SECONDS", help="How long to wait for a run here.")
    ] = 3600,
) -> None:
    """Bring the project in this folder from an earlier release of Obverse to this one."""
    from obverse.pipeline.upgrade import upgrade as upgrade_project

    print(*upgrade_project(Path.cwd(), wait), sep="\n")
