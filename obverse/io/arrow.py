"""Parquet and Arrow files, and the folders in which Hugging Face's `save_to_disk` keeps them."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from obverse.errors import ObverseError
from obverse.extras import require
from obverse.io import limits
from obverse.io.raw_rows import RawRows, as_text

MARKS = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff\xff\xff\xff": "Arrow"}

_BLOCK, _BATCH_ROWS = 1024**2, 1024


def arrow_rows(paths: Sequence[Path], kind: str) -> RawRows:
    """The rows of the files at `paths`, of a `kind` in `MARKS`. A `ClassLabel` gives its names."""
    require(f"it is in the format {kind}, which", "pyarrow")
    with _opened(paths[0], kind) as (schema, _):
        columns, names = schema.names, _class_names(schema.metadata or {})

    def rows() -> Iterator[list[str]]:
        for path in paths:
            with _opened(path, kind) as (schema, batches):
                if schema.names != columns:
                    raise ObverseError(f"{path.name} has other columns than {paths[0].name}.")
                for batch in batches:
                    values = (
                        _named(column.to_pylist(), names.get(name), name)
                        for name, column in zip(columns, batch.columns, strict=True)
                    )
                    yield from (list(map(as_text, row)) for row in zip(*values, strict=True))

    return RawRows(kind, rows, columns)


def is_saved_dataset(folder: Path) -> bool:
    """Whether `save_to_disk` wrote this `folder`."""
    return (folder / "dataset_dict.json").is_file() or any(folder.glob("*.arrow"))


def saved_dataset(folder: Path, split: str | None) -> RawRows:
    """The rows of a `folder` that `save_to_disk` wrote, or of one `split` in it."""
    if (folder / "dataset_dict.json").is_file():
        splits = sorted(state.parent.name for state in folder.glob("*/state.json"))
        if len(meant := [name for name in splits if split in (None, name)]) != 1:
            raise ObverseError(f"it holds the splits {splits}. Name one, as FOLDER::SPLIT.")
        folder /= meant[0]
    # `map` leaves its caches beside the data.
    if not (shards := sorted(set(folder.glob("*.arrow")) - set(folder.glob("cache-*")))):
        raise ObverseError("it is a Hugging Face dataset without its .arrow files.")
    if len({shard.name.split("-0")[0] for shard in shards}) > 1:
        raise ObverseError(f"it holds the tables {[one.name for one in shards[:10]]}. Give one.")
    limits.check_size(sum(one.stat().st_size for one in shards), limits.FILE_BYTES, "a folder")
    return arrow_rows(shards, "Arrow")


@contextmanager
def _opened(path: Path, kind: str) -> Iterator[tuple[Any, Iterator[Any]]]:
    """A file's schema, and its rows in small batches."""
    import pyarrow
    from pyarrow import ipc
    from pyarrow.parquet import ParquetFile

    try:
        if kind == "Parquet":
            with ParquetFile(path, buffer_size=_BLOCK, pre_buffer=False) as file:
                yield file.schema_arrow, file.iter_batches(_BATCH_ROWS)
            return
        with pyarrow.memory_map(str(path)) as file:
            if file.read_at(6, 0) == b"ARROW1":
                reader = ipc.open_file(file)
                batches = map(reader.get_batch, range(reader.num_record_batches))
            else:
                batches = reader = ipc.open_stream(file)
            yield reader.schema, (part for batch in batches for part in _checked_parts(batch))
    except ObverseError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise ObverseError(f"it is a damaged {kind} file ({error}).") from error


def _checked_parts(batch: Any) -> Iterator[Any]:
    batch.validate(full=True)  # Arrow trusts a file's offsets, and would crash on wrong ones
    return (batch.slice(start, _BATCH_ROWS) for start in range(0, batch.num_rows, _BATCH_ROWS))


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, list[Any]]:
    """The names of the classes of each column that is a `ClassLabel`, or a list of them."""
    match json.loads(metadata.get(b"huggingface", b"{}")):
        case {"info": {"features": dict(features)}}:
            return {name: names for name, one in features.items() if (names := _names_of(one))}
    return {}


def _names_of(feature: Any) -> list[Any]:
    match feature:
        case {"_type": "ClassLabel", "names": list(names)}:
            return names
        case {"feature": inner} | [inner]:
            return _names_of(inner)
    return []


def _named(value: Any, names: list[Any] | None, column: str) -> Any:
    """A `value` with names in place of numbers. `datasets` gives -1 to a row with no label."""
    if names and isinstance(value, list):
        return [_named(item, names, column) for item in value]
    if not names or not isinstance(value, int):
        return value
    if value >= len(names):
        raise ObverseError(f"its column {column!r} holds {value}, but names {len(names)} classes.")
    return names[value] if value >= 0 else None
