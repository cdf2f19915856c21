"""The error that a user can mend, and the warning that a user should read."""


class ObverseError(ValueError):
    """A mistake in a file, a flag or a setting. Its message names the cause and the way out."""


class ObverseWarning(UserWarning):
    """Something in the data was skipped or cut, and the work went on."""
