"""Records the library's files that each stage really loads, to compare with its fingerprint."""

import os

from obverse.pipeline.dependencies import PACKAGE

# Python imports this at its start, in every process that has its folder on PYTHONPATH.
_SITECUSTOMIZE = """
import atexit, os, sys

script = "/".join("".join(sys.orig_argv[2:3]).split("/")[-2:])
if script.startswith("tasks/"):
    opened = set()

    def watch(event, arguments):
        if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            opened.add(os.fspath(arguments[0]))

    @atexit.register
    def report():
        # `preflight` reads every file to hash it, and `record` copies all into a served model.
        files = set() if script in ("tasks/preflight.py", "tasks/record.py") else set(opened)
        ours = (m for name, m in list(sys.modules.items()) if name.partition(".")[0] == "obverse")
        files.update(vars(module).get("__file__") or "" for module in ours)
        log = os.path.join(os.path.dirname(__file__), os.path.basename(script) + ".loaded")
        with open(log, "a") as file:
            print(*files, sep="\\n", file=file)

    sys.addaudithook(watch)
"""


def watching(folder):
    """The environment variables under which stages record, in `folder`, what they load."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE)
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.getenv("PYTHONPATH")]))}


def untracked(project, folder):
    """By stage, the library's files that it loaded and that its fingerprint does not hash."""
    logs, missing = list(folder.glob("*.loaded")), {}
    assert logs, "no stage was watched"
    for log in logs:
        stage = log.name.partition(".")[0]
        loaded = {
            line.removeprefix(f"{PACKAGE}/")
            for line in log.read_text().splitlines()
            if line.startswith(f"{PACKAGE}/") and "__pycache__" not in line
        }
        assert "__init__.py" in loaded
        hashed = (project / "data" / "fingerprints" / "code" / stage).read_text().split()[1::2]
        if lacking := loaded - set(hashed):
            missing[stage] = sorted(lacking)
    return missing
