"""A result that is computed in the background, and again whenever what it rests on changes."""

import threading
import traceback
from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from obverse.errors import ObverseError

Value = TypeVar("Value")


class Progress(NamedTuple):
    """Where a stage stands. With neither an activity nor an error, its value is up to date.

    Attributes:
        activity: What is being done for it.
        share: How much of that is done, if that is known.
        error: Why its last attempt failed. It stays until an attempt succeeds.
    """

    activity: str = ""
    share: float | None = None
    error: str = ""

    @classmethod
    def of(cls, parts: Sequence["Progress"]) -> "Progress":
        """The first activity among the `parts`, with their first error."""
        busy = next((one for one in parts if one.activity), cls())
        return busy._replace(error=next((one.error for one in parts if one.error), ""))


def explained(error: Exception) -> str:
    """An `error` for the page. One that nobody foresaw is also printed in full."""
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}."
    if not isinstance(error, ObverseError | OSError):
        traceback.print_exception(error)
    return str(error) or repr(error)


class Stage(Generic[Value]):
    """Keeps no flag for being up to date: `advance` looks at its inputs anew each time.

    Args:
        activity: What the page says while it runs.
        compute: Gives the value, from the values of the `needs` and then what `watch` gave.
        needs: The stages that must be up to date first.
        watch: Gives what else the value rests on, such as the stamps of files.
        then: Is called after each attempt.

    Attributes:
        latest: The `version` and the `value`, which change together.
        share: How far the present attempt has come, which `compute` may set.
    """

    def __init__(
        self,
        activity: str,
        compute: Callable[..., Value],
        needs: Sequence["Stage[Any]"] = (),
        watch: Callable[[], Any] | None = None,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        self._activity, self._compute, self._needs = activity, compute, needs
        self._watch, self._then, self._lock = watch, then, threading.Lock()
        self.latest: tuple[int, Value | None] = 0, None
        self._tried: object = None
        self._is_running, self._error = False, ""
        self.share: float | None = None

    @property
    def value(self) -> Value | None:
        """The latest value, which may be out of date, or None before the first."""
        return self.latest[1]

    @property
    def version(self) -> int:
        """How many values it has had."""
        return self.latest[0]

    def advance(self) -> Progress:
        """Start whatever is due for an up-to-date value, and say where that stands."""
        if (waiting := Progress.of([need.advance() for need in self._needs])) != Progress():
            return waiting
        with self._lock:
            try:
                key, arguments = self._inputs()
            except (ObverseError, OSError) as error:
                return Progress(error=explained(error))
            if not self._is_running and key != self._tried:
                self._is_running, self._tried = True, key
                threading.Thread(target=self._attempt, args=arguments, daemon=True).start()
            return Progress(self._activity * self._is_running, self.share, self._error)

    def run(self) -> None:
        """Compute the value in this thread, and raise any error."""
        self._tried, arguments = self._inputs()
        self.latest = self.version + 1, self._compute(*arguments)

    def retry(self) -> None:
        """Have a failed attempt made again, though nothing has changed."""
        with self._lock:
            self._tried = None if self._error else self._tried

    def _inputs(self) -> tuple[object, list[Any]]:
        done, watched = (
            [need.latest for need in self._needs],
            [self._watch()] if self._watch else [],
        )
        return ([version for version, _ in done], watched), [value for _, value in done] + watched

    def _attempt(self, *arguments: Any) -> None:
        done, error = self.latest, ""
        try:
            done = self.version + 1, self._compute(*arguments)
        except Exception as fault:  # the page shows it, and the decisions can still be changed
            error = explained(fault)
        with self._lock:
            self.latest, self._error, self._is_running, self.share = done, error, False, None
        self._then()
