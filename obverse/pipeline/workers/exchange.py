"""Passes stages' outputs between machines through the DVC remote."""

import hashlib
import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc.stage.cache import RunCacheNotFoundError
from dvc.stage.serialize import to_single_stage_lockfile
from ruamel.yaml import YAML

from obverse.errors import ObverseError
from obverse.io.table import split_sheet
from obverse.pipeline.fingerprints import write_fingerprints
from obverse.pipeline.project import configure_dvc
from obverse.pipeline.workers.remote import Remote
from obverse.settings import Settings, load_settings, read_yaml

Lock = dict[str, Any]
"""Stages' entries in `dvc.lock`, by name."""


def input_files(settings: Settings) -> list[Path]:
    """The users' files that the settings name."""
    named = [one for corpus in settings.corpora.values() for one in (corpus.file, corpus.path)]
    named += [study.lexicon for study in settings.studies.diffusion.values()]
    for study in settings.studies.files.values():
        named += study.input_files
    return [split_sheet(name)[0] for name in named if name and name != "wordnet"]


def travels(path: Path) -> bool:
    """Whether `path` is inside the project, and so is uploaded with it.

    Any other file must exist at the same path on every worker.
    """
    return not path.is_absolute() and ".." not in path.parts


def project_files(project: Path, inputs: Sequence[Path]) -> list[Path]:
    """The files of `project` that a worker needs, with those of `inputs` that lie inside it."""
    patterns = ("dvc.yaml", "params.yaml", "presets/*.yaml", "tasks/*.*")
    own = (project / path for path in inputs if travels(path) and (project / path).is_file())
    return [*(file for pattern in patterns for file in project.glob(pattern)), *own]


class Exchange:
    """A run's own copy of the project, which sends and receives outputs through the remote.

    Its DVC cache starts empty, so every file that it uses was verified when it was downloaded.

    Args:
        folder: The unpacked copy of the project.
        remote: The remote's address.

    Attributes:
        settings: The copy's parameters.
        fingerprint: A hash of the code and the users' files, to compare between machines.
    """

    def __init__(self, folder: Path, remote: str) -> None:
        self.folder, self.remote, self._mutex = folder, remote, threading.Lock()
        self.settings = load_settings(folder / "params.yaml")
        configure_dvc(folder)
        fingerprints = folder / "data" / "fingerprints"
        write_fingerprints(self.settings, folder, folder / "tasks", fingerprints)
        files = sorted(file for file in fingerprints.rglob("*") if file.is_file())
        self.fingerprint = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()

    @contextmanager
    def _repository(self) -> Iterator[Any]:
        config = {
            "core": {"remote": "store"},
            "remote": {"store": {"url": self.remote, "verify": True}},
        }
        with self._mutex, Repo(str(self.folder), config=config) as repository:
            yield repository

    def fetch_run_cache(self) -> None:
        """Download DVC's run cache, which lists the stages that any machine has finished."""
        with self._repository() as repository:
            repository.stage_cache.pull(None)

    def restore(self, name: str) -> bool:
        """Download the outputs of the stage `name` from the run cache. False if that fails."""
        with self._repository() as repository, repository.lock, suppress(RunCacheNotFoundError):
            stage = repository.stage.load_one(str(self.folder / "dvc.yaml"), name)
            repository.stage_cache.restore(stage, pull=True)
            stage.save()
            stage.dump(update_pipeline=False)
            return True
        return False

    def describe(self, name: str) -> tuple[str, bool]:
        """A hash of everything that the stage `name` reads, and whether it can use a GPU."""
        with self._repository() as repository, repository.lock:
            stage = repository.stage.load_one(str(self.folder / "dvc.yaml"), name)
            stage.save_deps()
            entry = to_single_stage_lockfile(stage)
        read = json.dumps([entry["cmd"], entry["deps"], entry.get("params")], sort_keys=True)
        uses_device = "device" in entry.get("params", {}).get("params.yaml", {})
        return hashlib.sha256(read.encode()).hexdigest()[:24], uses_device

    def entries(self, names: Sequence[str]) -> Lock:
        """The `dvc.lock` entries of the stages with these `names`."""
        with self._mutex:
            return {name: entry for name, entry in self._read_lock_file().items() if name in names}

    def receive(self, entries: Lock) -> None:
        """Download exactly the outputs that these `dvc.lock` `entries` record."""
        with self._repository() as repository:
            YAML().dump(
                {"schema": "2.0", "stages": self._read_lock_file() | entries},
                self.folder / "dvc.lock",
            )
            try:
                for name in entries:
                    repository.pull([f"{self.folder / 'dvc.yaml'}:{name}"], force=True)
            except DvcException as error:
                raise ObverseError(f"The remote lacks an intact output: {error}") from error

    def send(self, name: str) -> Lock:
        """Upload the outputs of the stage `name`, then the run cache. Returns its lock entry."""
        with self._repository() as repository:
            stage = repository.stage.load_one(str(self.folder / "dvc.yaml"), name)
            remote_cache, local_cache = repository.cloud.get_remote_odb(), repository.cache.local
            # `dvc push` trusts any file of the right name, and would leave a damaged one there.
            for found in stage.get_used_objs().values():
                for digest in sorted(found, key=lambda one: one.isdir):
                    file = Path(local_cache.oid_to_path(digest.value))
                    Remote(self.remote).replace(file, remote_cache.oid_to_path(digest.value))
            repository.stage_cache.push(None)
        return self.entries([name])

    def _read_lock_file(self) -> Lock:
        file = self.folder / "dvc.lock"
        return read_yaml(file)["stages"] if file.exists() else {}
