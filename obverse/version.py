"""The release, for both distributions."""

__version__ = "0.3.0"
