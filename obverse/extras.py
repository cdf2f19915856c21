"""The jobs that `obverse-core` cannot do, because their packages are not installed."""

from importlib.util import find_spec


def has_torch() -> bool:
    """Whether torch is installed. It is not imported, which takes seconds."""
    return find_spec("torch") is not None
