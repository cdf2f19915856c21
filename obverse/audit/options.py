"""The defaults of `audit`, `test` and `augment`. Light to import, for the command line."""

TOP = 20
"""The phrases that an audit lists."""

MAX_FAILURES = 0.05
"""The share of a test's cases that may fail."""

TEST_ROWS = 500
"""The texts that a test gives each kind of change."""

COPIES = 10
"""The ignored phrases that each row is copied under."""
