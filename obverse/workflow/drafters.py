"""Choosing and building the drafter for a model and its rows."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from obverse.audit.effects import Measurer
from obverse.audit.meanings import Meanings
from obverse.audit.phrases import audit_phrases
from obverse.audit.sample import Sample, opening
from obverse.editing.critic import ModelCritic, is_sentiment
from obverse.editing.drafter import Drafter, Goal
from obverse.editing.each_label import EachLabel
from obverse.editing.judge import FEWEST_ROWS, judge_of
from obverse.editing.nearest import NearestDrafter
from obverse.errors import ObverseError, warn
from obverse.evaluation.scorer import questions_of
from obverse.extras import TORCH, has_torch, require
from obverse.io.examples import clean
from obverse.io.labels import label_indices
from obverse.language.identification import mostly_english
from obverse.language.label_names import name_in_words
from obverse.language.phrases import Phrases
from obverse.model.trained import Model
from obverse.offsets.prior import templates
from obverse.offsets.shift import Vectors
from obverse.records import Example, Record, joined
from obverse.spec import TrainSpec

_ROWS_FOR_THE_JUDGE = 300
_EXAMPLES_OF_A_LABEL = 3
_LABELS_NAMED = 5


def choose_drafter(
    model: Model,
    texts: Sequence[Record],
    labels: Sequence[int],
    spec: TrainSpec,
    *,
    folder: Path | None = None,
    bulk: bool = False,
    suspects: Sequence[str] | None = None,
    goal: Goal | None = None,
    note: Callable[[str], object] = warn,
) -> Drafter:
    """The drafter for a model. Its `name` says which one it is.

    Args:
        model: The trained classifier.
        texts: The user's texts. They show the language, and are what `nearest` offers.
        labels: The index of each text's class.
        spec: Says who drafts, and what labels mean where the model does not know. `auto` takes
            `masked` for English sentiment, and otherwise `llm` if one is named, or else `nearest`.
        folder: The model's folder, which may hold a tuned word editor.
        bulk: Whether every row of a file is to be flipped. The word editor then runs in int8, and
            the classifier helps the sentiment prior to judge its drafts.
        suspects: The phrases that a draft keeps, beside those that the model ignores. By default
            the texts are audited, and the shortcuts that are found are kept.
        goal: What every draft is to reach, if that is the same for all.
        note: Receives what the user should know about the drafts.
    """
    data = _Data(model, texts, labels, spec, suspects)
    name = _automatic(data, spec, goal) if spec.drafter == "auto" else spec.drafter
    if name == "masked" and spec.drafter == "auto" and not has_torch():
        name = "llm" if spec.llm else "nearest"
        note(f"the word editor needs torch, which is not installed, so the drafter is {name!r}")
    if name == "masked" and model.fields > 1:
        raise ObverseError("The masked editor reads one text field. Use --drafter nearest or llm.")
    if name == "masked" and not data.english:
        raise ObverseError(
            "The masked editor writes English only, and most of these texts are not English. "
            "Use --drafter nearest, or name a language model with --llm and --llm-url."
        )
    if name == "masked" and spec.llm:
        note("the labels are English sentiments, so --llm is not used. Add --drafter llm to use it")
    by_prior = name == "masked" and data.sentiment and not data.described
    if not by_prior and (unknown := data.undescribed):
        more = " and other labels" if len(unknown) > _LABELS_NAMED else ""
        note(
            f"no name or description gives the meaning of {', '.join(unknown[:_LABELS_NAMED])}"
            f"{more}, so drafts are judged by the rows, whose shortcuts may mislead. "
            "Add --describe LABEL=TEXT"
        )
    if name == "masked":
        require("The word editor", *TORCH)
        from obverse.editing.masked.loading import editor_like, make_editor

        critic, prior_only = model if by_prior else data.judge(0), by_prior and not bulk
        first = make_editor(critic, folder, spec.masked_model, prior_only, allow_int8=bulk)

        def make(at: int) -> Drafter:
            return editor_like(first, data.judge(at)) if at else first

    elif name == "llm":
        require("--llm", "openai")
        from obverse.editing.chat import Chat
        from obverse.editing.llm import LlmDrafter

        chat = Chat(str(spec.llm), str(spec.llm_url), spec.llm_timeout, spec.llm_max_tokens)

        def make(at: int) -> Drafter:
            return LlmDrafter(chat, data.explained_answers(at), data.judge(at), data.suspects)

    else:

        def make(at: int) -> Drafter:
            rows = list(map(Example, data.sample.texts, data.answers[:, at].tolist()))
            return NearestDrafter(rows, data.judge(at), data.suspects)

    if data.questions.multi_label:
        return EachLabel(name, model, make, data.sample.labels.tolist())
    return make(0)


class _Data:
    """What the drafters need to know of a model and its rows. Each part is found when asked for."""

    def __init__(
        self,
        model: Model,
        texts: Sequence[Record],
        labels: Sequence[int],
        spec: TrainSpec,
        suspects: Sequence[str] | None,
    ) -> None:
        self.model, self._given_suspects = model, suspects
        # With no text there is nothing to draft, but a drafter is still due.
        texts, labels = (list(map(clean, texts)), labels) if len(texts) else ([""], [0])
        self.questions = questions_of(model)
        self.sample = Sample(texts, labels, spec.seed, self.questions)
        self.answers = self.questions.answers(self.sample.labels)
        self._marks = self.sample.marks[:, : len(model.labels)]
        self.sizes = self._marks.sum(axis=0)
        given = {**model.spec.describe, **spec.describe}
        places = label_indices(list(given), model.labels, "--describe")
        self.described = dict(zip(places, given.values(), strict=True))

    @cached_property
    def english(self) -> bool:
        return mostly_english(self.sample.texts)

    @cached_property
    def sentiment(self) -> bool:
        return not self.questions.multi_label and is_sentiment(self.model)

    @cached_property
    def named_sentiment(self) -> bool:
        """Whether a label is called positive or negative."""
        is_plain = self.model.fields == 1 and not self.questions.multi_label
        return is_plain and any(map(self._meanings.is_sentiment, range(len(self.sizes))))

    @cached_property
    def suspects(self) -> list[str]:
        found = self._given_suspects
        if found is None:
            measurer = Measurer(self.model, self.sample)
            findings = audit_phrases(measurer, self._meanings, patterns=False, quick=True)
            found = [one.phrase for one in findings if one.shortcut]
        return [*self.model.spec.ignore, *found]

    def judge(self, at: int) -> Model:
        """The judge of answers to the question `at` a place."""
        meanings, rows = self._encoded
        if self.questions.multi_label:
            toward, meanings = self._meanings.direction(at), meanings[:0]
            directions = [None if toward is None else -toward, toward]
        else:
            directions = list(map(self._meanings.direction, range(len(self.sizes))))
        asked = list(self.questions)[at].answers
        return judge_of(
            self.model, asked, directions, meanings, rows, self.answers[: len(rows), at]
        )

    @cached_property
    def _encoded(self) -> list[Vectors]:
        """The vectors of the meanings that are known, and those of some rows."""
        count = max(_ROWS_FOR_THE_JUDGE, FEWEST_ROWS * len(self.sizes))
        suspects = Phrases(self.suspects)
        rows = [suspects.remove_from(text) for text in self.sample.texts[:count]]
        known = list(filter(None, map(self._meanings.text, range(len(self.sizes)))))
        vectors = self.model.load_encoder().encode([*known, *map(joined, rows)], quiet=True)
        return np.split(vectors, [len(known)])

    @property
    def undescribed(self) -> list[str]:
        return [repr(y) for at, y in enumerate(self.model.labels) if not self._meanings.knows(at)]

    def explained_answers(self, at: int) -> list[str]:
        """Each answer to the question `at` a place, for a language model."""
        if not self.questions.multi_label:
            return list(map(self._explained, range(len(self.sizes))))
        label = self._explained(at)
        return [f'"not {self.model.labels[at]}" (nothing in it fits {label})', label]

    def _explained(self, label: int) -> str:
        """A label for a language model: its name, with its description or else a few texts."""
        name = f'"{self.model.labels[label]}"'
        if label in self._descriptions:
            return f"{name} ({self._descriptions[label]})"
        rows = np.flatnonzero(self._marks[:, label])[:_EXAMPLES_OF_A_LABEL]
        if self._meanings.text(label) or not len(rows):
            return name
        suspects = Phrases(self.suspects)
        texts = (
            f'"{joined(opening(suspects.remove_from(self.sample.texts[row])))}"' for row in rows
        )
        return f"{name} (as in {', '.join(texts)})"

    @cached_property
    def _descriptions(self) -> dict[int, str]:
        """The user's, and what is known without them."""
        names = dict(enumerate(map(name_in_words, self.model.labels)))
        if len(names) == 2 and not self.described and self.sentiment:
            positive = int(ModelCritic(self.model, True).logits(templates()[1:2]).argmax())
            return {positive: "positive", 1 - positive: "negative"}
        # The audit trusts a name only if the rows bear it out, which takes some rows.
        few = {at: name for at, name in names.items() if name and self.sizes[at] < FEWEST_ROWS}
        return few | self.described

    @cached_property
    def _meanings(self) -> Meanings:
        labels = self.model.labels
        descriptions = {str(labels[at]): text for at, text in self._descriptions.items()}
        return Meanings(labels, descriptions, self.sample, self.model.load_encoder)


def _automatic(data: _Data, spec: TrainSpec, goal: Goal | None) -> str:
    if data.english and (data.sentiment or (data.model.reader and data.named_sentiment)):
        return "masked"
    if spec.llm:
        return "llm"
    has_rows_to_offer = np.ptp(data.answers, axis=0).any()
    if goal:
        has_rows_to_offer = goal.answer in data.answers[:, goal.question]
    can_mask = data.english and data.model.fields == 1
    return "nearest" if has_rows_to_offer or not can_mask else "masked"
