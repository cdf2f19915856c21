"""Commands for a user to paste into a POSIX shell."""

import re
import shlex
from collections.abc import Iterable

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


def repeated(flag: str, values: Iterable[str]) -> list[str]:
    """The words that give a `flag` once for each of its `values`."""
    return [word for value in values for word in (flag, value)]
