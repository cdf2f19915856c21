"""The two models that the page compares: the one it starts from, and the one that it trains."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from obverse.audit.production_accuracy import ProductionAccuracy, ScoredProduction
from obverse.cures.production import ProductionRows
from obverse.errors import ObverseError
from obverse.evaluation.scorer import Scorer
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.pairs import Pairs
from obverse.io.problems import text_key, without_seen_rows
from obverse.io.production import Production
from obverse.language.cleaning import Cleaning
from obverse.model.session import Session
from obverse.model.trained import Model
from obverse.proof.gate import answers_of
from obverse.review.job import ReviewJob
from obverse.review.sources import Sources
from obverse.spec import Strength, TrainSpec

_TEXTS_AT_ONCE, _TEXTS_REMEMBERED = 128, 50_000


@dataclass(frozen=True)
class Start:
    """Where a review starts.

    Attributes:
        sources: The user's files.
        session: Trains on the rows alone.
        plain: Its model.
        before: The user's own model, or else that one.
    """

    sources: Sources
    session: Session
    plain: Model
    before: Scorer


def start(
    job: ReviewJob, sources: Sources, spec: TrainSpec, done: Callable[[float], None]
) -> Start:
    """Train on the rows of a `job`'s `sources` alone, by a `spec`. Say how much is `done`."""
    inputs = Inputs(sources.rows, None, sources.tests)
    session = Session(inputs, spec.without("method", "strength"))
    texts = [text for rows in (sources.rows, *sources.tests) for text in rows.texts]
    for at in range(0, len(texts), _TEXTS_AT_ONCE):  # fills the cache in parts
        done(at / len(texts))
        session.features.encode(texts[at : at + _TEXTS_AT_ONCE], quiet=True)
    plain = session.model()
    return Start(sources, session, plain, job.base.scorer if job.base else plain)


class Labelled(NamedTuple):
    """Production with the page's labels.

    Attributes:
        production: Its rows.
        accuracy: The first model's accuracy there.
        guesses: That model's answer to each row that was labelled on the page, by its `text_key`.
    """

    production: Production | None
    accuracy: ProductionAccuracy | None
    guesses: dict[str, Any]


def estimate(origin: Start, labelled: Production | None) -> Labelled:
    """What the rows that were `labelled` on the page say of the first model of an `origin`."""
    production = _with_labels(origin.sources.production, labelled)
    accuracy = _accuracy_in(production, origin.before, origin.session.spec.seed)
    texts = labelled.examples.texts if labelled else []
    old, _ = answers_of([origin.before, origin.plain], [origin.sources.rows])
    answers = map(old.questions.name, old.likeliest(texts))
    return Labelled(production, accuracy, dict(zip(map(text_key, texts), answers, strict=True)))


def _with_labels(given: Production | None, labelled: Production | None) -> Production | None:
    """The rows that were `given` and those `labelled` on the page, merged as `train` does it."""
    if not (given and labelled):
        return given or labelled
    new = {text_key(labelled.texts[at]): at for at in labelled.labelled}
    places = [new.pop(text_key(text), None) for text in given.texts]
    rows = zip(places, given.labels, strict=True)
    labels = [own if at is None else labelled.labels[at] for at, own in rows]
    return replace(
        given,
        texts=given.texts + [labelled.texts[at] for at in new.values()],
        labels=labels + [labelled.labels[at] for at in new.values()],
        rows=[*given.rows, *(labelled.rows[at] for at in new.values())],
    )


def _accuracy_in(
    production: Production | None, model: Scorer, seed: int
) -> ProductionAccuracy | None:
    """A `model`'s accuracy in `production` as `audit` estimates it with this `seed`, if it can."""
    if not (production and production.labelled):
        return None
    return ScoredProduction(model, production, seed).accuracy


def cured_session(origin: Start, spec: TrainSpec, pairs: Pairs | None) -> Session:
    """Trains on the rows of the `origin` with the cures of a `spec` and these `pairs`."""
    sources, cleaning = origin.sources, Cleaning(spec.ignore, spec.ignore_pattern, spec.strip)
    files = filter(None, (sources.rows, *sources.tests, sources.production))
    if not any(cleaning(text) != text for file in files for text in file.texts):
        # A typo would show a gain, on rows that it was put into for the test.
        spec = spec.without("ignore", "ignore_pattern", "strip")
    if not (pairs and pairs.usable):  # the other methods need pairs that change the label
        spec = spec.without("method")
    if not pairs and spec.changed == origin.session.spec.changed:
        return origin.session
    rows = sources.grouped_by(spec.balance_by)
    if spec.balance_by and not rows.groups:
        raise ObverseError(f"{rows.name} has no column {spec.balance_by!r} to balance by.")
    return Session(Inputs(rows, pairs, sources.tests), spec)


@dataclass(frozen=True)
class Fit:
    """The model of all the decisions.

    Attributes:
        start: Where the review started.
        session: Trains it.
        strength: The setting of the dial.
        model: The model.
        labelled: Production's rows.
        accuracy: The model's accuracy there, from its held-out answers.
        tests: The rows of each test file that it was not trained on.
    """

    start: Start
    session: Session
    strength: Strength
    model: Model
    labelled: Labelled
    accuracy: ProductionAccuracy | None
    tests: list[Examples]

    @property
    def has_dial(self) -> bool:
        """Whether the model depends on the strength."""
        return bool(self.session.pairs) and self.session.method == "recommended"

    @property
    def is_new(self) -> bool:
        """Whether the model differs from the one that the review started from."""
        return bool(self.session.cures) or self.start.before is not self.start.plain


def fit(origin: Start, session: Session, labelled: Labelled, strength: Strength) -> Fit:
    """The model of a `session` from an `origin`, at a `strength`, with the `labelled` rows."""
    inputs, production = session.inputs, labelled.production
    tests = [without_seen_rows(test, inputs.training, inputs.pairs) for test in inputs.tests]
    if production and production.labelled:
        if ProductionRows(session.spec, replace(inputs, production=production)).can_judge:
            session = session.with_production(production)
        tests = [without_seen_rows(test, production.examples) for test in tests]
    model = model_of(session, strength)
    accuracy = _accuracy_in(production, model, session.spec.seed)
    tests = [test for test in tests if test.texts]
    return Fit(origin, session, strength, model, labelled, accuracy, tests)


def model_of(session: Session, strength: Strength) -> Model:
    """A `session`'s model at a `strength`, which does not clean the same rows after each label."""
    model = session.model(None, strength)
    return replace(model, cleaning=_remembering(model.cleaning)) if model.cleaning else model


class _RememberingCleaning(Cleaning):
    def __init__(self, cleaning: Cleaning) -> None:
        super().__init__(**cleaning.arguments)
        self._cleaned: Callable[[Any], Any] = lru_cache(_TEXTS_REMEMBERED)(cleaning)

    def __call__(self, text: Any) -> Any:
        return self._cleaned(text)


_remembering = lru_cache(2)(_RememberingCleaning)
