"""The heads that use production's labelled rows, and their logits of those rows when held out."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from obverse.cures.penalty import damping
from obverse.cures.production import ProductionRows
from obverse.encoding.features import Features
from obverse.evaluation.estimate import Representation, represent
from obverse.io.production import row_digest
from obverse.language.cleaning import Cleaning
from obverse.model.correction import Corrector
from obverse.model.fits import Calibrated, Fits
from obverse.model.trained import Head
from obverse.model.validation import HeldOut, assign_folds
from obverse.offsets.shift import Labels, Vectors
from obverse.records import Record

_MOST_UNLABELLED = 2000


class ProductionFits:
    """Fits heads to one set of production rows. Of the unlabelled ones, it reads a sample.

    Args:
        cure: Holds the rows, with enough labels.
        features: Turns texts into vectors.

    Attributes:
        texts: The labelled rows.
        labels: The class of each.
    """

    def __init__(self, cure: ProductionRows, features: Features) -> None:
        self._features, self._spec = features, cure.spec
        self._vectors: dict[Cleaning | None, Vectors] = {}
        production, labelled = cure.inputs.production, list(cure.last_rows())
        assert production
        self.texts: list[Record] = [text for text, _ in labelled]
        self.labels = np.array([label for _, label in labelled])
        rows = zip(production.texts, production.labels, strict=True)
        others, rng = [text for text, y in rows if y is None], np.random.default_rng(cure.spec.seed)
        self._sample = [others[at] for at in rng.permutation(len(others))[:_MOST_UNLABELLED]]
        self._each_stands_for = len(others) / max(1, len(self._sample))

    def plain(self, fit: Calibrated) -> Calibrated:
        """A `fit` that has not seen the rows, with their logits among its held-out ones."""
        logits = fit.head.logits(self._encode()[: len(self.texts)])
        return fit._replace(held_out=fit.held_out._replace(production=logits))

    def added(self, fits: Fits) -> Calibrated:
        """The method `added` on the data of `fits`, with the labelled rows as training rows."""
        data, count = fits.data, len(fits.data.labels)
        vectors = np.concatenate([data.vectors, self._encode()[: len(self.texts)]])
        data = replace(data, vectors=vectors, labels=np.append(data.labels, self.labels))
        folds = fits.folds._replace(rows=np.append(fits.folds.rows, self._folds(Cleaning())))
        head, held = Fits(data, folds, self._spec.class_weight, self._spec.seed).fit("added")
        return fits.calibrated(
            head, held._replace(rows=held.rows[:count], production=held.rows[count:])
        )

    def corrected(self, old: Calibrated, fits: Fits, cleaning: Cleaning) -> Calibrated:
        """An `old` head from `fits`, corrected on the texts as a `cleaning` leaves them."""
        data, vectors = fits.data, self._encode(cleaning)
        scaled = Head(*(part / old.temperature for part in old.head))
        penalty = damping(data.same_label) if data.same_label else None
        order = np.random.default_rng(self._spec.seed).permutation(len(vectors))
        training, sample = (data.vectors, data.labels), vectors[order[: 2 * _MOST_UNLABELLED]]
        found = Corrector(scaled, old.priors, training, sample, penalty).correct(
            vectors[: len(self.texts)], self.labels, self._folds(cleaning)
        )
        change, logits = found.correction, found.held_out
        priors: list[float] | None = softmax(change.log_priors).tolist()
        if self._spec.class_weight == "none":
            logits, priors = logits + change.log_priors, None
            change = change._replace(intercepts=change.intercepts + change.log_priors)
        parts = zip(scaled, change[1:3], strict=True)
        head = Head(*((change.trust * part + more).astype(np.float32) for part, more in parts))
        held = (
            change.logits(before / old.temperature, part)
            for before, part in zip(old.held_out[1:], data.parts, strict=False)
        )
        held_out = HeldOut(old.held_out.c, *held)._replace(production=logits)
        return Calibrated(head, held_out, 1.0, priors, found.unsettled)

    def representation(self, plain: Calibrated) -> Representation:
        """What share of production each labelled row stands for, if chosen as hard for `plain`."""
        scores = softmax(plain.head.logits(self._encode()) / plain.temperature, axis=1)
        labelled = np.arange(len(scores)) < len(self.texts)
        return represent(scores, labelled, np.where(labelled, 1, self._each_stands_for))

    def facts(self, fit: Calibrated, plain: Calibrated) -> dict[str, Any]:
        """What `model.json` keeps, so that no row which a `fit` has seen can flatter it later.

        That is each row's held-out answer, and its weight in the `representation` for `plain`.
        """
        best = fit.held_out.production.argmax(axis=1)
        shares = self.representation(plain).weights.round(12)
        return {
            "labelled": len(self.texts),
            "held_out_accuracy": round(float(np.average(best == self.labels, weights=shares)), 4),
            "labelled_sha256": list(map(row_digest, self.texts)),
            "held_out": list(map(list, zip(best.tolist(), shares.tolist(), strict=True))),
        }

    def _folds(self, cleaning: Cleaning) -> Labels:
        return assign_folds(list(map(cleaning, self.texts)), self.labels, [], self._spec.seed).rows

    def _encode(self, cleaning: Cleaning | None = None) -> Vectors:
        """The labelled rows' vectors, and then the sample's."""
        if (key := cleaning or None) not in self._vectors:
            texts = [*self.texts, *self._sample]
            self._vectors[key] = self._features.encode(list(map(key, texts)) if key else texts)
        return self._vectors[key]
