"""Commands for a user to paste into a POSIX shell."""

import re
import shlex
from collections.abc import Iterable
from pathlib import Path

from obverse.spec import TrainSpec

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def shell_command(words: Iterable[str]) -> str:
    """One line that gives a program exactly these `words`, whatever characters they hold."""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if not _CONTROL.search(word):
        return shlex.quote(word)
    # A terminal would act on a control character, so it is written as an escape, inside $'...'.
    plain = word.replace("\\", "\\\\").replace("'", "\\'")
    escaped = _CONTROL.sub(lambda c: "".join(f"\\{byte:03o}" for byte in c[0].encode()), plain)
    return f"$'{escaped}'"


def obverse_command(command: str, file: str, spec: TrainSpec, out: str | Path) -> str:
    """The line that runs a `command` on a `file` with the choices of `spec`, and writes `out`."""
    return shell_command(["obverse", command, as_argument(file), *spec.words, "--out", str(out)])


def as_argument(file: str) -> str:
    """The name of a `file`, in a form that no command takes for a flag."""
    return f"./{file}" if file.startswith("-") and file != "-" else file
