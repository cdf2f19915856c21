"""What `obverse train` tells its user, in the terminal and in the model's report."""

from dataclasses import dataclass

import numpy as np

from obverse.audit.words import suspects
from obverse.editing.critic import ModelCritic
from obverse.evaluation.scores import class_scores
from obverse.io.problems import Problem, counted
from obverse.model.comparison import Trial
from obverse.model.options import Method
from obverse.model.session import Session
from obverse.model.validation import FOLDS
from obverse.report.grid import Grid, class_grid, percent
from obverse.report.pages import render
from obverse.report.shortcuts import word_grid

_PAIRS_SHOWN, _WORDS_SHOWN = 32, 10
_ROWS_AUDITED = 5000
_NAMES = {"original": "no pairs", "added": "pairs added"}


@dataclass(frozen=True)
class Training:
    summary: str
    verdict: list[str]
    trials: list[Trial]
    comparison: Grid
    classes: Grid
    problems: list[Problem]
    pair_count: int
    pairs: list[tuple[str, str, str, str]]
    shortcuts: Grid | None = None


def summarise_training(trainer: Session, trials: list[Trial], verdict: list[str]) -> Training:
    data, chosen, labels = trainer.data, trainer.method, trainer.labels
    summary = (
        f"{counted(len(data.labels), 'row')} of {trainer.inputs.training.name} and "
        f"{counted(len(trainer.pairs), 'pair')}; method {chosen}; "
        f"encoder {trainer.encoder.spec.name}."
    )
    scores = class_scores(data.labels, trainer.fit(chosen)[1].rows.argmax(axis=1), labels)
    distinct = trainer.inputs.pairs.distinct if trainer.inputs.pairs else []
    order = sorted(zip(trials[1].right[chosen], distinct, strict=True)) if distinct else []
    shown = (trainer.pairs[index] for _, index in order[:_PAIRS_SHOWN])
    return Training(
        summary,
        verdict,
        trials,
        _comparison(trials, chosen),
        class_grid("The saved model on held-out rows", scores),
        trainer.problems,
        len(trainer.pairs),
        [(p.text, p.revised, labels[p.label], labels[p.revised_label]) for p in shown],
        _shortcuts(trainer),
    )


def _shortcuts(trainer: Session) -> Grid | None:
    """The likeliest shortcut words, and how much a model leans on each without and with pairs."""
    saved, texts = trainer.model(), trainer.inputs.training.texts
    rows = np.random.default_rng(0).permutation(len(texts))[:_ROWS_AUDITED]
    sample, labels = [texts[row] for row in rows], trainer.data.labels[rows]
    found = suspects(sample, labels, ModelCritic(saved), trainer.pairs, count=_WORDS_SHOWN)
    models = {"lean": saved}
    if trainer.method != "original":
        models = {"lean before": trainer.model("original"), "lean after": saved}
    return word_grid(found, models) if found else None


def _comparison(trials: list[Trial], chosen: Method) -> Grid:
    rows = []
    for trial in trials:
        for method in trial.right:
            accuracy, gain = trial.accuracy(method), trial.gain(method)
            first = method == "original"
            rows.append(
                [
                    f"{trial.name} ({trial.size:,})" if first else "",
                    _NAMES.get(method, "offsets") + (" (saved)" if method == chosen else ""),
                    "{} [{}, {}]".format(*map(percent, accuracy)),
                    "" if first else "{:+.1f} [{:+.1f}, {:+.1f}]".format(*(100 * x for x in gain)),
                ]
            )
    note = (
        f"In percent, with 95% intervals; those of the gains are paired. Held out in {FOLDS} folds."
    )
    if len(trials[0].right) == 1:
        return Grid(
            "Accuracy", ["scored on", "training", "accuracy"], [r[:3] for r in rows], 2, note
        )
    header = ["scored on", "training", "accuracy", "gain over no pairs"]
    return Grid(
        "Did my pairs help?", header, rows, 2, f"{note} A pair is right if both its sides are."
    )


def training_page(training: Training) -> str:
    return render("training.html", title="Training report", training=training)
