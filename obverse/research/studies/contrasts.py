"""Each method against the study's baseline, paired by seed, on every fair metric and every k."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.stats import ttest_1samp

from obverse.pipeline.runs import ARM, ARM_SCHEMA, BIASED, Arm

_SCHEMA = {
    **ARM_SCHEMA,
    **dict.fromkeys(("baseline_encoder", "baseline_method", "metric"), pl.String),
    **dict.fromkeys(("gain", "low", "high", "p"), pl.Float64),
}
_SCENARIOS = {"95:5", "swapped", "unshifted", "unshifted_85_15"}  # variants that have other data


def contrasts(runs: pl.DataFrame, baseline: str | None = None) -> pl.DataFrame:
    """Paired t-tests over the seeds, with 95% intervals, and `p_holm` corrected for their number.

    A difference that is the same for every seed, as with one seed, has no interval and no p-value.

    Args:
        runs: A study's `runs.parquet`.
        baseline: `METHOD` or `METHOD/VARIANT`. By default `original`, or else the first method.
    """
    tested = runs.filter(~pl.col("metric").is_in(["c", *BIASED]))
    parts = tested.partition_by(*ARM, "metric", as_dict=True)
    values = {
        (Arm(*key[:-1]), key[-1]): dict(rows["seed", "value"].rows()) for key, rows in parts.items()
    }
    arms = list(dict.fromkeys(arm for arm, _ in values))
    methods = [arm.method for arm in arms]
    wanted = baseline or ("original" if "original" in methods else methods[0])
    table = []
    for (arm, metric), own in values.items():
        rival = baseline_of(arm, arms, wanted)
        if rival and rival != arm and (theirs := values.get((rival, metric))):
            # A baseline that has no random choice is run once, and stands for every seed.
            [only, *others] = theirs.values()
            seeds = [seed for seed in own if seed in theirs or not others]
            gains = np.array([own[seed] - theirs.get(seed, only) for seed in seeds])
            name = "/".join(filter(None, (rival.method, rival.variant)))
            table.append((*arm, rival.encoder, name, metric, *_test(gains)))
    found = pl.DataFrame(table, _SCHEMA, orient="row")
    return found.with_columns(p_holm=holm(found["p"]))


def baseline_of(arm: Arm, arms: list[Arm], baseline: str) -> Arm | None:
    """The one of the `arms` of the method `baseline` that `arm` is to be compared with.

    It has the same encoder and scenario, and the nearest k.
    """
    method, _, variant = baseline.partition("/")
    wanted = arm.encoder, method, _parts(variant) | (_parts(arm.variant) & _SCENARIOS)
    fitting = [one for one in arms if (one.encoder, one.method, _parts(one.variant)) == wanted]
    return min(fitting, key=lambda one: abs(one.k - arm.k), default=None)


def holm(p: pl.Series) -> pl.Series:
    """Holm's correction of the p-values `p` of one family of tests. A null is no test."""
    known = p.drop_nulls().to_numpy()
    order = np.argsort(known)
    corrected = np.empty(len(known))
    corrected[order] = np.maximum.accumulate(known[order] * np.arange(len(known), 0, -1)).clip(0, 1)
    return p.clone().scatter(p.is_not_null().arg_true(), corrected) if len(known) else p


def _parts(variant: str) -> set[str]:
    return set(filter(None, variant.split("+")))


def _test(gains: NDArray[np.float64]) -> tuple[Any, ...]:
    if np.ptp(gains) < 1e-9:
        return gains.mean(), None, None, None
    result = ttest_1samp(gains, 0)
    return gains.mean(), *result.confidence_interval(), result.pvalue
