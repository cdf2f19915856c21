"""A review in progress: which results there are, and what each rests on."""

from functools import partial
from typing import Any, NamedTuple, get_args

from obverse.audit.findings import Audit
from obverse.io.inputs import read_inputs
from obverse.io.labels import label_key
from obverse.io.phrases import with_listed_phrases
from obverse.model.session import Session
from obverse.review import fitting
from obverse.review.decisions import FILES, IGNORE, LABELS, PAIRS, Choice, Decisions, text_digest
from obverse.review.drafts import DraftQueue
from obverse.review.effects import Effects, measure
from obverse.review.fitting import Labelled, Start
from obverse.review.history import History
from obverse.review.job import ReviewJob
from obverse.review.scores import Scores, score, trade_off
from obverse.review.sources import Sources, read_sources, stamp_of
from obverse.review.stage import Progress, Stage
from obverse.review.verdict import judge
from obverse.spec import Strength, TrainSpec, names_of
from obverse.workflow.auditing import AuditOptions, audit_examples
from obverse.workflow.suspect_labels import suspect_labels
from obverse.workflow.training import train_model


class SaveRequest(NamedTuple):
    """What to train by, as a `spec`, and the `stamp` of the files then. Each is a new `number`."""

    spec: TrainSpec
    stamp: object
    number: int


