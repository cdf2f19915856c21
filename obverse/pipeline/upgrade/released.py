"""The files that `obverse init` of releases 0.1.0 and 0.2.0 copied into a project."""

import hashlib
import re
from pathlib import Path

# What `sha256sum` prints for each file, as either release wrote it.
_CHECKSUMS = Path(__file__).with_name("checksums.txt").read_text(encoding="utf-8").splitlines()
_IN_EVERY_PROJECT = ("tasks/preflight.py", "tasks/record.py", "tasks/lines.json", "flows/")


def released_files(*folders: str) -> list[str]:
    """The paths of those files in some `folders`, such as `tasks/`."""
    names = {line.split()[1] for line in _CHECKSUMS}
    return sorted(name for name in names if name.startswith(folders))


def is_unedited(project: Path, name: str) -> bool:
    """Whether the `project` has the file called `name` as a release wrote it, up to line ends."""
    if not (project / name).is_file():
        return False
    content = (project / name).read_bytes().replace(b"\r\n", b"\n")
    return f"{hashlib.sha256(content).hexdigest()}  {name}" in _CHECKSUMS


def scripts_of(project: Path, graph: str) -> list[str]:
    """The paths of Obverse's scripts in a project, whether they are edited, unedited or gone.

    A project of one study got only some scripts, so the user may have written a `tasks/fetch.py`
    of their own. A stage of Obverse's is told from theirs by its fingerprint.

    Args:
        project: The project's folder.
        graph: The text of its `dvc.yaml`.
    """
    fingerprinted = re.findall(r"data/fingerprints/code/(\w+)", graph)
    return [
        name
        for name in released_files("tasks/", "flows/")
        if name.startswith(_IN_EVERY_PROJECT)
        or Path(name).stem in fingerprinted
        or is_unedited(project, name)
        or not (project / name).exists()
    ]
