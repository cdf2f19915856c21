"""Passes stages' outputs between machines through the DVC remote."""

import hashlib
import json
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from dvc.repo import Repo
from ruamel.yaml import YAML

from obverse.errors import ObverseError
from obverse.io.paths import split_sheet
from obverse.network import redact
from obverse.pipeline.fingerprints import file_hash, model_files, write_fingerprints
from obverse.pipeline.outside_code import own_files
from obverse.pipeline.project import configure_dvc
from obverse.pipeline.settings import ProjectSettings, read_yaml
from obverse.pipeline.workers.config import DeploymentConfig

Lock = dict[str, Any]
"""Stages' entries in `dvc.lock`, by name."""

_VARIABLE = re.compile(r"\$\{(.+?)\}")


def input_files(settings: ProjectSettings) -> list[Path]:
    """The users' files that the settings name."""
    return [split_sheet(file)[0] for files in settings.input_files().values() for file in files]


def travels(path: Path) -> bool:
    """Whether `path` is inside the project, and so is uploaded with it.

    Any other file must exist at the same path on every worker.
    """
    return not path.is_absolute() and ".." not in path.parts


def project_files(project: Path, *runs: ProjectSettings) -> list[Path]:
    """The files of `project` that a worker needs for `runs` with these settings."""
    studies = [study for run in runs for study in run.studies.by_name.values()]
    methods = {method for study in studies for method in study.outside_methods}
    named = [file for run in runs for file in input_files(run)]
    named += [file for method in methods for file in own_files(method, project)]
    models = (Path(folder) for study in studies for folder in study.model_folders)
    named += [model / file.name for model in models for file in model_files(project / model)]
    own = (project / path for path in named if travels(path) and (project / path).is_file())
    patterns = ("dvc.yaml", "params.yaml", "presets/*.yaml", "tasks/*.*")
    return [*(file for pattern in patterns for file in project.glob(pattern)), *own]


class Exchange:
    """A run's own copy of the project, which sends and receives outputs through the remote.

    Its DVC cache starts empty, so every file that it uses was verified when it was downloaded.

    Args:
        folder: The unpacked copy of the project.
        config: The deployment's configuration, which names the remote.
        schema: The class of `params.yaml`, which names the kinds of study.

    Attributes:
        settings: The copy's parameters.
        fingerprint: A hash of the code and the users' files, to compare between machines.
    """

    def __init__(
        self, folder: Path, config: DeploymentConfig, schema: type[ProjectSettings]
    ) -> None:
        self.folder, self._config, self._mutex = folder, config, threading.Lock()
        self._store, self._finished = config.store, set[str]()
        self.settings = schema.load(folder / "params.yaml")
        configure_dvc(folder)
        fingerprints = folder / "data" / "fingerprints"
        write_fingerprints(self.settings, folder, fingerprints)
        files = sorted(file for file in fingerprints.rglob("*") if file.is_file())
        self.fingerprint = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()

    def fetch_run_cache(self) -> None:
        """Learn which stages any machine has finished."""
        self._finished = set(self._store.names("finished"))

    def restore(self, name: str) -> bool:
        """Download the outputs of the stage `name`, if a machine has made them of these inputs."""
        if (entry := f"{self.describe(name)[0]}.json") in self._finished:
            with suppress(ObverseError, OSError, ValueError):  # what is damaged is made again
                self.collect(f"finished/{entry}")
                return True
        return False

    def collect(self, listing: str) -> None:
        """Download the outputs whose `dvc.lock` entries are in the remote's file `listing`."""
        self._store.get(listing, file := self.folder / ".obverse" / listing)
        self.receive(json.loads(file.read_bytes()))

    def describe(self, name: str) -> tuple[str, bool]:
        """A hash of everything that the stage `name` reads, and whether it can use a GPU."""
        kind, _, key = name.partition("@")
        parameters = read_yaml(self.folder / "params.yaml")
        declared = read_yaml(self.folder / "dvc.yaml")["stages"][kind]

        def value(path: str) -> Any:
            return reduce(getitem, path.split("."), parameters)

        def filled(text: str) -> str:
            return _VARIABLE.sub(lambda found: str(value(found[1])), text)

        if key:
            parameters |= {
                "key": key,
                "item": value(_VARIABLE.sub(r"\1", declared["foreach"]))[key],
            }
            declared = declared["do"]
        paths = (self.folder / filled(path) for path in declared.get("deps", ()))
        files = (file for path in paths for file in (path, *sorted(path.rglob("*"))))
        hashes = {str(f.relative_to(self.folder)): file_hash(f) for f in files if f.is_file()}
        values = {path: value(path) for path in map(filled, declared.get("params", ()))}
        read = json.dumps([filled(declared["cmd"]), hashes, values], sort_keys=True)
        return hashlib.sha256(read.encode()).hexdigest()[:24], "device" in values

    def count_parts(self, name: str) -> int:
        """Into how many parts the stage `name` can be split."""
        stage, _, key = name.partition("@")
        study = self.settings.studies.by_name.get(key)
        return study.parts(stage) if study else 1

    def entries(self, names: Sequence[str]) -> Lock:
        """The `dvc.lock` entries of the stages with these `names`."""
        with self._mutex:
            return {name: entry for name, entry in self._read_lock_file().items() if name in names}

    def receive(self, entries: Lock) -> None:
        """Download exactly the outputs that these `dvc.lock` `entries` record."""
        store = self._config.options | {"url": self._config.remote, "verify": True}
        config = {"core": {"remote": "store"}, "remote": {"store": store}}
        with self._mutex, Repo(str(self.folder), config=config) as repository:
            YAML().dump(
                {"schema": "2.0", "stages": self._read_lock_file() | entries},
                self.folder / "dvc.lock",
            )
            try:
                for name in entries:
                    repository.pull([f"{self.folder / 'dvc.yaml'}:{name}"], force=True)
            except Exception as error:  # DVC's own exceptions are not public
                raise ObverseError(
                    f"The remote lacks an intact output: {redact(str(error))}"
                ) from error

    def send(self, name: str, answer: str) -> None:
        """Upload the outputs of the stage `name`, and leave its `dvc.lock` entry in `answer`.

        `dvc push` trusts any file of the right name, and would leave a damaged one there. So the
        files are copied in the layout that DVC documents for its cache and its remotes.
        """
        entries, cache = self.entries([name]), self.folder / ".dvc" / "cache"
        for output in entries[name].get("outs", ()):
            listing = cache / _stored(output["md5"])
            inside = json.loads(listing.read_bytes()) if listing.suffix == ".dir" else []
            for path in (_stored(one["md5"]) for one in (*inside, output)):
                self._store.replace(cache / path, f"{self._store.top}/{path}")
        (file := self.folder / "finished.json").write_text(json.dumps(entries))
        self._store.put(file, f"finished/{self.describe(name)[0]}.json")
        self._store.put(file, answer)

    def _read_lock_file(self) -> Lock:
        file = self.folder / "dvc.lock"
        return read_yaml(file)["stages"] if file.exists() else {}


def _stored(digest: str) -> str:
    return f"files/md5/{digest[:2]}/{digest[2:]}"
