"""The files that a stage's script can load, found by reading the source and not by running it."""

import ast
from collections.abc import Iterator
from functools import lru_cache
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

Uses = dict[Path | str, set[Path]]
"""The files that each file uses directly, and that each import loads."""

_RESOURCES = (".c", ".css", ".csv", ".h", ".html", ".md", ".py", ".toml", ".tsv", ".txt")


def code_of(script: Path, package: Path = PACKAGE, known: Uses | None = None) -> list[Path]:
    """Every file of the library, and every module beside the script, that the script can reach.

    It follows imports of any form and at any depth, the `__init__` of each package on the way,
    and the neighbouring files that a file names: data, templates and C sources.

    Args:
        script: A stage's script.
        package: The library's folder.
        known: What is already known of each file, which this adds to. It spares reading a file
            again for each script of one folder.
    """
    return sorted(
        _reachable({script}, package, script.parent, {} if known is None else known) - {script}
    )


def code_of_module(module: str, folder: Path) -> list[Path]:
    """As `code_of`, for a `module` that is imported from `folder`. Its own file is included."""
    files = _reachable(set(_files(f"{module}.*", PACKAGE, folder)), PACKAGE, folder, {})
    return sorted(files, key=lambda file: (file.is_relative_to(PACKAGE), file))


def parse(file: Path) -> ast.Module:
    """A module's syntax tree. It is empty if the `file` has a mistake, which running it reports."""
    return _parse(file.read_bytes())


@lru_cache(maxsize=512)
def _parse(source: bytes) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def _reachable(starts: set[Path], package: Path, scripts: Path, known: Uses) -> set[Path]:
    found, waiting = set(starts), list(starts)
    while waiting:
        if (file := waiting.pop()) not in known:
            is_ours = file.is_relative_to(package)
            known[file] = set(_named_neighbours(file)) if is_ours else set()
            if file.suffix == ".py":
                for module in _imports(file, package.parent if is_ours else scripts):
                    if module not in known:
                        known[module] = set(_files(module, package, scripts))
                    known[file] |= known[module]
        waiting += known[file] - found
        found |= known[file]
    return found


def _named_neighbours(file: Path) -> Iterator[Path]:
    """The files in the same folder that this file names. A module counts only if in quotes."""
    source = file.read_text(encoding="utf-8")
    for neighbour in file.parent.iterdir():
        name = f'"{neighbour.name}"' if neighbour.suffix == ".py" else neighbour.name
        if neighbour.suffix in _RESOURCES and name in source:
            yield neighbour


def _imports(file: Path, root: Path) -> Iterator[str]:
    """The full names that a module imports. `root` is the folder that they start from."""
    own_package = ".".join(folders := file.parent.relative_to(root).parts)
    for statement in _statements(parse(file)):
        if isinstance(statement, ast.Import):
            yield from (f"{alias.name}.*" for alias in statement.names)
        elif statement.level <= len(folders):
            module = resolve_name("." * statement.level + (statement.module or ""), own_package)
            yield from (f"{module}.{alias.name}" for alias in statement.names)


def _statements(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    """The imports that can run, except a package's lazy ones, which `_files` follows on demand."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        for statement in node.orelse:
            yield from _statements(statement)
    elif not (_is_getattr(node) and getattr(node, "col_offset", None) == 0):
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):  # which holds no statement
                yield from _statements(child)


def _is_getattr(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef) and node.name == "__getattr__"


def _files(name: str, package: Path, scripts: Path) -> Iterator[Path]:
    """The files that run when `MODULE.NAME` is imported. `*` stands for any name."""
    parts = name.split(".")
    folder, last = package.parent if parts[0] == package.name else scripts, None
    for part in parts:
        folder = folder / part
        file = next(filter(Path.is_file, (folder / "__init__.py", Path(f"{folder}.py"))), None)
        if file:
            yield (last := file)
        elif last:
            for module in _lazy_imports(last, part):
                yield from _files(module, package, scripts)
            return


def _lazy_imports(file: Path, wanted: str) -> Iterator[str]:
    """What the module's own `__getattr__` imports to give this name."""
    for function in filter(_is_getattr, parse(file).body):
        for node in ast.walk(function):
            if isinstance(node, ast.ImportFrom):
                names = (alias.name for alias in node.names if wanted in (alias.name, "*"))
                yield from (f"{node.module}.{name}" for name in names)
