"""The settings of a comparison."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from obverse.model.options import DEFAULT_ENCODER, DEFAULT_READER
from obverse.pipeline.sections import Section, TwoColumns, distinct

_OF_FILES = "pairs tests group text label no_header encoding ignore swap describe".split()


class ComparisonStudy(Section):
    """Several ways to train on one data set, which comes from files or from a builder.

    Attributes:
        data: The file of labelled texts, in any format that `obverse train` reads.
        pairs: The file of pairs from which each seed draws k. Rows with no revision are skipped.
        tests: The held-out files to score on.
        group: A column of the test files, for the metric `worst_group`. With None, the classes are
            the groups.
        text: The text column, or a list of two. None to detect one.
        label: The label column. None to detect it.
        no_header: Whether the data has no header.
        encoding: The files' encoding. None to detect it.
        ignore: Phrases that should not matter.
        swap: Sets of terms that should be interchangeable.
        describe: What the labels mean, for the reader.
        suite: In place of all the above, the name of a builder, such as `intents`.
        score_on: The builder's split to score on: `dev` while choosing a method, and then `test`.
        encoder: The name or folder of the sentence encoder.
        reader_model: The same for the reader's NLI model.
        methods: Each is a method of `train` or a `module:Class` of the project, with variants after
            a `/` and joined by `+`. A variant is `strength=NUMBER`, `reader`, `both`, or one of the
            builder's setups. A setup's name alone stands for plain training on its rows.
        k: The numbers of pairs to try.
        seeds: How many times to draw the pairs.
        baseline: The method that the others are tested against. With None, it is `original`, or
            the first method if that is not listed.
    """

    data: str | None = None
    pairs: str | None = None
    tests: list[str] = Field(default=[])
    group: str | None = None
    text: str | TwoColumns | None = None
    label: str | None = None
    no_header: bool = False
    encoding: str | None = None
    ignore: list[str] = Field(default=[])
    swap: list[str] = Field(default=[])
    describe: dict[str, str] = Field(default={})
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
        if self.suite and (given := [key for key in _OF_FILES if getattr(self, key)]):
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