class Review:
    """Keeps the results in step with the files. Its methods may be called from any thread.

    A stage runs only when an open view needs it, so labelling never waits for a verdict.

    Args:
        job: The files and the choices. A fault in the user's files is raised here.
    """

    def __init__(self, job: ReviewJob) -> None:
        self.job, self.history, self._view = job, History(), "shortcuts"
        self.decisions = Decisions(job.folder, lambda: self.files.rows)
        self.save_request: SaveRequest | None = None
        own_files = job.file, *job.spec.tests, *job.spec.production
        stage: Any = partial(Stage, then=self.advance)

        self.sources: Stage[Sources] = stage(
            "Reading your files", lambda _: read_sources(job), watch=lambda: stamp_of(*own_files)
        )
        self.start: Stage[Start] = stage("Training", self._start, [self.sources], self.meanings)
        self.labelled: Stage[Labelled] = stage(
            "Estimating", self._labelled, [self.start], partial(self._stamp, LABELS)
        )
        self.session: Stage[Session] = stage("Retraining", self._session, [self.start], self._cures)
        self.scores: Stage[Scores] = stage(
            "Retraining", self._scores, [self.start, self.session, self.labelled], self.strength
        )
        self.audit: Stage[Audit] = stage("Looking for shortcuts", self._audit, [self.start])
        self.effects: Stage[Effects] = stage("Measuring", self._effects, [self.audit, self.scores])
        self.drafts: Stage[DraftQueue] = stage(
            "Choosing rows", self._drafts, [self.start, self.audit]
        )
        self.verdict = stage("Comparing the models", judge, [self.scores])
        self.curves = stage("Trying the dial", lambda one: trade_off(one.fit), [self.scores])
        self.suspects = stage(
            "Checking the labels", lambda one: suspect_labels(one.session), [self.start]
        )
        self.saved: Stage[SaveRequest | None] = stage(
            "Saving the model", self._save, watch=lambda: self.save_request
        )
        self._needed: dict[str, list[Stage[Any]]] = {
            "production": [self.audit],
            "shortcuts": [self.effects],
            "pairs": [self.drafts],
            "results": [self.verdict, self.curves],
            "data": [self.suspects],
        }
        self.sources.run()
        self.saved.run()

    @property
    def files(self) -> Sources:
        """What the user's files held when they were last read without a fault."""
        assert self.sources.value
        return self.sources.value

    def advance(self, view: str | None = None) -> Progress:
        """Start what a `view` needs, by default the last one, and say where that stands."""
        self._view = view = view if view in self._needed else self._view
        parts = [stage.advance() for stage in (self.scores, *self._needed[view])]
        # A failed Save is told beside its button, since the page itself can go on.
        return Progress.of([*parts, self.saved.advance()._replace(error="")])

    def revision(self) -> str:
        """Changes whenever anything that the page shows may have."""
        versions = [stage.version for stage in self._stages()]
        return text_digest(repr((versions, self._stamp(*FILES), self.saved.advance())))

    def retry(self) -> None:
        """Try again whatever has failed."""
        for stage in self._stages():
            stage.retry()

    def save(self) -> None:
        """Have the model that `obverse train` makes of the whole files saved."""
        number = self.save_request.number + 1 if self.save_request else 0
        self.save_request = SaveRequest(self.spec(), self._saved_stamp(), number)

    @property
    def is_saved(self) -> bool:
        """Whether the saved model is that of the files and the decisions as they now are."""
        saved = self.saved.value
        return saved is not None and saved[:2] == (self.spec(), self._saved_stamp())

    def strength(self) -> Strength:
        """Where the user has set the dial."""
        chosen = self.decisions.notes().strength
        return "auto" if chosen is None else chosen

    def meanings(self) -> dict[str, str]:
        """The descriptions of the labels that the file has."""
        labels = {label_key(label): str(label) for label in self.files.rows.counts}
        given = self.decisions.notes().describe.items()
        return {labels[label_key(y)]: text for y, text in given if label_key(y) in labels}

    def spec(self) -> TrainSpec:
        """The choices of the flags with those of the page, as `obverse train` takes them."""
        spec, labels = self._curing_spec(), str(self.job.folder / LABELS)
        return (
            spec.but(production=[*spec.production, labels]) if self.decisions.labelled() else spec
        )

    def _curing_spec(self) -> TrainSpec:
        """The `spec` without the rows labelled here, whose file has a stage of its own."""
        spec, folder, pairs = self.job.spec, self.job.folder, self.decisions.pairs()
        remedies = self.decisions.remedies()
        values = {
            name: [v for choice, v in remedies if choice == name] for name in get_args(Choice)
        }
        has_dial = pairs and pairs.usable and spec.method == "recommended"
        return spec.without(*names_of("drafter")).but(
            ignore_file=folder / IGNORE if values.pop("ignore") else None,
            balance_by=next(iter(values.pop("balance_by")), None),
            **values,
            describe=self.meanings(),
            pairs=folder / PAIRS if pairs else None,
            strength=self.strength() if has_dial else "auto",
        )

    def _stages(self) -> list[Stage[Any]]:
        return [one for one in vars(self).values() if isinstance(one, Stage)]

    def _stamp(self, *names: str) -> list[object]:
        return stamp_of(*(self.job.folder / name for name in names))

    def _saved_stamp(self) -> object:
        return self.sources.version, self._stamp(PAIRS, IGNORE, LABELS)

    def _cures(self) -> object:
        return self._stamp(PAIRS, IGNORE), self.decisions.notes().remedies

    def _start(self, sources: Sources, meanings: dict[str, str]) -> Start:
        spec = self.job.spec.without(*names_of("drafter")).but(describe=meanings)
        return fitting.start(self.job, sources, spec, partial(setattr, self.start, "share"))

    def _labelled(self, start: Start, _: object) -> Labelled:
        return fitting.estimate(start, self.decisions.labelled())

    def _session(self, start: Start, _: object) -> Session:
        spec = with_listed_phrases(self._curing_spec()).without("strength")
        return fitting.cured_session(start, spec, self.decisions.pairs())

    def _scores(
        self, start: Start, session: Session, labelled: Labelled, strength: Strength
    ) -> Scores:
        fit = fitting.fit(start, session, labelled, strength)
        return score(fit, self.job.group or session.spec.balance_by)

    def _audit(self, start: Start) -> Audit:
        options = AuditOptions(start.session.spec, production=start.sources.production, words=False)
        return audit_examples(start.before, start.sources.rows, (), options)

    def _effects(self, audit: Audit, scores: Scores) -> Effects:
        return measure(audit, scores.fit, self.decisions.remedies())

    def _drafts(self, start: Start, _: Audit) -> DraftQueue:
        return DraftQueue(start.plain, start.sources.rows, self.job.spec)

    def _save(self, request: SaveRequest | None) -> SaveRequest | None:
        if request:
            train_model(read_inputs(self.job.file, request.spec), request.spec, self.job.out)
        return request
