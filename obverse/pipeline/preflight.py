"""The `preflight` stage: the checks and fingerprints that come before any work."""

from collections.abc import Iterator
from pathlib import Path

from obverse.errors import ObverseError
from obverse.pipeline.fingerprints import write_fingerprints
from obverse.pipeline.outside_code import module_file
from obverse.pipeline.settings import Settings, wrong_settings
from obverse.research.corpora.public import CORPORA
from obverse.research.studies.comparisons.suite import parse_method
from obverse.research.studies.offsets.methods import METHODS


def check_names(settings: Settings, origin: str, project: Path = Path()) -> None:
    """Refuse corpora and methods that do not exist.

    The settings cannot check these themselves: every stage loads them, and would then depend on
    the code of every corpus and method.

    Args:
        settings: The parameters of a run.
        origin: The files that they came from, for the message.
        project: The folder that outside methods are imported from.
    """
    if faults := list(_faults(settings, project)):
        raise wrong_settings(origin, faults)


def _faults(settings: Settings, project: Path) -> Iterator[str]:
    for name, corpus in settings.corpora.items():
        if corpus.source not in CORPORA and not corpus.file:
            yield (
                f"corpora.{name}: the source {corpus.source!r} is not a file's path, and not "
                f"one of {list(CORPORA)}"
            )
    for name, comparison in settings.studies.comparisons.items():
        try:
            for method in comparison.methods:
                parse_method(method, comparison.suite)
        except ObverseError as error:
            yield f"studies.comparisons.{name}: {error}"
            continue
        for method in comparison.outside_methods:
            if not module_file(method, project):
                file = method.partition(":")[0].replace(".", "/") + ".py"
                yield (
                    f"studies.comparisons.{name}: methods has {method!r}, and there is no {file} "
                    "beside params.yaml. For the class Mine in mine.py, write mine:Mine"
                )
    for name, study in settings.studies.offsets.items():
        key = f"studies.offsets.{name}"
        for method in study.methods:
            if method not in METHODS:
                yield f"{key}: methods has {method!r}, which is not one of {list(METHODS)}"
            elif (extra := METHODS[method].extra) and extra not in study.data.extras:
                yield f"{key}: the method {method!r} needs {extra!r} in data.extras"


def preflight(settings: Settings, project: Path, out: Path) -> None:
    """Check the names in `params.yaml`, and write the fingerprints.

    Args:
        settings: The parameters of the run.
        project: The folder that the paths of users' files start from.
        out: The folder to write the fingerprints to.
    """
    check_names(settings, "params.yaml", project)
    write_fingerprints(settings, project, out)
