"""Progress with time left, on standard error: a bar in a terminal, a line now and then in a log."""

import sys

from tqdm import tqdm


class _Lines(tqdm):
    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:
            print(self, file=sys.stderr, flush=True)


def progress(
    description: str, total: int | None, unit: str, done: int = 0, quiet: bool = False
) -> tqdm:
    """A counter that stays silent for work that takes a moment."""
    shared = {"initial": done, "unit": f" {unit}", "smoothing": 0, "leave": False, "disable": quiet}
    shared["unit_scale"] = total is None or total > 9999
    if sys.stderr.isatty():
        return tqdm(desc=description, total=total, delay=1, **shared)
    line = "{desc}: {n_fmt}/{total_fmt}{unit}, {elapsed} spent, {remaining} left"
    if total is None:
        line = "{desc}: {n_fmt}{unit}, {elapsed} spent"
    timing = {"delay": 10, "mininterval": 30, "miniters": 1}
    return _Lines(desc=description, total=total, bar_format=line, **timing, **shared)
