"""Progress on standard error: a bar in a terminal, and an occasional line in a log."""

import sys

from tqdm import tqdm


class _Lines(tqdm):
    """Prints each update on a new line, for output that is not a terminal."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:
            print(self, file=sys.stderr, flush=True)


def progress(
    description: str, total: int | None, unit: str, done: int = 0, quiet: bool = False
) -> tqdm:
    """A progress counter that shows the time left. It stays hidden if the work ends quickly.

    Args:
        description: What is being done, such as "Encoding".
        total: The number of items, or None if that is not known.
        unit: What the items are called, in the plural.
        done: How many were finished before this call.
        quiet: Whether to show nothing at all.
    """
    shared = {"initial": done, "unit": f" {unit}", "smoothing": 0, "leave": False, "disable": quiet}
    shared["unit_scale"] = total is None or total > 9999
    if sys.stderr.isatty():
        return tqdm(desc=description, total=total, delay=1, **shared)
    line = "{desc}: {n_fmt}/{total_fmt}{unit}, {elapsed} spent, {remaining} left"
    if total is None:
        line = "{desc}: {n_fmt}{unit}, {elapsed} spent"
    timing = {"delay": 10, "mininterval": 30, "miniters": 1}
    return _Lines(desc=description, total=total, bar_format=line, **timing, **shared)
