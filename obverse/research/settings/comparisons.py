"""The settings of a comparison."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, create_model, model_validator

from obverse.pipeline.sections import Section, distinct
from obverse.spec import DEFAULT_ENCODER, DEFAULT_READER, TrainSpec

_OF_TRAIN = (
    "pairs tests text label label_columns placeholder_labels no_header encoding ignore "
    "ignore_pattern strip swap describe multi_label label_separator"
).split()
_FIELDS: dict[str, Any] = {
    name: (field.annotation, field)
    for name, field in TrainSpec.model_fields.items()
    if name in _OF_TRAIN
}
_TrainChoices: Any = create_model("TrainChoices", __base__=Section, **_FIELDS)


class ComparisonStudy(_TrainChoices):
    """Several ways to train on one data set, which comes from files or from a builder.

    With files, it takes those choices of `obverse train` that `_OF_TRAIN` names. Each seed draws k
    of the `pairs`.

    Attributes:
        data: The file of labelled texts, in any format that `obverse train` reads.
        group: A column of the test files, for the metric `worst_group`. With None, the classes are
            the groups.
        suite: In place of all the above, the name of a builder, such as `intents`.
        score_on: The builder's split to score on: `dev` while choosing a method, and then `test`.
        encoder: The name or folder of the sentence encoder.
        reader_model: The same for the reader's NLI model.
        methods: Each is a method of `train` or a `module:Class` of the project, with variants after
            a `/` and joined by `+`. A variant is `strength=NUMBER`, one of `--features`, or one of
            the builder's setups. A setup's name alone stands for plain training on its rows.
        k: The numbers of pairs, or of labelled production rows, to try.
        seeds: How many times to draw the pairs.
        baseline: The method that the others are tested against. With None, it is `original`, or
            the first method if that is not listed.
    """

    data: str | None = None
    group: str | None = None
    suite: str | None = None
    score_on: Literal["test", "dev"] = "test"
    encoder: str = DEFAULT_ENCODER
    reader_model: str = DEFAULT_READER
    methods: Annotated[list[str], Field(min_length=1)]
    k: Annotated[list[PositiveInt], Field(min_length=1), AfterValidator(distinct)]
    seeds: PositiveInt
    baseline: str | None = None

    @property
    def input_files(self) -> list[str]:
        """Every table that the study reads, with its data first."""
        return list(filter(None, [self.data, self.pairs, *self.tests]))

    @property
    def spec(self) -> TrainSpec:
        """The choices that every method shares."""
        return TrainSpec.of(**{name: getattr(self, name) for name in _OF_TRAIN})

    @property
    def outside_methods(self) -> list[str]:
        """The `module:Class` of each method that is the user's own, without its variants."""
        names = (method.partition("/")[0] for method in self.methods)
        return list(dict.fromkeys(name for name in names if ":" in name))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if bool(self.data) == bool(self.suite):
            raise ValueError(
                "give either data, which names a file, or suite, which names a builder"
            )
        chosen = self.model_dump(include={*_OF_TRAIN, "group"}, exclude_defaults=True)
        if self.suite and (given := [key for key, value in chosen.items() if value]):
            raise ValueError(f"suite brings its own data, and takes no {', '.join(given)}")
        if self.data and not self.tests:
            raise ValueError("tests must name at least one labelled file to score on")
        if self.data and self.score_on != "test":
            raise ValueError("only a suite takes score_on; list your development file in tests")
        if len(set(self.methods)) < len(self.methods):
            raise ValueError("methods names one method twice")
        if self.baseline not in (None, *self.methods):
            raise ValueError(f"baseline is {self.baseline!r}, which is not in methods")
        return self
