"""A Python function as a `Scorer`. Every classifier that is not Obverse's is called through it."""

import sys
import threading
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import redirect_stdout
from functools import cached_property
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.errors import ObverseError
from obverse.evaluation.calls import Calls
from obverse.io.labels import label_key
from obverse.io.questions import LabelSet
from obverse.records import Record, fields_of, record_of

Classify = Callable[[list[Any]], Any]
"""Takes a list of texts, and returns for each a dict from label to probability."""

Tokenise = Callable[[Record], tuple[list[int], bool]]

_FIRST_TEXT = "This is a test."
_SUM_TOLERANCE, _JUST = 0.02, 1e-9
_EXPECTED = "It must return one dict for each text, such as {'spam': 0.9, 'ham': 0.1}."


class Decided(dict[Any, float]):
    """The probabilities of a text, from a model that also says what it decides.

    Attributes:
        label: The decision, which need not be the likeliest label. None for an abstention.
            Many labels are a list, the cell that `obverse predict` writes, or a 0 or 1 for each.
    """

    def __init__(self, probabilities: Any, label: Any) -> None:
        super().__init__(probabilities)
        self.label = label


class FunctionScorer:
    """Calls a function in batches, and checks every answer.

    A function that raises, takes too long or answers wrongly gives an `ObverseError`. What it
    prints goes to standard error, so that it cannot spoil a command's JSON.

    Args:
        function: The classifier. It is first called with one made-up text, to learn its labels.
        name: What messages call it.
        calls: The size of a batch, the time that one may take, and what it is given and gives.
        numbered: Whether a file may give a label as its place among the labels, counted from 0.
        tokenise: Gives the tokens that the model reads of a text, and whether it was truncated.

    Attributes:
        decisions: The label or `LabelSet` of each text so far whose answer was `Decided`.
    """

    def __init__(
        self,
        function: Classify,
        name: str,
        calls: Calls | None = None,
        numbered: bool = False,
        tokenise: Tokenise | None = None,
    ) -> None:
        self._function, self.name, self.numbered = function, name, numbered
        self.calls, self.tokenise = calls or Calls(), tokenise
        self.decisions: dict[Record, Any] = {}

    @property
    def multi_label(self) -> bool:
        """Whether it gives a text any number of labels."""
        return self.calls.multi_label

    @cached_property
    def labels(self) -> list[Any]:
        """The classes, in the order of the columns of `predict_proba`."""
        [answer] = self._answers([record_of([_FIRST_TEXT] * self.calls.fields)])
        if len(answer) < (1 if self.multi_label else 2):
            raise ObverseError(
                f"The model {self.name} gave only the labels {list(answer)}. It must give the "
                "probability of every label, and have at least two."
            )
        labels = [label.item() if isinstance(label, np.generic) else label for label in answer]
        return labels if self.numbered else sorted(labels, key=label_key)

    def predict_proba(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        """One row of probabilities for each of the `texts`."""
        probabilities, size = np.zeros((len(texts), len(self.labels))), self.calls.batch_size
        for start in range(0, len(texts), size):
            answers = self._answers(batch := list(texts[start : start + size]))
            both = zip(batch, answers, strict=True)
            self.decisions |= {
                t: self._decision(one) for t, one in both if isinstance(one, Decided)
            }
            probabilities[start : start + size] = list(map(self._row, answers))
        return probabilities

    def scores(self, texts: Sequence[Record]) -> NDArray[np.float64]:
        """The probabilities of the `texts`, with any stated decision put just ahead."""
        scores, keys = self.predict_proba(texts), list(map(label_key, self.labels))
        for row, label in zip(scores, map(self.decisions.get, texts), strict=True):
            if isinstance(label, LabelSet):
                given = [name in label for name in self.labels]
                row[:] = np.where(given, row.clip(0.5 + _JUST), row.clip(0, 0.5))
            elif label is not None and (key := label_key(label)) in keys:
                row[keys.index(key)] = row.max() * (1 + _JUST)
        return scores if self.multi_label else scores / scores.sum(axis=1, keepdims=True)

    def _decision(self, answer: Decided) -> Any:
        if not self.multi_label or (said := answer.label) is None:
            return answer.label
        if isinstance(said, np.ndarray):  # as scikit-learn gives them, in the answer's own order
            said = [label for label, is_given in zip(answer, said, strict=False) if is_given]
        return LabelSet(label for label in self.labels if is_named(label, said))

    def _answers(self, texts: list[Record]) -> list[Mapping[Any, Any]]:
        rows = texts if self.calls.fields == 1 else [fields_of(text, 2) for text in texts]
        count, answers = len(texts), self._call(rows)
        if not isinstance(answers, Sequence | np.ndarray) or isinstance(answers, str | bytes):
            fault = f"{type(answers).__name__}, and not a list"
        elif len(answers) != count:
            fault = f"{len(answers)} answers for a list of {count}"
        elif any(map(is_scored_label, answers)):
            fault = "one label and its score for a text (call a pipeline with top_k=None)"
        else:
            answers = list(map(by_label, answers))
            if not (wrong := [one for one in answers if not isinstance(one, Mapping)]):
                return answers
            fault = f"{wrong[0]!r:.80} for a text"
        raise ObverseError(f"The model {self.name} returned the wrong shape: {fault}. {_EXPECTED}")

    def _row(self, answer: Mapping[Any, Any]) -> NDArray[np.float64]:
        if unknown := list(answer.keys() - self.labels):
            raise ObverseError(
                f"The model {self.name} gave the unknown labels {unknown[:10]}. At first its "
                f"labels were {self.labels[:20]}, and they must be the same for every text."
            )
        try:
            row = np.array([float(answer.get(label, 0)) for label in self.labels])
        except (TypeError, ValueError):
            row = np.array([np.nan])
        are_shares = ((row >= 0) & (row <= 1 + _SUM_TOLERANCE)).all()
        if are_shares and self.multi_label:
            return row.clip(0, 1)
        if not (are_shares and abs(row.sum() - 1) <= _SUM_TOLERANCE):
            raise ObverseError(
                f"The model {self.name} gave {dict(answer)!r:.200}, which are not probabilities. "
                "They must be numbers from 0 to 1, one for each label"
                + ("." if self.multi_label else ", that sum to 1.")
                + " If a text may have any number of labels, add --multi-label." * bool(are_shares)
            )
        return row / row.sum()

    def _call(self, texts: list[Any]) -> Any:
        outcome: Future[Any] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._function(texts))
            except BaseException as error:  # even `sys.exit(0)`, which would pass for success
                outcome.set_exception(error)

        with redirect_stdout(sys.stderr):
            if self.calls.timeout is None:
                work()
            else:
                # Python cannot stop a thread, but it does not wait for a daemon when it exits.
                threading.Thread(target=work, daemon=True).start()
                wait([outcome], self.calls.timeout)
        if not outcome.done():
            raise ObverseError(
                f"The model {self.name} timed out: it gave no answer in {self.calls.timeout:g} "
                "seconds. If it is only slow, raise --timeout or lower --batch-size."
            )
        error = outcome.exception()
        if error and not isinstance(error, ObverseError | KeyboardInterrupt):
            raise ObverseError(f"The model {self.name} raised {_described(error)}.") from error
        return outcome.result()


