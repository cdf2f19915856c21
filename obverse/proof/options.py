"""What a model must do to pass. Light to import, for the command line."""

from dataclasses import dataclass

from obverse.errors import ObverseError

MAX_FAILURES, TEST_ROWS, TOLERANCE = 0.05, 500, 1.0


@dataclass(frozen=True)
class Expectations:
    """What a classifier must do to pass.

    Attributes:
        max_failures: The share of each test's cases that may fail.
        strict: Whether the built-in tests can fail the build too.
        rows: The most texts to give each kind of change.
        min_accuracy: The share of the labelled rows to get right. With None, it must beat chance.
        tolerance: The points of accuracy that a new model may lose to the old one.
        seed: Seeds the choice of texts and of changes.
    """

    max_failures: float = MAX_FAILURES
    strict: bool = False
    rows: int = TEST_ROWS
    min_accuracy: float | None = None
    tolerance: float = TOLERANCE
    seed: int = 0

    def __post_init__(self) -> None:
        for name, most in (("max_failures", 1), ("min_accuracy", 1), ("tolerance", 100)):
            if not 0 <= (value := getattr(self, name) or 0) <= most:
                raise ObverseError(f"{name} is {value}, not between 0 and {most}.")
        if self.rows < 1:
            raise ObverseError(f"rows is {self.rows}, so there is no text to make test cases from.")
