"""What `obverse cure` does for a fine-tuned transformer, beside `augment` and training anew."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.cure_tasks import Task, abuse, crisis, intents
from benchmarks.fine_tuning import fine_tuned
from benchmarks.timing import Records
from obverse import augment_rows, cure_model, load_scorer
from obverse.api.arguments import as_examples
from obverse.proof.answers import Answers
from obverse.proof.options import Expectations
from obverse.proof.suite import run_suite
from obverse.spec import TrainSpec

Figures = dict[str, float]


def scored(task: Task, model: Path, is_tested: bool = False) -> Figures:
    """The figures of a `model`. If it `is_tested`, also by `obverse test` on the first test set."""
    answers, sets = Answers(load_scorer(model)), []

    def predict(texts: Sequence[Any]) -> Any:
        sets.append(texts)
        return np.array(answers.labels)[answers.decided(texts)]

    figures = task.measure(predict)
    if is_tested and "ignore" in task.cures:
        cures = TrainSpec.of(**task.cures)
        found = run_suite(answers, sets[0], None, cures, Expectations(), built_in=False)
        figures["test_passes"] = 100.0 * found.passed
    return figures


def cured(task: Task, layers: Any, seed: int) -> Figures:
    """The figures of the user's model after `cure`, which holds out rows for its verdict."""
    cures = dict(task.cures)
    if task.production:
        cures |= {"production": task.production.texts, "production_labels": task.production.labels}
    with TemporaryDirectory() as out:
        texts, labels = map(str, task.rows.texts), task.rows.labels
        verdict = cure_model(task.model, texts, labels, out, layers=layers, seed=seed, **cures)
        figures = scored(task, Path(out), is_tested=layers == "all")
        return figures | {"verdict_passes": 100.0 * verdict.passed}


def augmented(task: Task, seed: int) -> Figures:
    """The pretrained model, fine-tuned on what `augment` writes, or with production's rows."""
    texts, labels = list(map(str, task.rows.texts)), task.rows.labels
    if added := task.production:
        rows = as_examples([*texts, *added.texts], [*labels, *added.labels])
    else:
        rows = as_examples(*augment_rows(texts, labels, seed=seed, **task.cures))
    return scored(task, fine_tuned(rows, task.augmented_epochs, seed))


def methods(task: Task, seed: int) -> dict[str, Callable[[], Figures]]:
    """What measures each method."""
    found: dict[str, Callable[[], Figures]]
    found = {"user": partial(scored, task, task.model), "augment": partial(augmented, task, seed)}
    for layers in task.layers:
        found[layers] = partial(cured, task, layers, seed)
    if ceiling := task.ceiling:
        found["never_signed"] = lambda: scored(task, ceiling())
    return found


def run(seeds: Sequence[int] = range(3), score_on: str = "test") -> Records:
    """For each task and method, the mean of each figure over the seeds, and each seed's."""
    records = {}
    for build in (intents, crisis, abuse):
        each = (methods(build(seed, score_on), seed) for seed in seeds)
        runs = [{method: measure() for method, measure in one.items()} for one in each]
        means = {
            method: {key: round(fmean(one[method][key] for one in runs), 1) for key in figures}
            for method, figures in runs[0].items()
        }
        records[f"cure_{build.__name__}"] = {"quality": means, "seeds": runs}
    return records
