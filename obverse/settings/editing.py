"""The settings of a study of the editor."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from obverse.settings.sections import Section


class EditorSettings(Section):
    encoder: str
    masked_model: str
    tuning_sentences: NonNegativeInt


class EditingStudy(Section):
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
    language_model: str
    language_model_rows: PositiveInt
