"""The gate for two of Obverse's models where there is no test file: their own held-out figures."""

from collections.abc import Collection, Iterator
from math import sqrt
from statistics import NormalDist

from obverse.evaluation.intervals import Z
from obverse.evaluation.marks import measure_of
from obverse.io.labels import label_key
from obverse.model.trained import Model
from obverse.proof.evidence import LEVEL
from obverse.proof.gate import new_cures
from obverse.proof.losses import FEWEST_FOUND


def held_out_objections(
    old: Model | None, new: Model, tolerance: float, retired: Collection[str]
) -> Iterator[str]:
    """Why a new model may not replace the old one. Each was scored on its own training rows.

    Args:
        old: The old model, if there is one.
        new: The new one.
        tolerance: The points of accuracy that it may lose.
        retired: Classes that it may lack, each as `class: LABEL`.
    """
    after, new_rows = _accuracy(new)
    if new.abstain_below and after <= _chance(new):
        yield f"it abstains so often that it gets {after:.1%} of held-out rows, no more than chance"
    if not old:
        return
    yield from lacking_classes(old, new, retired)
    before, old_rows = _accuracy(old)
    allowed = max(tolerance / 100, Z * _error(before, old_rows, after, new_rows))
    if _has_new_cure(old, new):
        # Held-out rows share the shortcut, so what the cures cost there is forgiven, up to a point.
        cured = new.training["held_out_accuracy"]
        cost = new.training.get("held_out_accuracy_without_cures", cured) - cured
        allowed = max(allowed, min(allowed + cost, (before - _chance(old)) / 2))
    if before - after > allowed:
        yield f"held-out {measure_of(new.questions)} falls from {before:.1%} to {after:.1%}"
    yield from _lost_labels(old, new, tolerance, retired)


def lacking_classes(old: Model, new: Model, retired: Collection[str]) -> Iterator[str]:
    """A failed test for each label of the `old` model that the `new` lacks, unless `retired`."""
    known = {label_key(label) for label in new.labels}
    for label in old.labels:
        if label_key(label) not in known and f"class: {label}" not in retired:
            yield f"the test {f'class: {label}'!r} failed: the new model lacks that class"


def _lost_labels(
    old: Model, new: Model, tolerance: float, retired: Collection[str]
) -> Iterator[str]:
    """With many labels a row, those that are no longer found, or whose F1 falls beyond chance.

    A new cure is expected to lower the F1 of a label whose held-out rows share its shortcut.
    """
    was, now = (
        {label_key(y): (y, f1, one["rows"][y]) for y, f1 in one.get("held_out_f1", {}).items()}
        for one in (old.training, new.training)
    )
    for key in sorted(shared := was.keys() & now.keys()):
        (label, before, old_rows), (_, after, new_rows) = was[key], now[key]
        noise = NormalDist().inv_cdf(1 - LEVEL / 2 / len(shared))
        noise *= _error(before, old_rows, after, new_rows)
        falls = before - after > max(tolerance / 100, noise) and not _has_new_cure(old, new)
        is_gone = not after and before * old_rows >= FEWEST_FOUND
        if (falls or is_gone) and f"class: {label}" not in retired:
            yield f"the held-out F1 of the label {label!r} falls from {before:.1%} to {after:.1%}"


def _error(before: float, old_rows: int, after: float, new_rows: int) -> float:
    """The standard error of the difference between two shares, if they are the same."""
    pooled = (before * old_rows + after * new_rows) / (old_rows + new_rows)
    return sqrt(pooled * (1 - pooled) * (1 / old_rows + 1 / new_rows))


def _chance(model: Model) -> float:
    return 0 if model.multi_label else 1 / len(model.labels)


def _accuracy(model: Model) -> tuple[float, int]:
    """Its held-out accuracy, with an abstention as wrong, and the number of rows."""
    facts = model.training
    right = facts.get("held_out_answered_rightly", facts["held_out_accuracy"])
    return right, sum(facts["rows"].values())


def _has_new_cure(old: Model, new: Model) -> bool:
    balances = new.spec.balance_by not in (None, old.spec.balance_by)
    balances |= not set(new.spec.balance) <= set(old.spec.balance)
    return new.pair_count > old.pair_count or balances or bool(new_cures(new.spec, old.spec, []))
