"""Both models' answers to labelled rows, with no credit for having been trained on one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from obverse.audit.production_accuracy import held_out_answers
from obverse.evaluation.marks import Classes, as_classes
from obverse.io.examples import Examples
from obverse.io.production import row_digest, untrained_rows
from obverse.io.questions import NONE, Questions
from obverse.language.phrases import Phrases
from obverse.language.word_sets import word_set
from obverse.model.session import Session
from obverse.model.trained import Model
from obverse.model.trials import PRODUCTION, ROWS
from obverse.proof.answers import Answers
from obverse.proof.gate import answers_of
from obverse.records import Record
from obverse.review.fitting import Fit
from obverse.spec import Strength


class HeldOutAnswers(Answers):
    """A row that a model was trained on gets the decision of the fold that left it out.

    So does that row with its shortcut moved. Behaviour tests still ask the model itself.

    Args:
        model: The model.
        questions: What it is judged on.
        held_out: The label or the `LabelSet` that each such row got.
    """

    def __init__(self, model: Model, questions: Questions, held_out: Mapping[Record, Any]) -> None:
        # The gate leaves out the production rows that a model says it has seen.
        super().__init__(replace(model, training=model.training | {"production": None}), questions)
        self._model = model
        self._terms = Phrases(t for name in model.spec.swap for t in word_set(name).terms.phrases)
        read, classes = model.cleaned(list(held_out)), questions.indices([*held_out.values()], "")
        self._exact = dict(zip(read, classes, strict=True)) | {"": NONE}
        self._swapped = dict(zip(map(self._terms.remove_from, read), classes, strict=True))

    def decided(self, texts: Sequence[Record]) -> Classes:
        known = [
            self._exact[read]
            if read in self._exact
            else self._swapped.get(self._terms.remove_from(read))
            for read in self._model.cleaned(texts)
        ]
        new = iter(super().decided([t for t, one in zip(texts, known, strict=True) if one is None]))
        return as_classes(self.questions, (next(new) if one is None else one for one in known))


def held_out_files(fit: Fit, rows: Examples) -> list[Examples]:
    """The training `rows` of a `fit`, and production's labelled ones if any can judge it."""
    production, seen = fit.labelled.production, held_out_answers(fit.start.before)
    labelled = untrained_rows([production.examples], seen) if production else []
    return [
        replace(rows, name=ROWS, problems=[]),
        *(replace(one, name=PRODUCTION) for one in labelled),
    ]


def both_held_out(fit: Fit) -> tuple[Answers, Answers]:
    """The answers of a `fit`'s first model and its own. A user's model holds nothing out."""
    start = fit.start
    old, new = answers_of([start.before, fit.model], [start.sources.rows])
    if start.before is start.plain:
        old = HeldOutAnswers(start.plain, old.questions, _of_rows(start.session, "auto"))
    held_out, stored = _of_rows(fit.session, fit.strength), held_out_answers(fit.model)
    for text in fit.session.production.texts if fit.session.production else ():
        if found := stored.get(row_digest(text)):
            held_out[text] = fit.model.questions.name(found[0])
    return old, HeldOutAnswers(fit.model, new.questions, held_out)


def _of_rows(session: Session, strength: Strength) -> dict[Record, Any]:
    questions, answers = session.questions, session.held_out_answers(session.method, strength)
    rows = zip(session.inputs.training.texts, questions.classes(answers), strict=True)
    return {text: questions.name(said) for text, said in rows if said != NONE}
