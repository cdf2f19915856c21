"""The try box: both models' answers to any text, and the words that count for each."""

from itertools import groupby
from typing import Annotated

from fastapi import APIRouter, Body

from obverse.evaluation.scorer import Scorer
from obverse.language.phrases import Phrases
from obverse.model.explanation import explain
from obverse.model.trained import Model
from obverse.proof.answers import Answers
from obverse.proof.gate import answers_of
from obverse.records import Record, fields_of
from obverse.report.grid import percent
from obverse.review.views.exchange import Facts, Fields, Live, in_words, record_from

routes = APIRouter()

_LABELS_SHOWN = 3


@routes.post("/try")
def try_text(review: Live, text: Annotated[Fields, Body(embed=True)]) -> list[Facts]:
    """What the first model of a `review` and its new one say of a `text`."""
    record, scores = record_from(text, review.files.rows), review.scores.value
    if not (scores and record):
        return []
    start = scores.fit.start
    old, new = answers_of([start.before, scores.fit.model], [start.sources.rows])
    return [{"title": "Before"} | _answer(old, record), {"title": "After"} | _answer(new, record)]


def _answer(answers: Answers, text: Record) -> Facts:
    model, [decided] = answers.scorer, answers.decided([text])
    [reasons] = explain(model, [text])
    counting = Phrases(reason.word for reason in reasons)
    facts = {
        "decision": in_words(answers.questions.name(decided)),
        "fields": [_runs(field, counting, model) for field in fields_of(text)],
    }
    if isinstance(model, Model) and not model.cleaned([text])[0]:
        return facts | {"decision": "no answer, as all is ignored", "likeliest": []}
    [chances] = model.predict_proba([text])
    likeliest = [
        (str(answers.labels[answers.known[at]]), float(chances[at]), f"{percent(chances[at])}%")
        for at in (-chances).argsort()[:_LABELS_SHOWN]
    ]
    return facts | {"likeliest": likeliest}


def _runs(field: str, counting: Phrases, model: Scorer) -> list[tuple[str, str]]:
    """A `field` in runs, each of which counts, is ignored or is neither."""
    kinds, ignored = (
        [""] * len(field),
        model.cleaning.find(field) if isinstance(model, Model) else [],
    )
    for kind, found in (("counts", counting.find(field)), ("ignored", ignored)):
        for start, end, _ in found:
            kinds[start:end] = [kind] * (end - start)
    runs = groupby(zip(field, kinds, strict=True), key=lambda one: one[1])
    return [("".join(character for character, _ in run), kind) for kind, run in runs]
