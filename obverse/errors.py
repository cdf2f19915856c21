"""The error that a user can mend, and the warning that a user should read."""

import sys


class ObverseError(ValueError):
    """A mistake in a file, a flag or a setting. Its message names the cause and the way out."""


class ObverseWarning(UserWarning):
    """Something in the data was skipped or truncated, and the work went on."""


def warn(problem: object) -> None:
    """Print a warning on standard error.

    Args:
        problem: A message, or anything that prints as one.
    """
    print(f"Warning: {problem}", file=sys.stderr)
