"""Methods from outside: a user's class, named as `module:Class`, that makes training rows."""

import inspect
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

import numpy as np

from obverse.errors import ObverseError
from obverse.model.heads import Encoded, fit_heads
from obverse.model.session import Session
from obverse.model.trained import Model
from obverse.offsets.methods import OffsetMethod


class MethodFailed(ObverseError):
    """A user's method cannot be loaded, raised an exception, or returned the wrong thing."""


def outside_model(name: str, project: Path, session: Session) -> Model:
    """Train a logistic regression on the rows that a user's method makes.

    Its C is the method's attribute `c` if it has one. Otherwise it is 1 for a subclass of
    `OffsetMethod`, as for ours, and for any other class the C that plain training chose.

    Args:
        name: The method, as `module:Class`.
        project: The folder that the module is imported from.
        session: The encoded rows and pairs, and the seed.
    """
    kind, data, seed = _load(name, project), session.encoded[0], session.spec.seed
    with _users_code(name):
        method = kind(seed=seed) if _takes_seed(kind) else kind()
        # It gets copies, since the other methods train on the same arrays.
        returned = method.fit_resample(*deepcopy((data.vectors, data.labels, data.pairs)))
    rows, plain = _checked(name, returned, data), session.model("original")
    c = getattr(method, "c", 1.0 if isinstance(method, OffsetMethod) else plain.training["c"])
    if not isinstance(c, int | float | np.number) or not c > 0:
        raise MethodFailed(
            f"The attribute `c` of {name} is {c!r:.80}. It is the logistic regression's C, so it "
            "must be a number above 0."
        )
    [head] = fit_heads("original", rows, [float(c)], session.spec.class_weight, seed)
    return replace(plain, head=head, cleaning=session.cleaning)


def _load(name: str, project: Path) -> Any:
    module, _, attribute = name.partition(":")
    if str(project) not in sys.path:
        sys.path.insert(0, str(project))
        invalidate_caches()
    with _users_code(name):
        imported = import_module(module)
    if not Path(getattr(imported, "__file__", None) or "/").is_relative_to(project):
        raise MethodFailed(f"Python already has a module called {module!r}. Rename your file.")
    if not callable(getattr(getattr(imported, attribute, None), "fit_resample", None)):
        raise MethodFailed(
            f"The module {module!r} has no class {attribute!r} with the method "
            "fit_resample(vectors, labels, pairs)."
        )
    return getattr(imported, attribute)


def _takes_seed(kind: Any) -> bool:
    parameters = inspect.signature(kind).parameters.values()
    return any(one.name == "seed" or one.kind is one.VAR_KEYWORD for one in parameters)


@contextmanager
def _users_code(name: str) -> Iterator[None]:
    """Report an exception in the block with the user's traceback, less the frames that call it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        report = traceback.TracebackException.from_exception(error)
        callers = (__file__, inspect.getfile(import_module), "<frozen ")
        report.stack[:] = [
            frame for frame in report.stack if not frame.filename.startswith(callers)
        ]
        raise MethodFailed(
            f"The method {name} failed.\n{''.join(report.format()).rstrip()}"
        ) from error


def _checked(name: str, returned: Any, data: Encoded) -> Encoded:
    """`data` with the vectors and labels that a method returned, in place of its own."""
    start, size = f"{name}.fit_resample", data.vectors.shape[1]
    try:
        vectors, labels = returned
        vectors, labels = np.asarray(vectors, np.float32), np.asarray(labels)
    except (TypeError, ValueError) as error:
        raise MethodFailed(f"{start} must return two arrays: vectors and labels.") from error
    if labels.ndim != 1 or vectors.shape != (len(labels), size):
        raise MethodFailed(
            f"{start} must return n vectors of size {size} and n labels. It returned the shapes "
            f"{vectors.shape} and {labels.shape}."
        )
    if not np.isfinite(vectors).all():
        raise MethodFailed(f"{start} returned vectors with NaN or infinite values.")
    if not set(labels.tolist()) <= set(range(data.classes)) or len(set(labels.tolist())) < 2:
        raise MethodFailed(
            f"{start} must return labels of two classes or more, as the indices 0 to "
            f"{data.classes - 1}. It returned {list(dict.fromkeys(labels.tolist()))[:10]}."
        )
    return replace(data, vectors=vectors, labels=labels.astype(np.int64), cures=())
