"""A user's list of phrases."""

import io
from pathlib import Path

from obverse.errors import ObverseError
from obverse.io.decoding import choose_encoding, encoding_name
from obverse.io.examples import clean
from obverse.spec import TrainSpec

_MOST_BYTES = 1024**2


def read_phrases(file: Path, encoding: str | None = None) -> list[str]:
    """The filled lines of `file`, each as one phrase. `encoding` is what `--encoding` says."""
    try:
        with file.open("rb") as opened:
            content = opened.read(_MOST_BYTES + 1)
    except OSError as error:
        raise ObverseError(f"Cannot read {file}: {error.strerror}.") from error
    if len(content) > _MOST_BYTES:
        raise ObverseError(f"{file} passes the limit of 1 MiB for a list of phrases.")
    chosen, _ = choose_encoding(io.BytesIO(content), encoding)
    try:
        phrases = list(filter(None, map(clean, content.decode(chosen).splitlines())))
    except UnicodeError as error:
        raise ObverseError(
            f"{file} is not all {encoding_name(chosen)}. Save it as UTF-8."
        ) from error
    if not phrases:
        raise ObverseError(f"{file} holds no phrase. Write one on each line.")
    return phrases


def with_listed_phrases(spec: TrainSpec, folder: Path = Path()) -> TrainSpec:
    """The `spec` with the phrases of its `ignore_file`, found from `folder`, among `ignore`."""
    listed = read_phrases(folder / spec.ignore_file, spec.encoding) if spec.ignore_file else []
    return spec.but(ignore=list(dict.fromkeys([*spec.ignore, *listed])), ignore_file=None)
