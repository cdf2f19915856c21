"""What `obverse train` tells its user, in the terminal and in the model's report."""

from dataclasses import dataclass, replace
from typing import Any

from obverse.evaluation.scores import class_scores
from obverse.io.messages import Problem, counted
from obverse.model.session import Session
from obverse.model.trials import PRODUCTION, Trial, class_trials
from obverse.model.validation import FOLDS
from obverse.records import Pair, Record
from obverse.report.audit import ShortcutSection
from obverse.report.grid import Grid, class_grid, percent, with_interval
from obverse.report.pages import render
from obverse.report.training_shortcuts import training_shortcuts
from obverse.spec import Method

_PAIRS_SHOWN, _CLASSES_SHOWN = 32, 20
_NAMES = {"original": "no pairs", "added": "pairs added"}
_NAMES_WITH_PRODUCTION = {"original": "plain training", "added": "added as rows"}


@dataclass(frozen=True)
class Training:
    """What a training run found.

    Attributes:
        summary: The data, method, encoder and precision, in a sentence.
        verdict: What was gained and what it cost.
        trials: Each method's results on each held-out set.
        comparison: Those results as a table.
        classes: The saved model's figures for each class.
        problems: What is wrong with the data.
        pair_count: The number of the user's pairs, of both kinds.
        pairs: Some of them, each as text, revision and their labels.
        class_gains: How each class fared against plain training, if there is another method.
        audit: The shortcuts that were found, before and after.
        quoting: The lines of the verdict that may quote the data.
    """

    summary: str
    verdict: list[str]
    trials: list[Trial]
    comparison: Grid
    classes: Grid
    problems: list[Problem]
    pair_count: int
    pairs: list[tuple[Record, Record, Any, Any]]
    class_gains: Grid | None
    audit: ShortcutSection
    quoting: list[str]


def summarise_training(session: Session, trials: list[Trial], verdict: list[str]) -> Training:
    """Gather what the terminal and the report show.

    Args:
        session: The session.
        trials: From `compare`.
        verdict: From `session_verdict`.
    """
    chosen, questions, rows = session.method, session.questions, session.inputs.training
    given = session.inputs.every_pair
    more = [counted(len(given), "pair")] if given or not session.production else []
    if session.production:
        more.append(counted(len(session.production.texts), "labelled production row"))
    how = f"method {chosen}"
    if chosen == "recommended" and session.pairs:
        used = session.setting().strength
        how += ", with the pairs as ordinary rows" if used is None else f" at strength {used:g}"
    summary = (
        f"{counted(len(rows.texts), 'row')} of {rows.name} and {' and '.join(more)}; {how}; "
        f"{session.features.description}."
    )
    scores = class_scores(session.answers, session.held_out_answers(chosen), questions)
    shown = _hardest_first(session, trials)[:_PAIRS_SHOWN]
    plain = None if chosen == "original" else session.model("original")
    audit = training_shortcuts(
        session.model(), plain, rows.texts, questions.classes(session.answers), given
    )
    return Training(
        summary,
        verdict,
        trials,
        _comparison(trials, chosen, questions.multi_label),
        class_grid("The saved model on held-out rows", scores),
        session.problems,
        len(given),
        [
            (p.text, p.revised, questions.name(p.label), questions.name(p.revised_label))
            for p in shown
        ],
        _class_gains(class_trials(session, trials[0]), chosen) if plain else None,
        audit,
        session.notes,
    )


def _hardest_first(session: Session, trials: list[Trial]) -> list[Pair]:
    """The label-changing pairs, from those that were wrong when held out; then the others."""
    if not (pairs := session.inputs.pairs):
        return []
    scored = (t.right[session.method].tolist() for t in trials if t.metric == "pair_accuracy")
    right: list[bool] = next(scored, [])
    order = sorted(zip(right, pairs.distinct, strict=True))
    return [pairs.usable[index] for _, index in order] + pairs.same_label


def _class_gains(classes: list[Trial], chosen: Method) -> Grid:
    worst = sorted(classes, key=lambda trial: trial.gain(chosen).value)[:_CLASSES_SHOWN]
    rows = [
        [
            trial.name,
            f"{trial.size:,}",
            *(percent(trial.accuracy(method).value) for method in ("original", chosen)),
            with_interval(trial.gain(chosen), signed=True),
        ]
        for trial in worst
    ]
    note = "The share of each class's held-out rows that is right, with the greatest loss first."
    if len(worst) < len(classes):
        note += f" These are {len(worst)} of the {len(classes)} classes."
    return Grid("The cost by class", ["label", "rows", "before", "after", "gain"], rows, note=note)


def _comparison(trials: list[Trial], chosen: Method, multi_label: bool) -> Grid:
    names = _NAMES_WITH_PRODUCTION if PRODUCTION in (t.name for t in trials) else _NAMES
    rows, f1s = [], {"macro F1": "macro_f1", "micro F1": "micro_f1"} if multi_label else {}
    for trial in trials:
        for method in trial.right:
            first, scores = method == "original", trial.scores.get(method)
            rows.append(
                [
                    f"{trial.name} ({trial.size:,})" if first else "",
                    names.get(method, method) + (" (saved)" if method == chosen else ""),
                    *(percent(scores[key]) if scores else "" for key in f1s.values()),
                    with_interval(trial.accuracy(method)),
                    "" if first else with_interval(trial.gain(method), signed=True),
                ]
            )
    note = (
        f"In percent, with 95% intervals; those of the gains are paired. Held out in {FOLDS} folds."
    )
    note += " A row is right only if all its labels are." * multi_label
    header = ["scored on", "training", *f1s, "accuracy", f"gain over {names['original']}"]
    if len(trials[0].right) == 1:
        return Grid("Accuracy", header[:-1], [row[:-1] for row in rows], 2, note)
    if any("pairs" in trial.name for trial in trials):
        note += " A pair is right if both its sides are."
    return Grid("Did it help?", header, rows, 2, note)


def unquoted(training: Training) -> Training:
    """What `training` found, without any text, phrase or word of the data. Labels stay."""
    problems = [one._replace(message=one.kind.replace("_", " ")) for one in training.problems]
    verdict = [line for line in training.verdict if line not in training.quoting]
    audit = ShortcutSection(training.audit.summary, [], {})
    return replace(training, verdict=verdict, problems=problems, pairs=[], audit=audit)


def training_page(training: Training) -> str:
    """The HTML of `report.html`, for what `training` found."""
    return render("training.html", title="Training report", training=training)
