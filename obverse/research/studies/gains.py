"""Paired significance tests of one method, or one encoder, against a baseline."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from obverse.evaluation.intervals import paired_test
from obverse.pipeline.runs import ARM, ARM_SCHEMA, Arm

_SCHEMA = {
    **ARM_SCHEMA,
    "baseline_encoder": pl.String,
    "baseline_method": pl.String,
    **dict.fromkeys(("gain", "low", "high", "p"), pl.Float64),
}


def gains(runs: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Test the differences in the metric `avg`, in points. Empty if the study lacks that metric.

    Args:
        runs: An offsets study's `runs.parquet`.
        answers: Its `answers.parquet`: for each test row, the share of seeds that got it right.
    """
    averages = runs.filter(metric="avg").partition_by(ARM, as_dict=True)
    by_seed = {Arm(*key): rows["value"].to_numpy() for key, rows in averages.items()}
    by_row = {
        Arm(*key): {test: 100 * np.array(right) for test, right in rows["test", "right"].rows()}
        for key, rows in answers.partition_by(ARM, as_dict=True).items()
    }
    table = []
    for arm, baseline in _contrasts(list(by_seed)):
        differences = {test: right - by_row[baseline][test] for test, right in by_row[arm].items()}
        estimate, p = paired_test(_strata(differences), by_seed[arm] - by_seed[baseline])
        table.append((*arm, baseline.encoder, baseline.method, *estimate, p))
    return pl.DataFrame(table, _SCHEMA, orient="row")


def dual_gains(predictions: pl.DataFrame) -> pl.DataFrame:
    """Paired t-tests of accuracy: `p` over the test rows, and `p_seeds` over the seeds.

    Args:
        predictions: A diffusion study's `predictions.parquet`, with a row for each arm, seed and
            test text.
    """
    from scipy.stats import ttest_1samp

    right = {
        Arm(*key): 100.0
        * (rows["prediction"] == rows["label"]).to_numpy().reshape(rows["seed"].n_unique(), -1)
        for key, rows in predictions.partition_by(ARM, as_dict=True).items()
    }

    def p(differences: NDArray[np.float64]) -> float | None:
        return float(ttest_1samp(differences, 0).pvalue) if np.ptp(differences) > 1e-9 else None

    table = []
    for arm in (arm for arm in right if "=" not in arm.variant and arm.method != "original"):
        rivals = ["original"] + ["ensemble_control"] * (
            arm.method in ("dual", "rcda", "dca", "editor")
        )
        for rival in [arm.method] if arm.variant else rivals + ["rcda"] * (arm.method == "dca"):
            if (baseline := Arm(arm.encoder, rival)) in right:
                gain = right[arm] - right[baseline]
                by_row = gain.mean(axis=0)
                interval = (
                    ttest_1samp(by_row, 0).confidence_interval()
                    if p(by_row) is not None
                    else (None, None)
                )
                tests = p(by_row), p(gain.mean(axis=1))
                table.append((*arm, arm.encoder, rival, gain.mean(), *interval, *tests))
    return pl.DataFrame(table, _SCHEMA | {"p_seeds": pl.Float64}, orient="row")


def _contrasts(arms: list[Arm]) -> Iterator[tuple[Arm, Arm]]:
    """Yield each arm with its baselines.

    Offset methods are compared with training on no pairs, `recommended` with the paper's
    `mean_offset`, and each encoder with the first.
    """
    for arm in arms:
        baselines = []
        if arm.method in ("mean_offset", "recommended"):
            baselines.append(arm._replace(method="original", k=0))
        if arm.method == "recommended":
            baselines.append(arm._replace(method="mean_offset"))
        if arm.method == "original":
            baselines.append(arm._replace(encoder=arms[0].encoder))
        yield from ((arm, b) for b in baselines if b in arms and b != arm and not arm.variant)


def _strata(differences: dict[str, NDArray[np.float64]]) -> list[tuple[float, NDArray[np.float64]]]:
    """Weigh the test sets as `avg` does. An original and its revision count as one row.

    The two are not independent, so counting both would make the interval too narrow.
    """
    original, revised, *others = differences.values()
    rest = [(1 / 3 / len(others), rows) for rows in others]
    if len(original) != len(revised):  # only some rows have a revision
        return [(1 / 3, original), (1 / 3, revised), *rest]
    return [(2 / 3, (original + revised) / 2), *rest]
