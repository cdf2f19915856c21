"""A review in progress. One background thread retrains whenever the decisions change."""

import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from obverse.audit.effects import Measurer
from obverse.audit.meanings import Meanings
from obverse.audit.options import TOP
from obverse.audit.phrases import Finding, audit_phrases
from obverse.audit.production import audit_production
from obverse.audit.sample import Sample
from obverse.errors import ObverseError
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs, data_problems
from obverse.model.session import Session
from obverse.model.trained import Model
from obverse.model.trials import ROWS
from obverse.report.shell import obverse_command
from obverse.review.decisions import IGNORE, PAIRS, Decisions, text_digest
from obverse.review.drafts import DraftQueue
from obverse.review.figures import Groups, has_dial, results
from obverse.spec import Strength, TrainSpec, names_of
from obverse.workflow.suspect_labels import SuspectLabel, suspect_labels
from obverse.workflow.training import train_model

MOST_ROWS = 5000
"""The rows that the live figures come from. Of a larger file, they are a sample."""

_TEXTS_AT_ONCE = 256
_SECONDS_BETWEEN_LOOKS = 1.0  # at the files, which another program may change


@dataclass(frozen=True)
class ReviewJob:
    """What `obverse review` was asked to do.

    Attributes:
        file: The training file, as the user named it.
        inputs: Its rows and the test files. The pairs come from the folder.
        spec: How to train, and who writes the drafts. The phrases to ignore come from the folder.
        folder: Where the decisions are kept.
        out: The model folder that Save writes.
        groups: Each row's group, by the name of its file.
    """

    file: str
    inputs: Inputs
    spec: TrainSpec
    folder: Path
    out: Path
    groups: Groups = field(default_factory=dict)


def sample_of(rows: Examples, seed: int) -> list[int]:
    """The places of about `MOST_ROWS` of the `rows`, drawn by `seed`. Rare classes keep some."""
    order, share = (
        np.random.default_rng(seed).permutation(len(rows.texts)),
        MOST_ROWS / len(rows.texts),
    )
    room = {label: max(5, round(share * count)) for label, count in rows.counts.items()}
    kept = []
    for at in order.tolist():
        room[rows.labels[at]] -= 1
        kept += [at] * (room[rows.labels[at]] >= 0)
    return sorted(kept)


