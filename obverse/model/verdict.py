"""What was gained and what it cost, in words."""

from collections.abc import Sequence

import numpy as np

from obverse.evaluation.intervals import Estimate, takes_half_the_lead
from obverse.model.session import Session
from obverse.model.trials import PAIRS, PRODUCTION, Trial, class_trials, pairs_right
from obverse.spec import Method, Strength

SHARED_SHORTCUT = (
    "Held-out rows share any shortcut in the training file, so a model that drops the shortcut can "
    "score lower on them and still be the better one. Go by the pairs and the test files."
)

_PLAIN_SAVED = "That is with --method recommended. The saved model is the plain one."

_CLASSES_NAMED = 3
_FEWEST_PAIRS_TO_JUDGE, _LEARNED = 8, 0.5
_UNSETTLED = 0.05  # docs/production.md says what twice the labels gained on either side of it
_NARROW = 0.1  # an interval this wide is evidence that little changed


def _rounded(share: float) -> float:
    """In points, and never -0.0."""
    return round(100 * share, 1) + 0


def _points(gain: Estimate) -> str:
    value, low, high = map(_rounded, gain)
    return f"{value:+.1f} points, 95% interval {low:+.1f} to {high:+.1f}"


def _beyond_chance(trials: Sequence[Trial], method: Method, sign: int) -> list[str]:
    """The trials with a gain of this sign whose interval excludes 0, the largest first."""
    gains = sorted(((t.gain(method), t.name) for t in trials), key=lambda g: -sign * g[0].value)
    return [
        f"{name} ({_points(gain)})"
        for gain, name in gains
        if min(sign * gain.low, sign * gain.high) > 0
    ]


def cost(rows: Trial, classes: Sequence[Trial], method: Method) -> str:
    """How a method changed the accuracy on the user's own rows, as a sentence or two.

    Args:
        rows: The trial of the held-out rows.
        classes: The same, for each class.
        method: The method to compare with plain training.
    """
    value, low, high = map(_rounded, rows.gain(method))
    if value < 0:
        said = f"The cost: accuracy on held-out rows fell by {-value:.1f} points"
    else:
        change = f"rose by {value:.1f} points" if value else "did not change"
        said = f"The cost: none on held-out rows, where accuracy {change}"
    said += f" (95% interval of the change {low:+.1f} to {high:+.1f})."
    if fallen := _beyond_chance(classes, method, -1):
        more = f", and {len(fallen) - _CLASSES_NAMED} more" if len(fallen) > _CLASSES_NAMED else ""
        said += f" Classes that lost beyond chance: {'; '.join(fallen[:_CLASSES_NAMED])}{more}."
    return said


def verdict(
    trials: list[Trial], chosen: Method, classes: Sequence[Trial] = (), given: str = "your pairs"
) -> list[str]:
    """The answer together with its cost, and then what a reader needs to weigh it.

    Args:
        trials: From `compare`.
        chosen: The method of the saved model.
        classes: From `class_trials`.
        given: What the user gave, as the subject of a sentence.
    """
    rows, *evidence = trials
    if len(rows.right) == 1:
        return [
            "No pairs were given, so this is plain training.",
            "Held-out rows share any shortcut in the training file and cannot reveal one. Label "
            "about 64 rows from production for --production, name a phrase that should not matter "
            "with --ignore, or write about 16 pairs for --pairs.",
        ]
    method = list(rows.right)[-1] if chosen == "original" else chosen
    better, worse = (" and ".join(_beyond_chance(evidence, method, sign)) for sign in (1, -1))
    if not better and not worse and rows.gain(method).high < 0:
        worse = rows.name
    better = better or " and ".join(_beyond_chance([rows], method, 1))
    advice = []
    if better and worse:
        answer = f"Mixed: {given} helped on {better}, but hurt on {worse}."
    elif better:
        answer = f"Yes, {given} helped: on {better}."
    elif worse:
        answer = f"No, {given} did not help, and hurt on {worse}."
        advice.append(
            "Check the labels of your pairs, and that nothing you ignore or swap carries the "
            "label. A lower --strength costs less, and --method original trains on the rows alone."
        )
    elif evidence and all(np.ptp(trial.gain(method)) < _NARROW for trial in evidence):
        answer = f"No, {given} did not help measurably: plain training does about as well."
    else:
        sizes = " and ".join(f"{trial.name} ({trial.size:,})" for trial in evidence)
        answer = (
            f"Too little evidence: {given} did not help measurably, and "
            f"{sizes or 'the rows'} cannot rule out a gain or a loss."
        )
        advice.append(
            "Add pairs, about 16 more and at least four for each class, or a --test file in which "
            "the shortcut fails."
        )
    if chosen == "original":
        advice.append(_PLAIN_SAVED)
    return [f"{answer} {cost(rows, classes, method)}", *advice, SHARED_SHORTCUT]