def is_named(label: Any, said: Any) -> bool:
    """Whether a `label` is among those that a model `said`: a list, or a text with "; " between."""
    if isinstance(said, list | tuple | set):
        return label_key(label) in map(label_key, said)
    return f"; {label_key(label)}; " in f"; {label_key(said)}; "


def is_scored_label(answer: Any) -> bool:
    """Whether the `answer` is a `label` and its `score`, as transformers' pipelines give them."""
    return isinstance(answer, Mapping) and answer.keys() == {"label", "score"}


def by_label(answer: Any) -> Any:
    """An `answer` that lists scored labels as a dict from label to score. Any other stays."""
    if isinstance(answer, list) and answer and all(map(is_scored_label, answer)):
        return {one["label"]: one["score"] for one in answer}
    return answer


def _described(error: BaseException) -> str:
    """An exception's type and message, and the line that raised it."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    inside = frame.filename.startswith("<") or frame.filename == __file__
    place = "" if inside else f" ({Path(frame.filename).name}, line {frame.lineno})"
    return f"{type(error).__name__}: {error!s:.500}{place}"


def import_function(name: str) -> Classify:
    """The function that `name` gives as `module:function`. The current folder is searched first."""
    module, _, path = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    invalidate_caches()
    try:
        with redirect_stdout(sys.stderr):
            imported = import_module(module.removesuffix(".py"))
    except (Exception, SystemExit) as error:
        raise ObverseError(
            f"Cannot import {module!r} from the current folder: {_described(error)}."
        ) from error
    function: Any = imported
    for key in path.split("."):
        function = getattr(function, key, None)
    if not callable(function):
        raise ObverseError(f"The module {module!r} has no function {path!r}.")
    return function
