"""A user's list of phrases."""

from pathlib import Path

import ftfy

from obverse.errors import ObverseError
from obverse.io.examples import clean
from obverse.spec import TrainSpec

_MOST_BYTES = 1024**2


def read_phrases(file: Path) -> list[str]:
    """The lines of `file` that hold anything, each as one phrase."""
    try:
        with file.open("rb") as opened:
            content = opened.read(_MOST_BYTES + 1)
    except OSError as error:
        raise ObverseError(f"Cannot read {file}: {error.strerror}.") from error
    if len(content) > _MOST_BYTES:
        raise ObverseError(f"{file} passes the limit of 1 MiB for a list of phrases.")
    phrases = list(filter(None, map(clean, ftfy.guess_bytes(content)[0].splitlines())))
    if not phrases:
        raise ObverseError(f"{file} holds no phrase. Write one on each line.")
    return phrases


def with_listed_phrases(spec: TrainSpec, folder: Path = Path()) -> TrainSpec:
    """The `spec` with the phrases of its `ignore_file`, found from `folder`, among `ignore`."""
    listed = read_phrases(folder / spec.ignore_file) if spec.ignore_file else []
    return spec.but(ignore=list(dict.fromkeys([*spec.ignore, *listed])), ignore_file=None)
