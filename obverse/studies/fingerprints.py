"""Hashes that stand, in DVC's graph, for what DVC cannot watch: the library and outside files."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from obverse.atomic import atomic_folder
from obverse.data.table import split_sheet
from obverse.errors import ObverseError
from obverse.settings import Settings

PACKAGE = Path(__file__).parents[1]

# The settings only check values, which DVC tracks, and they import much of the library.
_UNTRACKED = PACKAGE / "settings"
_RESOURCES = (".c", ".css", ".csv", ".h", ".html", ".md", ".tsv")


def file_hash(path: Path) -> str:
    """A file's SHA-256."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ObverseError(f"Cannot read {path}: {error.strerror}.") from error


def _uses(module: Path, package: Path) -> Iterator[Path]:
    """The library's modules that this one imports, and the files beside it that it names."""
    source = module.read_text(encoding="utf-8")
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for first, *rest in (name.split(".") for name in names):
            if first == package.name and rest:
                yield package.joinpath(*rest).with_suffix(".py")
    for neighbour in module.parent.iterdir():
        if neighbour.suffix in _RESOURCES and neighbour.name in source:
            yield neighbour


def code_of(script: Path, package: Path = PACKAGE) -> list[Path]:
    """Every file of the library that a script can reach."""
    found: set[Path] = set()
    waiting = [script]
    while waiting:
        for path in _uses(waiting.pop(), package):
            if path.is_file() and path not in found and path.parent != _UNTRACKED:
                found.add(path)
                waiting += [path] if path.suffix == ".py" else []
    return sorted(found)


def write_fingerprints(settings: Settings, project: Path, tasks: Path, out: Path) -> None:
    """One small file for each script, corpus, lexicon and study of files."""
    with atomic_folder(out) as folder:

        def write(name: str, base: Path, files: Iterable[str | None]) -> None:
            lines = [
                f"{file_hash(base / split_sheet(file)[0])}  {file}\n" for file in files if file
            ]
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text("".join(lines) or "no file\n", encoding="utf-8")

        for script in tasks.glob("*.py"):
            modules = (path.relative_to(PACKAGE).as_posix() for path in code_of(script))
            write(f"code/{script.stem}", PACKAGE, modules)
        for name, corpus in settings.corpora.items():
            write(f"corpora/{name}", project, [corpus.file, corpus.path])
        for name, study in settings.studies.diffusion.items():
            write(
                f"lexicons/{name}", project, [] if study.lexicon == "wordnet" else [study.lexicon]
            )
        for name, files in settings.studies.files.items():
            write(f"files/{name}", project, [files.data, files.pairs, *files.tests])
        (folder / "studies").write_text("\n".join(settings.studies.names))
