"""The settings of a comparison."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from obverse.model.options import DEFAULT_ENCODER
from obverse.settings.sections import Section


class ComparisonStudy(Section):
    """Several ways to train on one data set, each as `obverse train` does it.

    Attributes:
        suite: The name of the data's builder, such as `intents`.
        score_on: The split to score on: `dev` while choosing a method, and then `test`.
        encoder: The name or folder of the sentence encoder.
        methods: Each is a method of `train`, with variants after a `/` and joined by `+`. A
            variant is `strength=NUMBER`, or one of the builder's setups. A setup's name alone
            stands for plain training on its rows.
        k: The numbers of pairs to try.
        seeds: How many times to draw the pairs.
    """

    suite: str
    score_on: Literal["test", "dev"] = "test"
    encoder: str = DEFAULT_ENCODER
    methods: Annotated[list[str], Field(min_length=1)]
    k: Annotated[list[PositiveInt], Field(min_length=1)]
    seeds: PositiveInt
