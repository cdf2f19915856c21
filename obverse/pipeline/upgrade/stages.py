"""Changes an old `dvc.yaml` as text, which keeps the user's own stages, comments and layout."""

import re
from collections.abc import Sequence
from pathlib import Path

from obverse.errors import ObverseError
from obverse.pipeline.settings import read_yaml


def is_old(project: Path) -> bool:
    """Whether the stages of a `project` run copies of the scripts."""
    graph = project / "dvc.yaml"
    return graph.is_file() and "tasks/preflight.py" in str(read_yaml(graph))


def without_scripts(graph: str, scripts: Sequence[str]) -> str:
    """The text of a `graph`, with no use of these `scripts` left. Refuses a use that is unknown."""
    names = "|".join(Path(script).stem for script in scripts if script.endswith(".py"))
    script = rf"(?:\./)?tasks/({names})\.py\b"
    dependency = rf"""["']?{script}["']?"""
    no_more_items = r"(?!(?:\s*#.*\n)*\s*-)"
    changes = {
        rf"[\w./-]*python[\d.]*(?: -u)? {script}": r"obverse stage \1",
        # Dependencies: a list that will be empty, an item on a line, one before a comment, and one
        # in brackets.
        rf"^ *deps:(?= *\r?\n(?: *- +{dependency}.*\n)+{no_more_items})": r"\g<0> []",
        rf"^ *- +{dependency} *\r?\n": "",
        rf"- +{dependency} +(?=#)": "",
        rf"(?<=[\[,]) *{dependency} *(?:,|(?=\]))": "",
        r"(?<=template: )tasks/lines\.json": "lines",
        r"(obverse stage train (?s:.*?))data/models/": r"\1data/candidates/",
        "data/fingerprints/lexicons/": "data/fingerprints/files/",
    }
    for old, new in changes.items():
        graph = re.sub(old, new, graph, flags=re.MULTILINE)
    for line in graph.splitlines():
        words = re.findall(r"[\w./-]+", re.sub(r"(^|\s)(#|desc:).*", "", line))
        if used := {word.removeprefix("./") for word in words} & set(scripts):
            raise ObverseError(
                f"dvc.yaml uses {min(used)} in a way that cannot be upgraded: `{line.strip()}`. "
                "A project no longer holds that file, and `obverse stage NAME` runs the installed "
                "tasks/NAME.py. Change the line, and run `obverse upgrade`."
            )
    return graph
