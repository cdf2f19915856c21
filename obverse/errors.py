"""The error that a user can mend, and the warning that a user should read."""

import sys


class ObverseError(ValueError):
    """A mistake in a file, a flag or a setting. Its message names the cause and the way out."""


class ObverseWarning(UserWarning):
    """Something in the data was skipped or truncated, and the work went on."""


def warn(problem: object) -> None:
    """Print a `problem`, or anything else that prints as a message, on standard error."""
    print(f"Warning: {problem}", file=sys.stderr)
