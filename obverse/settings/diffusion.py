"""The settings of a diffusion study. A key with a default may be absent from `params.yaml`."""

from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from obverse.settings.dca_methods import DIFFUSION, METHODS
from obverse.settings.sections import Section, Share, distinct


class GeneratorSettings(Section):
    embedding_size: PositiveInt
    width: PositiveInt
    heads: PositiveInt
    layers: PositiveInt
    feedforward: PositiveInt
    steps: PositiveInt
    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat
    embedding_learning_rate: PositiveFloat
    aligned: bool
    learn_embeddings: bool
    late_share: Share
    swap_weight: PositiveFloat
    late_steps: PositiveInt
    snap_to: Literal["vocabulary", "candidates"] = "vocabulary"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.width % self.heads:
            raise ValueError("width must be a multiple of heads")
        if self.late_steps > self.steps:
            raise ValueError("late_steps cannot exceed steps")
        return self


class Schedule(Section):
    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat


class PredictorSettings(Schedule):
    size: PositiveInt


class BertSettings(Schedule):
    frozen_layers: NonNegativeInt
    decay: bool
    threshold: Share


class RewardSettings(Schedule):
    samples: Annotated[int, Field(ge=2)]
    alpha_after: NonNegativeInt


class SubstitutionSettings(Schedule):
    size: PositiveInt
    reward: RewardSettings


class JointSettings(Schedule):
    share: Annotated[float, Field(gt=0, le=1)]
    samples: Annotated[int, Field(ge=2)]
    sampling_steps: PositiveInt
    reward_weight: NonNegativeFloat
    triplet_weight: NonNegativeFloat
    margin: NonNegativeFloat


class AugmenterSettings(Section):
    translated_rows: PositiveInt | None
    translators: Annotated[list[str], Field(min_length=2)]
    prompts: list[str]
    resampled_rows: PositiveInt | None
    masked_model: str
    label_words: list[str]
    context_encoder: str
    context_similarity: Share

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.prompts) != len(self.translators):
            raise ValueError("each of the translators needs one of the prompts")
        return self


class LexicalSettings(Section):
    size: PositiveInt
    learning_rate: PositiveFloat
    warm_up_steps: NonNegativeInt


class AdversarySettings(Section):
    vat_norm: PositiveFloat
    lexical: LexicalSettings


class DualEditorSettings(Section):
    encoder: str
    masked_model: str
    train_rows: PositiveInt | None
    rounds: PositiveInt
    samples: PositiveInt


class JudgeSettings(Section):
    classifier: str | None
    classifier_rows: PositiveInt
    language_model: str | None
    language_model_rows: PositiveInt
    neutral_words: list[str]


class DiffusionStudy(Section):
    corpus: str
    lexicon: Annotated[str, Field(pattern=r"^wordnet$|\.json$")]
    max_words: PositiveInt
    seeds: PositiveInt
    generator: GeneratorSettings
    sampling_steps: PositiveInt
    predictor: PredictorSettings
    threshold: Share
    methods: list[str] = Field(default=["original", "dual"])
    encoders: Annotated[list[str], AfterValidator(distinct)] = Field(default=["lstm"], min_length=1)
    copies: PositiveInt = 1
    thresholds: list[Share] = Field(default=[])
    margins: list[NonNegativeFloat] = Field(default=[])
    bert: BertSettings | None = None
    substitution: SubstitutionSettings | None = None
    joint: JointSettings | None = None
    augmenters: AugmenterSettings | None = None
    adversaries: AdversarySettings | None = None
    editor: DualEditorSettings | None = None
    judge: JudgeSettings | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sampling = self.sampling_steps, self.joint.sampling_steps if self.joint else 1
        if max(sampling) > self.generator.steps:
            raise ValueError("sampling_steps cannot exceed generator.steps")
        if unknown := [name for name in self.methods if name not in METHODS]:
            raise ValueError(f"methods has {unknown[0]!r}, which is not one of {list(METHODS)}")
        if len(set(self.methods)) < len(self.methods):
            raise ValueError("methods names one method twice")
        if self.margins and "dca" not in self.methods:
            raise ValueError("margins is a sweep of the method dca, which methods lacks")
        joint = {name for name, ablation in DIFFUSION.items() if ablation.joint}
        needs = {
            "bert": set(self.encoders) - {"lstm"},
            "substitution": {"rcda", *joint} & set(self.methods),
            "joint": joint & set(self.methods),
            "augmenters": {"back_translation", "conda", "agc"} & set(self.methods),
            "editor": {"editor"} & set(self.methods),
            "adversaries": {"vat", "lexical_at"} & set(self.methods),
        }
        for section, users in needs.items():
            if users and getattr(self, section) is None:
                raise ValueError(f"{min(users)} needs the section {section!r}")
        return self
