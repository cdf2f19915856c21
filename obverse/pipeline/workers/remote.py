"""The DVC remote as a plain store of files: for projects, checkpoints and reports."""

import os
import threading
import uuid
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fsspec.core import url_to_fs

from obverse.atomic import atomic
from obverse.errors import ObverseError
from obverse.pipeline.fingerprints import file_hash

_SECONDS_BETWEEN_COPIES = 1.0


class Remote:
    """The files under `obverse/` on a remote, beside DVC's. Uploads are atomic.

    Args:
        url: The remote's address.
        options: Its other settings in DVC's configuration, such as `endpointurl`.

    Attributes:
        top: The path of the remote's top folder.
    """

    def __init__(self, url: str, options: Mapping[str, str] | None = None) -> None:
        given = _s3_options(options or {}) if url.startswith("s3://") else {}
        try:
            self._files, root = url_to_fs(url, use_listings_cache=False, **given)
        except (ImportError, ValueError) as error:
            raise ObverseError(
                f"Cannot open {url}: {error}. For S3, run `pip install dvc-s3`."
            ) from error
        self.top = root.rstrip("/")
        self._root, self._local = f"{self.top}/obverse", "file" in self._files.protocol

    def put(self, file: Path, name: str) -> None:
        """Upload `file` as `name`, a path below `obverse/`."""
        self.replace(file, f"{self._root}/{name}")

    def replace(self, file: Path, path: str) -> None:
        """Upload `file` to a full `path` on the remote, over whatever is there."""
        if not self._local:
            self._files.put_file(str(file), path)
            return
        draft = f"{Path(path).parent}/.partial-{uuid.uuid4().hex}"
        self._files.makedirs(Path(path).parent, exist_ok=True)
        self._files.put_file(str(file), draft)
        self._files.mv(draft, path)

    def get(self, name: str, file: Path) -> None:
        """Download `name`, a path below `obverse/`, to `file`."""
        with atomic(file) as draft:
            self._files.get_file(f"{self._root}/{name}", str(draft))

    def names(self, folder: str) -> list[str]:
        """The files anywhere below a folder, relative to it."""
        base = f"{self._root}/{folder}/"
        found = (path.removeprefix(base) for path in self._files.find(base))
        return [name for name in found if ".partial-" not in name and ".." not in name.split("/")]

    def remove(self, folder: str) -> None:
        """Delete `folder` and its contents, if it exists."""
        with suppress(FileNotFoundError):
            self._files.rm(f"{self._root}/{folder}", recursive=True)

    def pack(self, folder: Path, files: Iterable[Path]) -> str:
        """Store these files of a folder as one archive, and return the hash that names it."""
        with TemporaryDirectory() as scratch:
            archive = Path(scratch, "archive")
            with zipfile.ZipFile(archive, "w") as packed:
                for file in sorted(set(files)):
                    # With no dates in it, the same files always give the same archive.
                    entry = zipfile.ZipInfo(file.relative_to(folder).as_posix())
                    packed.writestr(entry, file.read_bytes(), zipfile.ZIP_DEFLATED)
            name = file_hash(archive)
            self.put(archive, f"projects/{name}.zip")
        return name

    def unpack(self, name: str, folder: Path) -> None:
        """Download the archive that `pack` called `name`, verify it, and extract it to `folder`."""
        with TemporaryDirectory() as scratch:
            archive = Path(scratch, "archive")
            with suppress(FileNotFoundError):
                self.get(f"projects/{name}.zip", archive)
            if not archive.exists() or file_hash(archive) != name:
                raise ObverseError("The remote's copy of the project is damaged. Deploy it again.")
            with zipfile.ZipFile(archive) as packed:
                packed.extractall(folder)

    @contextmanager
    def mirror(self, folder: Path, name: str) -> Iterator[None]:
        """During the block and at its end, upload the new and changed files of a folder.

        Args:
            folder: The local folder. Only the files in its immediate subfolders are watched.
            name: The folder on the remote to copy them to.
        """
        copied, stop = _versions(folder), threading.Event()

        def copy() -> None:
            for file, version in _versions(folder).items():
                if copied.get(file) != version:
                    self.put(file, f"{name}/{file.relative_to(folder).as_posix()}")
                    copied[file] = version

        def keep_copying() -> None:
            while not stop.wait(_SECONDS_BETWEEN_COPIES):
                with suppress(OSError):  # the file has been replaced; the next turn copies it
                    copy()

        thread = threading.Thread(target=keep_copying, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
        copy()


def _s3_options(options: Mapping[str, str]) -> dict[str, Any]:
    """DVC's settings of an S3 remote, as s3fs takes them."""
    typed = {key: {"true": True, "false": False}.get(v.lower(), v) for key, v in options.items()}

    def renamed(**names: str) -> dict[str, Any]:
        return {new: typed[old] for old, new in names.items() if old in typed}

    # As in DVC, which also passes these two through the environment.
    os.environ.update(
        renamed(configpath="AWS_CONFIG_FILE", credentialpath="AWS_SHARED_CREDENTIALS_FILE")
    )
    return {
        **renamed(endpointurl="endpoint_url", profile="profile", use_ssl="use_ssl"),
        **renamed(access_key_id="key", secret_access_key="secret", session_token="token"),
        "client_kwargs": renamed(region="region_name", ssl_verify="verify"),
        "s3_additional_kwargs": renamed(
            sse="ServerSideEncryption", sse_kms_key_id="SSEKMSKeyId", acl="ACL"
        ),
    }


def _versions(folder: Path) -> dict[Path, int]:
    files = (file for file in folder.glob("*/*.*") if not file.name.startswith("."))
    return {file: file.stat().st_mtime_ns for file in files}
