"""Public files, pinned by commit and SHA-256 in `sources.tsv`."""

import os
import time
from pathlib import Path

import pooch

from obverse.errors import ObverseError
from obverse.network import redact

HOST = "https://raw.githubusercontent.com"
ATTEMPTS = 3


def pinned(ending: str) -> tuple[str, str | None]:
    """Look up the one file whose path ends in `ending`.

    Returns:
        Its `OWNER/REPO/COMMIT/PATH`, and its SHA-256 if that is known.
    """
    lines = Path(__file__).with_name("sources.tsv").read_text().splitlines()[1:]
    [(path, digest)] = [row for line in lines if (row := line.split("\t"))[0].endswith(ending)]
    return path, None if digest == "unknown" else digest


def fetch(path: str, digest: str | None, downloads: Path, host: str = HOST) -> Path:
    """A local copy of a pinned file: from `OBVERSE_MIRROR` if it is there, or else downloaded.

    Args:
        path: The file's `OWNER/REPO/COMMIT/PATH`.
        digest: The SHA-256 that it must have, or None to accept any.
        downloads: The folder that keeps downloads.
        host: The URL that `path` is appended to.
    """
    mirror = os.environ.get("OBVERSE_MIRROR")
    if mirror and (copy := Path(mirror, path)).is_file():
        if digest not in (None, pooch.file_hash(str(copy))):
            raise ObverseError(f"{copy} does not have the SHA-256 {digest}. Replace or delete it.")
        return copy
    url = f"{host}/{path}"
    for attempt in range(ATTEMPTS):
        time.sleep(attempt)
        try:
            # pooch also replaces an earlier download whose hash is wrong.
            return Path(pooch.retrieve(url, digest, Path(path).name, (downloads / path).parent))
        except (OSError, ValueError) as error:
            failure = error
    raise ObverseError(
        f"Could not download {url} in {ATTEMPTS} attempts ({redact(str(failure))}). Check the "
        "connection, and HTTPS_PROXY if you need a proxy. Or "
        f"save the file as FOLDER/{path} and set OBVERSE_MIRROR=FOLDER."
    )
