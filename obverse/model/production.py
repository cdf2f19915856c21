"""The heads that use production's labelled rows, and their logits of those rows when held out."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import softmax

from obverse.cures.penalty import damping
from obverse.cures.production import ProductionRows
from obverse.encoding.sparse import stacked
from obverse.evaluation.estimate import Representation, represent
from obverse.evaluation.marks import Credit, marks_of
from obverse.io.production import row_digest
from obverse.model.correction import ROWS_OF_PRIOR_SHARES, Corrected, Corrector
from obverse.model.fits import Calibrated, Fits
from obverse.model.subspace import Subspace
from obverse.model.trained import Head, Model
from obverse.model.validation import HeldOut, assign_folds, strata
from obverse.model.view import EncodedView
from obverse.offsets.shift import Labels, Vectors
from obverse.records import Record
from obverse.spec import Method

_MOST_UNLABELLED = 2000


class ProductionFits:
    """Fits heads to one set of production rows. Of the unlabelled ones, it reads a sample.

    Args:
        cure: Holds the rows, with enough labels.

    Attributes:
        texts: The labelled rows.
        answers: The answers of each.
        sample: Those texts, and then the sample of the others.
    """

    def __init__(self, cure: ProductionRows) -> None:
        self._spec, self._questions = cure.spec, cure.inputs.training.questions
        production, labelled = cure.inputs.production, list(cure.last_rows())
        assert production
        self.texts: list[Record] = [text for text, _ in labelled]
        self.answers = self._questions.answers(label for _, label in labelled)
        rows = zip(production.texts, production.labels, strict=True)
        others, rng = [text for text, y in rows if y is None], np.random.default_rng(cure.spec.seed)
        drawn = [others[at] for at in rng.permutation(len(others))[:_MOST_UNLABELLED]]
        self.sample, self._each_stands_for = self.texts + drawn, len(others) / max(1, len(drawn))
        self._encode = cache(lambda view: view.encode(self.sample))
        self._representation: Representation | None = None

    def applied(
        self, method: Method, old: Sequence[Calibrated], view: EncodedView
    ) -> list[Calibrated]:
        """Each question's head by a `method`, with the labelled rows' held-out logits.

        Args:
            method: `original` does not learn from the rows, `added` takes them as training rows,
                and any other corrects the old head.
            old: Each question's head without the rows.
            view: The training data that those were fitted to.
        """
        vectors, texts = self._encode(view), list(map(view.cleaning, self.texts))
        labelled = vectors[: len(texts)]
        if method == "original":
            held = (fit.held_out._replace(production=fit.head.logits(labelled)) for fit in old)
            return [fit._replace(held_out=one) for fit, one in zip(old, held, strict=True)]
        folds = assign_folds(texts, strata(self.answers), [], self._spec.seed).rows
        if method == "added":
            return view.for_each_question(
                lambda at, fits: self._added(fits, labelled, self.answers[:, at], folds)
            )
        space = Subspace(vectors, len(texts), np.concatenate([fit.head.weights for fit in old]))
        data = view.fits[0].data  # the questions share their vectors
        training, sample, penalty = space.reduced(data.vectors), space.reduced(vectors), None
        if pairs := data.same_label:
            original, revised = map(space.reduced, pairs[:2])
            penalty = damping(pairs._replace(original=original, revised=revised))
        order = np.random.default_rng(self._spec.seed).permutation(len(sample))

        def correct(at: int, fits: Fits) -> Calibrated:
            head, labels = old[at].head, fits.data.labels
            scaled = Head(*(part / old[at].temperature for part in head))
            # A few rows without a rare label do not show that production has less of it.
            rarest = np.bincount(labels).min() / len(labels)
            found = Corrector(
                scaled._replace(weights=space.reduced(scaled.weights)),
                old[at].priors,
                (training, labels),
                sample[order[: 2 * _MOST_UNLABELLED]],
                penalty,
                ROWS_OF_PRIOR_SHARES / rarest if self._questions.multi_label else None,
            ).correct(sample[: len(texts)], self.answers[:, at], folds)
            change = found.correction._replace(weights=space.expanded(found.correction.weights))
            return self._corrected(old[at], found._replace(correction=change), fits)

        return view.for_each_question(correct)

    def representation(self, plain: Model, view: EncodedView) -> Representation:
        """What share of production each labelled row stands for. It is worked out once.

        Args:
            plain: The model for which they may have been chosen as hard.
            view: How it reads them.
        """
        if not self._representation:
            scores = plain.scores_of(plain.head.logits(self._encode(view)) / plain.temperature)
            labelled = np.arange(len(scores)) < len(self.texts)
            sizes = np.where(labelled, 1, self._each_stands_for)
            self._representation = represent(scores, labelled, sizes, self._questions)
        return self._representation

    def facts(self, held_out: Labels, representation: Representation) -> dict[str, Any]:
        """What `model.json` keeps, so that no row which a head has seen can flatter it later.

        That is each row's class by its `held_out` answers, and its weight in the `representation`.
        With many labels a row, the accuracy is the micro F1.
        """
        shares = representation.weights.round(12)
        truth, said = (marks_of(self._questions, one) for one in (self.answers, held_out))
        credit = Credit.of(self._questions, truth, said).weighed(shares)
        rows = zip(self._questions.classes(held_out), shares.tolist(), strict=True)
        return {
            "labelled": len(self.texts),
            "held_out_accuracy": round(credit.score, 4),
            "labelled_sha256": list(map(row_digest, self.texts)),
            "held_out": list(map(list, rows)),
        }

    def _added(self, fits: Fits, vectors: Vectors, labels: Labels, folds: Labels) -> Calibrated:
        """The method `added` on the data of `fits`, with these as further training rows."""
        data, count = fits.data, len(fits.data.labels)
        more = {"vectors": stacked([data.vectors, vectors]), "labels": np.r_[data.labels, labels]}
        every = fits.folds._replace(rows=np.append(fits.folds.rows, folds))
        choices = fits.class_weight, self._spec.seed
        head, held = Fits(replace(data, cures=(), **more), every, *choices).fit("added")
        return fits.calibrated(
            head, held._replace(rows=held.rows[:count], production=held.rows[count:])
        )

    def _corrected(self, old: Calibrated, found: Corrected, fits: Fits) -> Calibrated:
        """The `old` head from `fits`, with the correction that was `found`."""
        change, logits = found.correction, found.held_out
        priors: list[float] | None = softmax(change.log_priors).tolist()
        if fits.class_weight == "none":
            logits, priors = logits + change.log_priors, None
            change = change._replace(intercepts=change.intercepts + change.log_priors)
        trust, parts = change.trust / old.temperature, zip(old.head, change[1:3], strict=True)
        head = Head(*((trust * part + more).astype(np.float32) for part, more in parts))
        held = (
            change.logits(before / old.temperature, part)
            for before, part in zip(old.held_out[1:], fits.data.parts, strict=False)
        )
        held_out = HeldOut(old.held_out.c, *held)._replace(production=logits)
        return Calibrated(head, held_out, 1.0, priors, found.unsettled)
