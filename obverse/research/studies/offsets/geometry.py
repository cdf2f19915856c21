"""How close generated vectors are to those of real revisions (De Raedt et al., Table 4)."""

import numpy as np

from obverse.offsets.shift import Vectors


def diversity(vectors: Vectors) -> float:
    """The mean cosine distance between two different rows of `vectors`."""
    total = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).sum(axis=0, dtype=float)
    count = len(vectors)
    return float(1 - (total @ total - count) / (count * (count - 1)))


def closeness(generated: Vectors, revised: Vectors) -> dict[str, float]:
    """Compare `generated` vectors with those of the real revisions, `revised`, row by row.

    R² and RMSE are computed for each dimension and then averaged. `diversity` is that of the
    generated vectors.
    """
    errors = np.square(generated - revised).mean(axis=0)
    variances = revised.var(axis=0)
    # Some encoders have a dimension that never varies, where R² means nothing.
    varying = variances > 1e-6 * variances.mean()
    return {
        "r2": float(np.mean(1 - errors[varying] / variances[varying])),
        "rmse": float(np.sqrt(errors).mean()),
        "diversity": diversity(generated),
    }