def session_verdict(
    session: Session, trials: list[Trial], strength: Strength | None = None
) -> list[str]:
    """The `verdict` on the `trials` of a `session`, with what the session decided by itself.

    `strength` is the setting that the trials were made at, if not that in the session's spec.
    """
    given = " and ".join(cure.given_as for cure in session.cures)
    # A drafter keeps the drafts that a model finds easy, so a gain on them proves nothing.
    evidence = [one for one in trials if one.name != PAIRS or not session.spec.auto_pairs]
    answer, *rest = verdict(evidence, session.method, class_trials(session, trials[0]), given)
    rows, decided = trials[0], session.notes
    said_not_to_matter = [cure.given_as for cure in session.cures if cure.removes_a_cue]
    hits = list(rows.by_question.values())
    # Word counts learn little from a small file, and so may lose most of their lead to a shortcut.
    share, sides = 0.5 if session.encoder else 0.9, (hits[-1].T, hits[0].T, session.answers.T)
    lost = (takes_half_the_lead(*each, share) for each in zip(*sides, strict=True))
    if said_not_to_matter and 2 * sum(lost) > len(session.questions):
        answer = (
            f"No: what you gave to {' and '.join(said_not_to_matter)} seems to cause the label. "
            "Without it, the model loses over half of its lead on guessing. "
            + cost(rows, class_trials(session, rows), list(rows.right)[-1])
        )
        rest = ["Leave out each phrase or term that the label really depends on."]
    if session.production:
        if len(session.cures) == 1:
            rest = [] if session.method != "original" else [_PLAIN_SAVED]
        else:
            rest = [line for line in rest if line != SHARED_SHORTCUT]
        decided = [*_production_lines(session, trials, strength), *decided]
    asked = session.spec.strength if strength is None else strength
    if session.method == "recommended" and session.pairs and asked == "auto":
        used, reason = session.setting(asked)
        chose = "to use the pairs as ordinary rows" if used is None else f"{used:g}"
        decided.insert(0, f"--strength auto chose {chose}, because {reason}.")
    return [answer, *decided, *_reader_advice(session, trials), *rest]


def _production_lines(
    session: Session, trials: list[Trial], strength: Strength | None
) -> list[str]:
    """What was gained in production, and whether more labels are likely to be worth it."""
    trial = next(trial for trial in trials if trial.name == PRODUCTION)
    method = "added" if session.method == "added" else list(trial.right)[-1]
    before, after = trial.accuracy("original"), trial.accuracy(method)
    lines = [
        f"In production, accuracy goes from {before.value:.1%} to {after.value:.1%} "
        f"({_points(trial.gain(method))}). Each of the {trial.size:,} labelled rows was scored by "
        "a head that had not seen it."
    ]
    if trial.representation and (missing := trial.representation.missing):
        lines.append(
            f"No labelled row stands for {missing:.0%} of production, which widens the intervals. "
            "Label rows that `obverse audit --to-label` chooses."
        )
    return [*lines, advice] if (advice := more_labels(session, strength)) else lines


def more_labels(session: Session, strength: Strength | None = None) -> str:
    """Whether a `session` at a `strength` would gain from more production labels, if it can say."""
    method = "recommended" if session.method == "original" else session.method
    if not session.production or (unsettled := session.fit(method, strength).unsettled) is None:
        return ""
    evidence = f"with half of them, {unsettled:.0%} of production gets another answer"
    if unsettled >= _UNSETTLED:
        return f"More labels are likely to be worth it: {evidence}."
    return f"More labels would narrow the intervals, but gain little: {evidence}."


def _reader_advice(session: Session, trials: list[Trial]) -> list[str]:
    """Suggests the reader, if the encoder's vectors seem not to hold what the label is about."""
    if session.reader:
        return []
    if isinstance(session.inputs.training.text_column, tuple):
        return [
            "The model reads the two fields apart. If one must be checked against the other, as "
            "a claim against its evidence, try --features reader."
        ]
    pairs = next((trial for trial in trials if trial.name == PAIRS), None)
    if not pairs or pairs.size < _FEWEST_PAIRS_TO_JUDGE:
        return []
    # Even a head that leans fully on the pairs may fail on held-out ones.
    at_full = pairs_right(session, session.fit("recommended", 1.0).held_out)
    if (best := max(right.mean() for right in (at_full, *pairs.right.values()))) >= _LEARNED:
        return []
    if not session.encoder:
        return [
            f"At best {best:.0%} of held-out pairs are right, since word counts learn only the "
            "words that the pairs change. Try --features encoder,words."
        ]
    return [
        f"At best {best:.0%} of held-out pairs are right, so the encoder may not see what they "
        "change. Try --features both, with --describe 'LABEL=a statement true of its texts'."
    ]
