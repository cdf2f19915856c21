"""What the user says about how a table was saved."""

import codecs
from dataclasses import dataclass

from obverse.errors import ObverseError
from obverse.spec import TrainSpec


@dataclass(frozen=True)
class TableOptions:
    """How to read a table, as the command's flags say.

    Attributes:
        header: Whether the table has a header. Without one, its columns are called `1`, `2`, …
            With None, it has one only if its first row names a text and a label column.
        encoding: The encoding of a text file that is not UTF-8 and has no byte order mark.
            With None, it is detected.
        lines: Whether a `.txt` file or piped input that has no header holds one text a line.
            It has a header only if its first line names the text column.
        label: What `--label` says of the command's main file.
        label_columns: The columns of 0 and 1 that hold the label, joined by commas.
    """

    header: bool | None = True
    encoding: str | None = None
    lines: bool = False
    label: str | None = None
    label_columns: str | None = None

    @classmethod
    def of(cls, spec: TrainSpec, lines: bool = False) -> "TableOptions":
        """What a `spec` says of a command's main file, which may be one text a line if `lines`."""
        return cls(not spec.no_header, spec.encoding, lines, spec.label, spec.label_columns)

    @classmethod
    def of_tests(cls, spec: TrainSpec) -> "TableOptions":
        """What a `spec` says of test files, which may have a header if the main file has none."""
        return cls(
            None if spec.no_header else True, spec.encoding, False, spec.label, spec.label_columns
        )

    def __post_init__(self) -> None:
        if self.encoding is None:
            return
        try:
            "a".encode(self.encoding)  # unlike `lookup`, this refuses codecs such as base64
            codecs.getincrementaldecoder(self.encoding)
        except (LookupError, ValueError) as error:
            raise ObverseError(
                f"--encoding {self.encoding!r} is not a known text encoding. Try one such as "
                "windows-1250, windows-1251, shift_jis, gbk or utf-16-le."
            ) from error
