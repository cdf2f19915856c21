"""The audit in a training report: the shortcuts of a plain model, and whether they were cured."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from obverse.audit.effects import Measurer
from obverse.audit.findings import Audit
from obverse.audit.phrases import suspect_cues
from obverse.audit.sample import Sample
from obverse.audit.words import suspects
from obverse.editing.critic import ModelCritic, is_sentiment
from obverse.language.identification import mostly_english
from obverse.model.trained import Model
from obverse.records import Pair, Record
from obverse.report.audit import ShortcutSection, description_request
from obverse.report.cues import cue_grid, name_of
from obverse.report.shell import shell_command
from obverse.report.shortcuts import word_grid
from obverse.spec import TrainSpec

_ROWS_SEARCHED_FOR_WORDS, _WORDS_SHOWN = 5000, 10
_CURED = 0.25  # the share of a shortcut's strength that may be left


def training_shortcuts(
    saved: Model,
    plain: Model | None,
    texts: Sequence[Record],
    labels: Sequence[int],
    pairs: Sequence[Pair] = (),
) -> ShortcutSection:
    """Audit a model that has just been trained. Only the shortcuts are listed, which is quick.

    Args:
        saved: The model.
        plain: A model of the same rows with no pairs and nothing ignored, to compare it with.
            None if `saved` is that model.
        texts: The training texts.
        labels: The index of each text's class.
        pairs: The pairs, of either kind.
    """
    sample = Sample(texts, labels, questions=saved.questions)
    audit = Audit(saved, len(texts), sample, suspect_cues(plain or saved, sample, pairs))
    shortcuts = [one for one in audit.findings if one.shortcut]
    pulls, left = {"pull": [one.effect.pull for one in shortcuts]}, shortcuts
    if plain:
        after = Measurer(saved, sample).effects([one.candidate for one in shortcuts])
        pulls = {"pull before": pulls["pull"], "pull after": [effect.pull for effect in after]}
        left = [
            one
            for one, effect in zip(shortcuts, after, strict=True)
            if effect.strength > _CURED * one.effect.strength
        ]
    grids = [cue_grid(shortcuts, pulls)] if shortcuts else []

    if is_sentiment(saved) and mostly_english(sample.texts):
        rows = np.random.default_rng(0).permutation(len(texts))[:_ROWS_SEARCHED_FOR_WORDS]
        changing = [pair for pair in pairs if pair.label != pair.revised_label]
        some = [texts[row] for row in rows]
        if words := suspects(
            some, np.array(labels)[rows], ModelCritic(saved), changing, count=_WORDS_SHOWN
        ):
            models = {"lean before": plain, "lean after": saved} if plain else {"lean": saved}
            grids.append(word_grid(words, models))

    summary = [f"Shortcuts found: {len(shortcuts)}."]
    if plain and shortcuts:
        summary = [
            f"Shortcuts of a model trained on the rows alone: {len(shortcuts)}. "
            f"The saved model still leans on {len(left)}."
        ]
    summary += [description_request(audit.undescribed)] if audit.undescribed else []
    uncured = [one for one in left if one.candidate.cue not in saved.cleaning.cues]
    flags = shell_command(TrainSpec.of(**replace(audit, findings=uncured).cure).words)
    commands = {"To ignore them, add this to the train command": flags} if uncured else {}
    # The examples are the plain model's, which would be mistaken for the saved one's.
    examples = {repr(name_of(one)): one.examples for one in shortcuts if one.examples and not plain}
    return ShortcutSection(summary, grids, examples, commands)
