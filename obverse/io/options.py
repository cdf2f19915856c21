"""What the user says about how a table was saved."""

import codecs
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from obverse.errors import ObverseError
from obverse.spec import TrainSpec

if TYPE_CHECKING:  # the command line starts without NumPy
    from obverse.io.questions import Questions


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
        placeholder_labels: Whether to `skip` or `keep` labels such as `NA` and `-1`.
        multi_label: Whether a row may have any number of labels.
        label_separator: What stands between two labels in a cell. With None, the cells decide.
        known_labels: With many labels a row, those of the task. Any other is left out.
        partly_labelled: With many labels a row, whether an empty cell is a row that is not
            labelled yet, and not a row with no label.
    """

    header: bool | None = True
    encoding: str | None = None
    lines: bool = False
    label: str | None = None
    label_columns: str | None = None
    placeholder_labels: str = "auto"
    multi_label: bool = False
    label_separator: str | None = None
    known_labels: tuple[str, ...] = ()
    partly_labelled: bool = False

    @classmethod
    def of(cls, spec: TrainSpec, lines: bool = False) -> "TableOptions":
        """What a `spec` says of a command's main file, which may be one text a line if `lines`."""
        labels = spec.label, spec.label_columns, spec.placeholder_labels
        several = spec.multi_label, spec.label_separator
        return cls(not spec.no_header, spec.encoding, lines, *labels, *several)

    @classmethod
    def of_tests(cls, spec: TrainSpec) -> "TableOptions":
        """What a `spec` says of test files, which may have a header if the main file has none."""
        return replace(cls.of(spec), header=None if spec.no_header else True)

    def for_task(self, questions: "Questions", separator: str | None = None) -> "TableOptions":
        """The same, for a file with answers to the `questions` of a model or a training file.

        Args:
            questions: They say whether a row may have many labels, and which those are.
            separator: What stood between labels in the training file, if the user had to say.
        """
        if self.multi_label and not questions.multi_label:
            raise ObverseError(
                "The model gives each text one label, so it takes no --multi-label. Train one "
                "with that flag."
            )
        if not questions.multi_label:
            return self
        known, separator = tuple(map(str, questions.labels)), self.label_separator or separator
        return replace(self, multi_label=True, label_separator=separator, known_labels=known)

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
