"""`--strength auto` for the seeds of an offsets study."""

from collections.abc import Sequence

import numpy as np

from obverse.model.fits import Fits
from obverse.model.heads import Encoded
from obverse.model.validation import assign_folds
from obverse.offsets.dial import Margins, is_plain_sentiment
from obverse.offsets.shift import Vectors
from obverse.records import Pair
from obverse.research.studies.offsets.methods import MethodRun


def at_chosen_strength(
    runs: Sequence[MethodRun],
    vectors: Vectors,
    prior: Vectors,
    weights: Vectors,
    intercepts: Vectors,
) -> tuple[Vectors, Vectors]:
    """Each seed's weights and intercept, as `obverse train` would have chosen them.

    Plain sentiment keeps full strength, so only the other seeds need cross-validation.

    Args:
        runs: One for each seed.
        vectors: The study's rows.
        prior: The direction of sentiment.
        weights: Each seed's weights at full strength, from the batched solver.
        intercepts: Likewise.
    """
    weights, intercepts = weights.copy(), intercepts.copy()
    for seed, run in enumerate(runs):
        labels, train, old, new = run.scenario.labels, run.train, run.original, run.revised
        scores = vectors @ weights[seed].astype(vectors.dtype) + intercepts[seed]
        pairs, signed = run.pairs(vectors), scores * (2 * labels - 1)
        if is_plain_sentiment(pairs, prior, Margins(signed[train], signed[old], signed[new])):
            continue
        # Folds keep equal texts together. A row's index stands for its text.
        linked = [
            Pair(0, str(a), labels[a], str(b), labels[b]) for a, b in zip(old, new, strict=True)
        ]
        folds = assign_folds(list(map(str, train)), labels[train], linked, run.seed)
        data = Encoded(vectors[train], labels[train], 2, pairs, ~np.isin(old, train), prior)
        fits = Fits(data, folds, "balanced", run.seed)
        head, _ = fits.at(fits.auto.strength)
        weights[seed], intercepts[seed] = (part[1] - part[0] for part in head)
    return weights, intercepts
