"""Input past these limits is refused. Sizes are those after unpacking."""

from obverse.errors import ObverseError

FILE_BYTES = 4 * 1024**3
WHOLE_FILE_BYTES = 200 * 1024**2  # workbooks and JSON documents, which cannot be streamed
YAML_BYTES = 20 * 1024**2
LINE_CHARACTERS = 16_000_000
CELL_CHARACTERS = 1_000_000
COLUMNS = 16_384  # as in Excel
OPTIONAL_KEYS = 1000  # of JSON records, beyond the keys of the widest one
LABELLED_ROWS = 1_000_000
CLASSES = 1000


def check_size(size: int, most: int, kind: str) -> None:
    """Refuse an input that is too large.

    Args:
        size: Its bytes.
        most: The limit.
        kind: What the limit is for, such as `a workbook`.
    """
    if size > most:
        raise ObverseError(f"it passes the limit of {most // 1024**2:,} MiB for {kind}. Split it.")
