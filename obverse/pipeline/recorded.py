"""Lets `record` see that it has nothing to do, without the seconds that it takes to ask MLflow.

A `record` that leaves no work for a later one notes the state of every file that it read or wrote,
the local MLflow database among them. While they stay as they are, another would change nothing.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path

from obverse.atomic import atomic
from obverse.pipeline.stage import DATA, home_of

States = dict[str, str]
"""A hash of each file or folder, by its path."""

_NOTE = Path(".obverse", "recorded.json")
_READ = ("fingerprints", "corpora", "lexicons", "scores", "judged", "tables", "candidates")
_LARGE_BYTES = 1_000_000


def is_recorded(project: Path) -> bool:
    """Whether nothing has changed in `project` since `mark_recorded`. A server is always asked."""
    if os.environ.get("MLFLOW_TRACKING_URI") or not _NOTE.exists():
        return False
    noted: States = json.loads(_NOTE.read_bytes())
    # The note of a project that was copied names the files of its original.
    is_ours = all(str(path) in noted for path in _written(project))
    return is_ours and _states(map(Path, noted)) == noted


def input_states(users_files: Iterable[Path]) -> States:
    """The states of what `record` reads: the parameters, the stages' outputs and `users_files`."""
    return _states([Path("params.yaml"), *(DATA / name for name in _READ), *users_files])


def mark_recorded(project: Path, inputs: States) -> None:
    """Note that `project` holds all the results of these `inputs`, as `input_states` found them."""
    if not os.environ.get("MLFLOW_TRACKING_URI"):
        with atomic(_NOTE) as draft:
            draft.write_text(json.dumps(inputs | _states(_written(project))))


def _written(project: Path) -> list[Path]:
    home = home_of(project)
    kept = [home / ".obverse" / name for name in ("mlflow.db", "latest")]
    published = [place / name for place in (project, home) for name in ("results", DATA / "models")]
    return [Path.cwd() / DATA / "figures", *kept, *published]


def _states(paths: Iterable[Path]) -> States:
    return {str(path): _state(path) for path in paths}


def _state(path: Path) -> str:
    """A large file is known by its size and time. Small ones may be written anew by each run."""
    digest = hashlib.sha256()
    for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
        found = file.stat()
        digest.update(repr((str(file), found.st_size)).encode())
        is_large = found.st_size > _LARGE_BYTES
        digest.update(str(found.st_mtime_ns).encode() if is_large else file.read_bytes())
    return digest.hexdigest()