class Review:
    """Keeps a model in step with the decisions. Its methods may be called from any thread.

    Args:
        job: The files and the choices.

    Attributes:
        decisions: The user's decisions. Call `wake` after changing them.
        rows: The rows that the live figures come from.
        session: The latest one that has been fitted, if any.
        findings: The audit of a model of the rows alone, once it is done.
        suspect_labels: The rows whose label is probably wrong, once they are known.
    """

    def __init__(self, job: ReviewJob) -> None:
        self.job, whole = job, job.inputs.training
        self.decisions, kept = Decisions(job.folder, whole), sample_of(whole, job.spec.seed)
        self.rows = whole.take(kept)
        self._groups = {name: cells for name, cells in job.groups.items() if name != whole.name}
        self._groups |= (
            {ROWS: [job.groups[whole.name][at] for at in kept]} if whole.name in job.groups else {}
        )
        self._whole_problems = list(data_problems(job.inputs))
        self.session: Session | None = None
        self.findings: list[Finding] | None = None
        self.suspect_labels: list[SuspectLabel] | None = None
        self._queue: DraftQueue | None = None
        self._fitted_to: object = None
        self._saving: object = None
        self._saved: object = None
        self._share: float | None = None
        self._revision, self._activity, self._error = 0, "Starting", ""
        self._woken, self._stopped = threading.Event(), False

    def work(self) -> None:
        """Do whatever is due, the most urgent first, until `stop` is called."""
        failed: object = None
        while not self._stopped:
            self._woken.clear()
            state = self.decisions.stamp(), self._saving
            if state == failed or not (step := self._due(state[0])):
                self._activity = ""
                self._woken.wait(_SECONDS_BETWEEN_LOOKS)
                continue
            try:
                self._error = ""
                step()
            except Exception as error:  # the page shows it, and the decisions can still be changed
                if not isinstance(error, ObverseError | OSError):
                    traceback.print_exc()
                self._error, self._saving = str(error) or repr(error), None
                failed = state[0], None
            self._revision += 1

    def wake(self) -> None:
        """Have the background thread look at the decisions now."""
        self._woken.set()

    def stop(self) -> None:
        """End `work` after its present step."""
        self._stopped = True
        self.wake()

    def save(self) -> None:
        """Have the whole file trained on, as `obverse train` does it, and the model saved."""
        self._saving = object()
        self.wake()

    @property
    def strength(self) -> Strength:
        """Where the user has set the dial."""
        chosen = self.decisions.notes().strength
        return self.job.spec.strength if chosen is None else chosen

    def status(self) -> dict[str, Any]:
        """What the page asks for again and again. `revision` changes when a figure may have."""
        stamp = self.decisions.stamp()
        is_stale = stamp != self._fitted_to and not self._error
        return {
            "revision": f"{self._revision} {text_digest(repr((stamp, self.decisions.notes())))}",
            "activity": self._activity or ("Retraining" if is_stale else ""),
            "share": self._share,
            "error": self._error,
            "current": stamp == self._fitted_to,
            "saving": self._saving is not None,
            "saved": self._saved == (stamp, self.strength),
        }

    def results(self) -> dict[str, Any] | None:
        """The figures at the present setting of the dial, or None before the first fit."""
        return results(self.session, self.strength, self._groups) if self.session else None

    def models(self) -> tuple[Model, Model] | None:
        """The model of the rows alone and the present one, or None before the first fit."""
        if not (session := self.session):
            return None
        return session.model("original"), session.model(None, self.strength)

    def pulls(self) -> list[float]:
        """The pull that each of the `findings` has on the present model."""
        if not self.findings or not (models := self.models()):
            return []
        candidates = [one.candidate for one in self.findings]
        return [one.pull for one in Measurer(models[1], self._sample).effects(candidates)]

    def problems(self) -> list[str]:
        """What `check` finds in the whole file, and what training adds to that."""
        later = self.session.problems if self.session else []
        of_whole = {(one.kind, one.file) for one in self._whole_problems}
        new = [one for one in later if (one.kind, one.file) not in of_whole]
        return list(map(str, [*self._whole_problems, *new]))

    def next_draft(self, target: int | None) -> dict[str, Any] | None:
        """The next row to revise, with a draft toward the class `target` or a likely one."""
        if not self._queue:
            raise ObverseError("The drafts are not ready yet.")
        notes, pairs = self.decisions.notes(), self.decisions.pairs()
        done = {*notes.skipped, *(text_digest(p.text) for p in (pairs.both_kinds if pairs else ()))}
        found = [one.phrase for one in self.findings or () if one.shortcut]
        suspects = {
            *self.decisions.ignored(),
            *(p for p in found if " ".join(p.split()) not in notes.matters),
        }
        return self._queue.next(done, sorted(suspects), target)

    def command(self) -> str:
        """The `train` command that gives the model that Save does."""
        return obverse_command("train", self.job.file, self._spec(), self.job.out)

    def _spec(self) -> TrainSpec:
        """The choices of the flags, with those of the page."""
        spec, folder, pairs = self.job.spec, self.job.folder, self.decisions.pairs()
        has_dial = pairs and pairs.usable and spec.method == "recommended"
        return spec.without("ignore", *names_of("drafter")).but(
            pairs=folder / PAIRS if pairs else None,
            ignore_file=folder / IGNORE if self.decisions.ignored() else None,
            strength=self.strength if has_dial else "auto",
        )

    def _due(self, stamp: object) -> Callable[[], None] | None:
        if stamp != self._fitted_to:
            return self._fit
        if self._saving:
            return self._save
        if self.findings is None:
            return self._audit
        return self._check_labels if self.suspect_labels is None else None

    def _fit(self) -> None:
        self._activity, stamp = "Retraining", self.decisions.stamp()
        inputs, spec = replace(self.job.inputs, training=self.rows), self._spec()
        pairs = self.decisions.pairs()
        if not pairs or not pairs.usable:  # the other methods need pairs that change the label
            spec = spec.but(method="recommended")
        session = Session(replace(inputs, pairs=pairs), spec)
        if not self.session:
            self._encode(session)
        results(session, self.strength, self._groups)
        if has_dial(session):
            session.fit("recommended", 0.5)  # both ends, so that moving the dial needs no fit
        self.session, self._fitted_to = session, stamp

    def _encode(self, session: Session) -> None:
        """Fill the cache in parts, to show the progress."""
        texts = [text for rows in (self.rows, *session.inputs.tests) for text in rows.texts]
        self._activity = f"Encoding {len(texts):,} texts"
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            self._share = start / len(texts)
            session.features.encode(texts[start : start + _TEXTS_AT_ONCE], quiet=True)
        self._activity, self._share = "Training", None

    def _audit(self) -> None:
        assert self.session
        self._activity, plain = "Looking for shortcuts", self.session.model("original")
        labels = self.session.answers[:, 0]
        self._sample = Sample(self.rows.texts, labels, self.job.spec.seed)
        meanings = Meanings(plain.labels, plain.spec.describe, self._sample, plain.load_encoder)
        rows, measurer = self.job.inputs.production, Measurer(plain, self._sample)
        production = audit_production(plain, self.rows, rows, self.job.spec.seed) if rows else None
        # The page can ignore only phrases, so it lists those of a pattern one by one.
        found = audit_phrases(measurer, meanings, production=production, patterns=False)
        findings = [one for place, one in enumerate(found) if place < TOP or one.shortcut]
        self._queue = DraftQueue(
            replace(plain, spec=plain.spec.without("ignore")),
            self.rows,
            labels.tolist(),
            self.job.spec,
        )
        self.findings = findings

    def _check_labels(self) -> None:
        assert self.session
        self._activity = "Checking the labels"
        self.suspect_labels = suspect_labels(self.session)

    def _save(self) -> None:
        self._activity, saved = "Saving the model", (self.decisions.stamp(), self.strength)
        inputs = replace(self.job.inputs, pairs=self.decisions.pairs())
        train_model(inputs, self._spec(), self.job.out)
        self._saved, self._saving = saved, None
