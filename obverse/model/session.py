"""From checked examples and pairs to a calibrated model."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from obverse.cures.cure import Cure, Edits
from obverse.cures.pairs import GivenPairs, unmet_need
from obverse.cures.production import ProductionRows
from obverse.cures.registry import cures_of
from obverse.errors import ObverseError
from obverse.evaluation.estimate import Representation
from obverse.io.inputs import Inputs, data_problems, refuse_untrainable
from obverse.io.labels import label_indices
from obverse.io.messages import Problem, some_of
from obverse.io.phrases import with_listed_phrases
from obverse.io.production import Production
from obverse.io.questions import NONE
from obverse.language.cleaning import Cleaning
from obverse.model.encoder_problems import encoder_problems
from obverse.model.facts import given_facts, held_out_facts
from obverse.model.fits import Calibrated, Fits
from obverse.model.heads import PLAIN_METHODS, Encoded
from obverse.model.hypotheses import reader_for
from obverse.model.language_problems import language_problems
from obverse.model.production import ProductionFits
from obverse.model.thresholds import as_one_head, best_threshold
from obverse.model.trained import Model, encoder_for, load_features, windows_for
from obverse.model.vectors import pair_answers
from obverse.model.view import EncodedView
from obverse.offsets.dial import Setting
from obverse.records import Record
from obverse.spec import Method, Strength, TrainSpec

Warn = Callable[[Problem], object]


class Session:
    """One data set, checked and encoded once. Each method is fitted when it is first asked for.

    Vectors are cached by text, so a new session with other pairs encodes only the new texts.

    Args:
        inputs: The training rows, pairs and test files.
        spec: How to train.
        warn: Receives each problem in the data, before any encoding.

    Attributes:
        labels: The labels, in the order of the head's rows.
        questions: What is asked about each row. Each question gets a fit of its own.
        answers: Each training row's answer to each.
        pairs: The pairs that change the label.
        cures: What the user has said against the shortcuts.
        cleaning: What they take out of every text. The baselines read the texts as they came.
        edits: The changes that keep the label, each set with its cure.
        method: The method in use. With nothing to learn from but the rows, that is `original`.
        encoder: The sentence encoder, or None with word counts alone.
        reader: How the reader is used, if at all.
        features: Turns texts into the vectors of that method's head.
        production: Fits heads to production's rows, if enough of them are labelled.
        problems: What is wrong with the data.
    """

    def __init__(self, inputs: Inputs, spec: TrainSpec, warn: Warn = lambda _: None) -> None:
        self.inputs, training = inputs, inputs.training
        self.labels, self.questions = list(training.counts), training.questions
        self.pairs = inputs.pairs.usable if inputs.pairs else []
        self.problems = list(data_problems(inputs))
        refuse_untrainable(self.problems)
        self.answers = training.answers()
        described = label_indices(list(spec.describe), self.labels, "--describe")
        meanings = zip((self.labels[at] for at in described), spec.describe.values(), strict=True)
        told = {"describe": dict(meanings), "multi_label": training.multi_label}
        self.spec = spec = with_listed_phrases(spec).but(**told)

        # The user's own pairs draw their rows first, so that no other cure changes which.
        cures = sorted(cures_of(spec, inputs), key=lambda one: type(one) is not GivenPairs)
        self.problems += [problem for cure in cures for problem in cure.problems()]
        self._take(cures)
        self.cleaning = next((cure.cleaning for cure in self.cures if cure.cleaning), Cleaning())
        self._keeps_any = cache(lambda text: bool(self.cleaning(text)))
        if not any(map(self._keeps_any, training.texts)):
            raise ObverseError(f"All of every text of {training.name} is ignored. Ignore less.")
        self.edits = self._draw_edits()
        if spec.method == "added" and not (self.pairs or self.edits or self.production):
            raise ObverseError(
                "The method 'added' needs pairs, phrases, terms or labelled production rows to add."
            )
        answers = max(len(question.answers) for question in self.questions)
        if need := unmet_need(spec.method, self.pairs, answers):
            raise ObverseError(f"The method {spec.method!r} needs {need}. Use 'recommended'.")

        self.reader = reader_for(spec, self.labels, training.text_column)
        self.encoder = encoder_for(spec)
        frozen = load_features(
            self.encoder, self.reader, training.text_column, spec.precision, windows_for(spec)
        )
        edits, known = [one for _, one in self.edits], self.production and self.production.sample
        self._views = {
            bool(cleaning): EncodedView(inputs, spec, frozen, cleaning, edits, cures, known or [])
            for cleaning in [self.cleaning, *[Cleaning()] * bool(self.cleaning)]
        }
        view = self.view(self.method)
        self.features = view.features
        self.problems += encoder_problems(inputs, self.features, view.cleaning)
        self.problems += language_problems(training, self.features)
        for problem in self.problems:
            warn(problem)

    def with_production(self, production: Production) -> "Session":
        """The session with other `production` rows. It keeps the fits that those do not change."""
        inputs = replace(self.inputs, production=production)
        other, rows = copy(self), ProductionRows(self.spec, inputs)
        other.inputs = inputs
        Session._take(other, [*(c for c in self.cures if type(c) is not ProductionRows), rows])
        before, now = (one.production and set(one.production.sample) for one in (self, other))
        if self.spec.uses("words") and before != now:  # the vocabulary has those rows' words
            return Session(inputs, self.spec)
        stale = ("few_labels", *(one.kind for one in production.problems))
        kept = [problem for problem in self.problems if problem.kind not in stale]
        other.problems = [*kept, *production.problems, *rows.problems()]
        return other

    @property
    def encoded(self) -> list[Encoded]:
        """For each question, the training rows and the pairs as vectors, after the `cleaning`."""
        return [fits.data for fits in self.view("recommended").fits]

    @property
    def notes(self) -> list[str]:
        """What the cures have to say about their edits. It may quote the user's texts."""
        return [edits.note for _, edits in self.edits if edits.note]

    def view(self, method: Method) -> EncodedView:
        """The data as a `method` reads it."""
        return self._views[bool(self.cleaning) and method not in PLAIN_METHODS]

    def fit(self, method: Method, strength: Strength | None = None) -> Calibrated:
        """A method's head on all the data, with its held-out logits and its calibration.

        Args:
            method: How the pairs are used.
            strength: For `recommended`, a setting of the dial in place of that in the spec.
        """
        settings = self._settings(strength) if method == "recommended" else []
        if (key := (method, *(one.strength for one in settings))) in self._fitted:
            return self._fitted[key]

        def fit_one(at: int, fits: Fits) -> Calibrated:
            return fits.calibrated(
                *(fits.at(settings[at].strength) if method == "recommended" else fits.fit(method))
            )

        view = self.view(method)
        each = old = view.for_each_question(fit_one)
        if self.production:
            each = self.production.applied(method, old, view)
        found = each[0]
        if self.questions.multi_label:
            changes = np.not_equal(*pair_answers(self.pairs, self.questions))
            thresholds = list(map(best_threshold, old, self.answers.T))
            if self.spec.class_weight == "none":
                thresholds = [0.5] * len(each)
            found = as_one_head(each, thresholds, changes)
        return self._fitted.setdefault(key, found)

    def decide(
        self, logits: NDArray[np.float64], method: Method = "original", texts: Sequence[Record] = ()
    ) -> NDArray[np.int64]:
        """The answers for rows of a head's `logits`.

        If a `method` leaves nothing of one of their `texts`, that row's answers are `NONE`.
        """
        answers = self.questions.decide_logits(logits)
        if self.view(method).cleaning:
            answers[[at for at, text in enumerate(texts) if not self._keeps_any(text)]] = NONE
        return answers

    def held_out_answers(
        self, method: Method, strength: Strength | None = None
    ) -> NDArray[np.int64]:
        """The training rows' answers by a `method` at a `strength`, each when it was held out."""
        logits = self.fit(method, strength).held_out.rows
        return self.decide(logits, method, self.inputs.training.texts)

    def held_out_scores(
        self, method: Method, strength: Strength | None = None
    ) -> NDArray[np.float64]:
        """The same as the `scores` of that `method`'s model at that `strength`."""
        fit = self.fit(method, strength)
        return self._model(method, fit).scores_of(fit.held_out.rows / fit.temperature)

    def setting(self, strength: Strength | None = None) -> Setting:
        """Where the dial stands, and why: at `strength`, or else at that in the spec.

        With many labels a row, `auto` sets it for each. This is then the highest setting.
        """
        changed = [len(fits.data.pairs.label) > 0 for fits in self.view("recommended").fits]
        each = list(zip(self.questions, self._settings(strength), changed, strict=True))
        paired = [(question, one) for question, one, has_pairs in each if has_pairs]
        top = max((one for _, one in paired), default=each[0][1], key=_height)
        at_top = [repr(asked.label) for asked, one in paired if one.strength == top.strength]
        if len(at_top) == len(paired):
            return top
        return top._replace(reason=f"{top.reason} (for {some_of(at_top)}; other labels get less)")

    def representation(self) -> Representation:
        """What share of production each of its labelled rows stands for."""
        assert self.production
        plain = self._model("original", self.fit("original"))
        return self.production.representation(plain, self.view("original"))

    def model(self, method: Method | None = None, strength: Strength | None = None) -> Model:
        """A calibrated model.

        Args:
            method: By default, the session's own.
            strength: For `recommended`, a setting of the dial in place of that in the spec.
        """
        method = method or self.method
        model = self._model(method, fit := self.fit(method, strength))
        facts = model.training = given_facts(self.inputs, self.spec)
        facts |= {"method": method, "c": fit.held_out.c}
        facts |= {"precision": self.encoder.precision} if self.encoder else {}
        plain = None if method == "original" else self.held_out_answers("original")
        said = self.held_out_answers(method, strength)
        scores = self.held_out_scores(method, strength) if model.abstain_below else None
        facts |= held_out_facts(model, self.answers, said, scores, plain)
        if method == "recommended" and self.pairs:
            asked = self.spec.strength if strength is None else strength
            facts["strength"] = asked if isinstance(asked, str) else float(asked)
            facts["strength_used"], facts["strength_reason"] = self.setting(strength)
        if self.production and method != "original":
            said = self.decide(fit.held_out.production)
            facts["production"] = self.production.facts(said, self.representation())
        return model

    def _model(self, method: Method, fit: Calibrated) -> Model:
        spec, view = self.spec, self.view(method)
        return Model(
            self.labels,
            self.encoder.spec if self.encoder else None,
            fit.head,
            fit.temperature,
            spec.abstain_below,
            *self.inputs.training.columns,
            device=spec.device,
            precision=spec.precision,
            spec=spec,
            reader=self.reader,
            priors=fit.priors,
            cleaning=view.cleaning,
            windows=windows_for(spec),
            vocabulary=view.features.vocabulary,
            multi_label=self.questions.multi_label,
        )

    def _take(self, cures: list[Cure]) -> None:
        """Use these `cures`, and forget the heads of any others."""
        # Unlabelled rows alone gain on one task and lose on another, so they change nothing.
        self.cures = [c for c in cures if not isinstance(c, ProductionRows) or c.can_judge]
        rows = next((cure for cure in self.cures if isinstance(cure, ProductionRows)), None)
        self.production = rows and ProductionFits(rows)
        self.method: Method = self.spec.method if self.cures else "original"
        self._fitted: dict[tuple[object, ...], Calibrated] = {}

    def _settings(self, strength: Strength | None) -> list[Setting]:
        """Each question's setting of the dial."""
        strength = self.spec.strength if strength is None else strength
        if isinstance(strength, str) or not self.pairs:
            return [fits.auto for fits in self.view("recommended").fits]
        return [Setting(float(strength), "you asked for it")] * len(self.questions)

    def _draw_edits(self) -> list[tuple[Cure, Edits]]:
        rng = np.random.default_rng(self.spec.seed)
        drawn = [(cure, edits) for cure in self.cures for edits in cure.edits(rng)]
        drawn += [(cure, edits) for cure in self.cures for edits in cure.probes(rng)]
        return [(cure, one) for cure, one in drawn if one.edits]


def _height(setting: Setting) -> float:
    return -1 if setting.strength is None else setting.strength
