"""Python's garbage collector, which takes up to a third of the time of a short command."""

import atexit
import gc

_NEW_OBJECTS = 100_000  # between two collections, where Python's default is 700 to 2,000


def collect_rarely() -> None:
    """Look for reference cycles less often from now on, and not at all as the process ends."""
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)
