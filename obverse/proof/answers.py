"""What a classifier answers, in terms that two classifiers can share."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from operator import eq
from typing import Any

from obverse.evaluation.function_scorer import FunctionScorer
from obverse.evaluation.marks import Classes, Marks, as_classes, marks_of
from obverse.evaluation.predictions import predict_all
from obverse.evaluation.scorer import Scorer, questions_of
from obverse.io.labels import label_key
from obverse.io.questions import NONE, Questions
from obverse.language.cleaning import Cleaning
from obverse.model.trained import Model
from obverse.records import Record


class Answers:
    """Asks a classifier about each text once. A class is its index for the `questions`.

    Args:
        scorer: The classifier.
        questions: What it is judged on, with at least its own labels. By default, its own.
        own: Its labels as the `questions` spell them, if that is not by their names.

    Attributes:
        labels: Those of the `questions`.
        known: The places of its own labels among them.
    """

    def __init__(
        self, scorer: Scorer, questions: Questions | None = None, own: Sequence[Any] = ()
    ) -> None:
        self.scorer, self.questions = scorer, questions or questions_of(scorer)
        self.labels = list(self.questions.labels)
        self._own = replace(questions_of(scorer), labels=own or scorer.labels)
        keys = list(map(label_key, self.labels))
        self.known = [keys.index(label_key(label)) for label in self._own.labels]
        self._answers: dict[Record, tuple[int, int]] = {}
        # Many cases are one text to a model that cleans them, so each is cleaned once, here.
        self._asked, self._read = scorer, cache(lambda text: text)
        if isinstance(model := scorer, Model):
            self._asked = replace(model, cleaning=Cleaning())
            self._read = cache(lambda text: model.cleaned([text])[0])

    def likeliest(self, texts: Sequence[Record]) -> Classes:
        """The class that it leans to for each of the `texts`, however unsure the classifier is."""
        return as_classes(self.questions, (likeliest for likeliest, _ in self._ask(texts)))

    def decided(self, texts: Sequence[Record]) -> Classes:
        """The class that it gives each of the `texts`, or `NONE` where it abstains."""
        return as_classes(self.questions, (decided for _, decided in self._ask(texts)))

    def marks(self, classes: Iterable[int]) -> Marks:
        """The labels of rows with these `classes`."""
        return marks_of(self.questions, self.questions.answers(classes))

    def misses(self, text: Record, changed: Record) -> bool:
        """Whether all that differs between a `text` and its `changed` form is truncated unread."""
        if isinstance(self.scorer, Model):
            both = self._read(text), self._read(changed)
            if both[0] == both[1]:  # it has read the change, and taken it out
                return False
            features = self.scorer.load_features()
            return any(one.cut for one in features.inspect(both)) and eq(*features.tokenise(both))
        if isinstance(self.scorer, FunctionScorer) and (tokenise := self.scorer.tokenise):
            return (read := tokenise(text))[1] and read == tokenise(changed)
        return False

    def _ask(self, texts: Sequence[Record]) -> list[tuple[int, int]]:
        texts, own = list(map(self._read, texts)), self._own
        new = [text for text in dict.fromkeys(texts) if text not in self._answers]
        scores = predict_all(self._asked, new)
        if isinstance(self.scorer, Model):
            is_sure = self.scorer.is_answered(self.scorer.with_priors(scores))
            abstains = [not (sure and text) for text, sure in zip(new, is_sure, strict=True)]
        else:
            abstains = [getattr(self.scorer, "decisions", {}).get(text, "") is None for text in new]
        said = self.questions.indices(own.predictions(scores), "")
        for text, best, is_unanswered in zip(new, said, abstains, strict=True):
            self._answers[text] = best, NONE if is_unanswered else best
        return [self._answers[text] for text in texts]
