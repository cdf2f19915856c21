"""The settings of a study of the editor."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from obverse.pipeline.sections import Section


class EditorSettings(Section):
    """The masked editor of an editing study.

    Attributes:
        encoder: The sentence encoder of the classifier that guides the editor.
        masked_model: The masked language model that proposes words.
        tuning_sentences: How many training sentences to tune that model on. 0 for no tuning.
    """

    encoder: str
    masked_model: str
    tuning_sentences: NonNegativeInt


class EditingStudy(Section):
    """A comparison of ways to rewrite a text so that it has the other label.

    Attributes:
        corpus: A key of `corpora`. It must have two classes.
        editor: The masked editor.
        score_on: The split whose texts are rewritten.
        rows: How many of its texts to rewrite.
        methods: The ways to compare.
        diffusion: The diffusion study whose generator the method `dca` uses.
        prompted_model: The sequence-to-sequence model that the method `prompted` asks.
        judge: The pretrained sentiment model that decides whether a label has flipped.
        second_judge: Another such model, which scores the same revisions. None to skip it.
        language_model: The model that measures perplexity.
        language_model_rows: How many texts it reads.
    """

    corpus: str
    editor: EditorSettings
    score_on: Literal["test", "dev"]
    rows: PositiveInt
    methods: Annotated[
        list[Literal["editor", "editor/untuned", "wordnet", "dca", "prompted"]], Field(min_length=1)
    ]
    diffusion: str
    prompted_model: str
    judge: str
    second_judge: str | None = None
    language_model: str
    language_model_rows: PositiveInt
