"""The source of a user's own methods, for their fingerprints and for workers."""

import ast
import hashlib
from collections.abc import Sequence
from pathlib import Path

from obverse.pipeline.dependencies import PACKAGE, code_of_module, parse


def module_file(method: str, project: Path) -> Path | None:
    """The file in `project` that holds the `method` named `module:Class`, if there is one."""
    stem = project.joinpath(*method.partition(":")[0].split("."))
    return next(filter(Path.is_file, (stem / "__init__.py", Path(f"{stem}.py"))), None)


def own_files(method: str, project: Path) -> list[Path]:
    """The modules of `project` that the `method` can import, as paths from that folder."""
    files = code_of_module(method.partition(":")[0], project)
    return [file.relative_to(project) for file in files if not file.is_relative_to(PACKAGE)]


def method_hash(method: str, project: Path, others: Sequence[str] = ()) -> str:
    """A hash of the code that a method can reach, in the project and in the library.

    Args:
        method: Its name, as `module:Class`.
        project: The folder that it is imported from.
        others: The study's outside methods. Those in the same file count only if it uses them.
    """
    module, _, name = method.partition(":")
    digest, own = hashlib.sha256(), module_file(method, project)
    rivals = {other.partition(":")[2] for other in others if other.startswith(f"{module}:")}
    for file in code_of_module(module, project):
        source = _without(file, rivals - {name}) if file == own else ""
        digest.update(hashlib.sha256(source.encode() or file.read_bytes()).digest())
    return digest.hexdigest()


def _without(file: Path, classes: set[str]) -> str:
    """A module's code without its comments, and without those `classes` that nothing else names."""
    body = parse(file).body
    unused = [
        node
        for node in body
        if isinstance(node, ast.ClassDef) and node.name in classes and not node.decorator_list
    ]
    while True:
        rest = [node for node in body if node not in unused]
        named = {one.id for node in rest for one in ast.walk(node) if isinstance(one, ast.Name)}
        if all(node.name not in named for node in unused):
            return "\n".join(map(ast.unparse, rest))
        unused = [node for node in unused if node.name not in named]
