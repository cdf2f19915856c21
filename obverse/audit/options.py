"""The defaults of `audit` and `augment`. Light to import, for the command line."""

TOP = 20
"""The phrases that an audit lists."""

COPIES = 10
"""The ignored phrases that each row is copied under."""
TO_LABEL = 64
