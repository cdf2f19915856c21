"""How a classifier that is not Obverse's is called. Light to import, for the command line."""

from dataclasses import dataclass

from obverse.errors import ObverseError

BATCH_SIZE, TIMEOUT = 64, 60.0


@dataclass(frozen=True)
class Calls:
    """How a function or a server is called.

    Attributes:
        batch_size: The most texts in one call.
        timeout: The seconds that one call may take. With None there is no limit.
        fields: The text fields of a row. With 2, each text is passed as a tuple.
        multi_label: Whether it gives each label a probability of its own, for many labels a row.
    """

    batch_size: int = BATCH_SIZE
    timeout: float | None = TIMEOUT
    fields: int = 1
    multi_label: bool = False

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise ObverseError(f"The batch size is {self.batch_size}, and must be at least 1.")
        if self.timeout is not None and not 0 < self.timeout < 1e9:
            raise ObverseError(f"The timeout is {self.timeout}, and must be a number above 0.")
