"""Input past these is refused."""

FILE_BYTES = 4 * 1024**3
WHOLE_FILE_BYTES = 200 * 1024**2  # workbooks and JSON arrays, which cannot be streamed
CELL_CHARACTERS = 1_000_000
LABELLED_ROWS = 1_000_000
CLASSES = 1000
