"""What every script in `tasks/` starts with."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ConfigDict

from obverse.errors import ObverseError
from obverse.pipeline.settings import RunSettings, T, read_yaml, validate

DATA = Path("data")
REFUSALS = Path(".obverse", "refusals.json")
"""Where `record` tells `obverse run` which candidates it refused."""

_FILE = "params.yaml"


class StageSettings(RunSettings):
    """`params.yaml` for one stage. It loads no code of the sections that it does not read."""

    model_config = ConfigDict(extra="allow")

    def read(self, kind: type[T], key: str) -> T:
        """The section at a dotted `key`, such as `studies.offsets.imdb`, checked as this `kind`."""
        tree: Any = self.model_extra
        for part in (place := key.split(".")):
            if not isinstance(tree, dict) or part not in tree:
                raise ObverseError(f"{_FILE} has no {key}.")
            tree = tree[part]
        return validate(kind, tree, _FILE, *place)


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
def stage() -> Iterator[tuple[StageSettings, str]]:
    """Yield the settings, and the study or corpus that the command line names.

    An `ObverseError` or `OSError` in the block is printed, and the script exits with status 2.
    """
    try:
        yield validate(StageSettings, read_yaml(Path(_FILE)), _FILE), "".join(sys.argv[1:2])
    except (ObverseError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
