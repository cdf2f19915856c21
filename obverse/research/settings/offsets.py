"""The settings of an offsets study."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PositiveInt, model_validator

from obverse.pipeline.sections import Grid, PairCount, Section, distinct


class SolverSettings(Section):
    """How offsets studies choose C, the inverse strength of the L2 penalty.

    Attributes:
        folds: The number of cross-validation folds.
        free: The values of C for methods that may regularise weakly.
        strong: The values of C for methods that must regularise strongly.
    """

    folds: Annotated[int, Field(ge=2)]
    free: Grid
    strong: Grid


class DataSettings(Section):
    """The rows of an offsets study.

    Attributes:
        corpus: A key of `corpora`.
        design: `benchmark` follows De Raedt et al. `shortcut` takes each class from a different
            domain, so that the domain gives the label away in training.
        score_on: The split to score on.
        ood: Whether to score on the out-of-domain sets too.
        extras: Further rows that some methods need: extra `reviews`, the counterfactuals of
            `wang_culotta`, or the editor's `auto_pairs`.
        pair_pool: How many of the training pairs the seeds may draw from. None for all.
    """

    corpus: str
    design: Literal["benchmark", "shortcut"]
    score_on: Literal["test", "dev"]
    ood: bool
    extras: list[Literal["reviews", "wang_culotta", "auto_pairs"]]
    pair_pool: PositiveInt | None


class OffsetStudy(Section):
    """A comparison of methods that learn from k pairs, on frozen sentence vectors.

    Attributes:
        data: The rows to train and test on.
        encoders: The names or folders of the sentence encoders.
        max_tokens: Where to cut long texts. None for each encoder's own limit.
        methods: Each is `METHOD` or `METHOD/VARIANT`.
        k: The numbers of pairs to try.
        seeds: How many times to draw the pairs.
        both_grids: Whether to report each cross-validated method on both of the solver's lists of
            C, and not only on its own.
        geometry: Whether to measure how close shifted vectors come to real revisions.
    """

    data: DataSettings
    encoders: Annotated[list[str], Field(min_length=1), AfterValidator(distinct)]
    max_tokens: Annotated[int, Field(ge=8)] | None
    methods: Annotated[list[str], Field(min_length=1)]
    k: Annotated[list[PairCount], Field(min_length=1), AfterValidator(distinct)]
    seeds: PositiveInt
    both_grids: bool
    geometry: bool

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(set(self.methods)) < len(self.methods):
            raise ValueError("methods names one method twice")
        extra_reviews = set(self.data.extras) - {"auto_pairs"}
        options = self.geometry, self.data.ood, extra_reviews, self.data.pair_pool
        if self.data.design == "shortcut" and any(options):
            raise ValueError(
                "the shortcut design takes no geometry, ood, extra reviews or pair_pool"
            )
        return self
