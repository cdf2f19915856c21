"""Trying an audit's cure before it is printed, to say what it gains and what it costs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from obverse.audit.findings import Audit
from obverse.cures.ignore import Ignore
from obverse.errors import ObverseError
from obverse.evaluation.predictions import class_indices, classes_in_file, predict_all
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.labels import label_indices, label_key
from obverse.io.production import Production
from obverse.io.questions import LabelSet
from obverse.model.session import Session
from obverse.model.trained import Model
from obverse.model.trials import Trial, compare
from obverse.model.verdict import session_verdict
from obverse.records import Record
from obverse.spec import TrainSpec

_ROWS_RETRAINED, _ROWS_CLEANED, _CHARACTERS = 1000, 300, 200_000
_LABELS_TRIED = 4
_KEPT = ("encoder", "features", "reader_model", "describe", "class_weight", "truncate", "seed")


class CureTrial(NamedTuple):
    """How a cure did on some rows.

    Attributes:
        retrained: Whether a model was trained with it. If not, the audited model read the texts
            with the shortcuts taken out.
        rows: How many of the file's rows were used.
        trials: Those rows, and then other sets of rows. The method `original` is without the cure,
            and `recommended` is with it.
        verdict: What `train` would say of a model that was `retrained`.
        labels: With many labels a row, those that were tried. A row is right if all of them are.
    """

    retrained: bool
    rows: int
    trials: list[Trial]
    verdict: str = ""
    labels: Sequence[Any] = ()


def try_cure(
    found: Audit, examples: Examples, production: Production | None, asked: TrainSpec
) -> CureTrial | None:
    """Try the cure of an audit, or give None if there is nothing that can be tried.

    An Obverse model is trained anew. Any other can only be given the texts without their shortcuts.

    Args:
        found: The audit.
        examples: The rows that were audited.
        production: Rows from production. The labelled ones are scored too.
        asked: Gives the seed, the device and the precision.
    """
    machine = {"seed": asked.seed, "device": asked.device, "precision": asked.precision}
    spec, scorer = TrainSpec.of(**found.cure, **machine), found.scorer
    # Labels that the model was trained on have nothing more to show.
    is_new = found.production and found.production.labelled > found.production.trained_on
    production = production if is_new else None
    most = _ROWS_RETRAINED if isinstance(scorer, Model) else _ROWS_CLEANED
    count = found.sample.affordable(most, _CHARACTERS)
    rows = examples.take(np.sort(found.sample.rows[:count]).tolist())
    labels = _labels_to_try(found, rows) if rows.multi_label else []
    if not isinstance(scorer, Model):
        tests = [production.examples] if production else []
        labelled = [test.take(range(len(test.texts))[:count]) for test in tests]
        return _cleaned(found, Ignore(spec, Inputs(rows, tests=labelled)), labels)
    if not found.cure and not production:
        return None
    spec = spec.but(**{name: getattr(scorer.spec, name) for name in _KEPT})
    # What the model ignores already is no gain of this cure, so both sides are spared it.
    rows = replace(rows, texts=[scorer.cleaning(text) or text for text in rows.texts])
    if production:
        bare = [scorer.cleaning(text) or text for text in production.texts]
        production = replace(production, texts=bare)
    if labels:  # each has a fit of its own, so all of them would take as many times as long
        rows = replace(rows, labels=_only(labels, rows.labels))
        production = production and replace(production, labels=_only(labels, production.labels))
        spec = spec.but(describe={y: text for y, text in spec.describe.items() if y in labels})
    try:
        session = Session(Inputs(rows, production=production), spec)
    except ObverseError:  # a file may be fit to audit and not to train on
        return None
    trials = compare(session, with_added=False)
    return CureTrial(True, count, trials, session_verdict(session, trials)[0], labels)


def _labels_to_try(found: Audit, rows: Examples) -> list[Any]:
    """A few labels of the `rows`: those with the worst shortcuts, and as many common ones.

    The common ones show what the cure costs where it is not needed.
    """
    counts = Counter(rows.counts).most_common()
    known = {label_key(label): label for label, n in counts if 1 < n < len(rows.texts) - 1}
    shortcuts = [one.label for one in found.findings if one.shortcut]
    shortcuts += [one.label for one in found.sets if one.shortcut]
    cured = [key for key in dict.fromkeys(map(label_key, shortcuts)) if key in known]
    tried = [*cured[: _LABELS_TRIED // 2], *(key for key in known if key not in cured), *cured]
    return sorted(known[key] for key in list(dict.fromkeys(tried))[:_LABELS_TRIED])


def _only(labels: Sequence[Any], rows: Sequence[LabelSet | None]) -> list[LabelSet | None]:
    """The `rows`' labels, less any that are not among these `labels`."""
    kept = {label_key(label): label for label in labels}
    return [
        row and LabelSet(kept[key] for key in map(label_key, row) if key in kept) for row in rows
    ]


def _cleaned(found: Audit, cure: Ignore, labels: Sequence[Any]) -> CureTrial | None:
    if not cure.is_asked_for():
        return None

    questions = found.sample.targets.questions
    spelled = classes_in_file(found.scorer, labels, "")
    judged = label_indices(labels, spelled, "") if labels else [0]

    def trial(name: str, rows: Examples, texts: Sequence[Record]) -> Trial:
        truth = questions.answers(class_indices(found.scorer, rows.labels, rows.name))
        scores = predict_all(found.scorer, [*texts, *map(cure.bare, rows.texts)])
        hits = questions.decide(scores).reshape(2, *truth.shape) == truth
        right = hits[:, :, judged].all(axis=2)
        return Trial(name, {"original": right[0], "recommended": right[1]})

    rows, rng = cure.inputs.training, np.random.default_rng(cure.spec.seed)
    moved = [cure.moved(text, rng) for text in rows.texts]
    trials = [
        trial("the rows as they are", rows, rows.texts),
        trial("the rows with the shortcuts moved at random", rows, moved),
    ]
    trials += [trial(test.name, test, test.texts) for test in cure.inputs.tests]
    return CureTrial(False, len(rows.texts), trials, labels=labels)
