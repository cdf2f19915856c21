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

from obverse.pipeline.sections import Section, Share, distinct
from obverse.research.settings.dca_methods import ADVERSARIES, DIFFUSION, METHODS


class GeneratorSettings(Section):
    """The diffusion generator. docs/dca.md says where the defaults depart from the paper.

    Attributes:
        embedding_size: The size of the word embeddings that are noised.
        width: The transformer's hidden size.
        heads: Its attention heads.
        layers: Its layers.
        feedforward: The size of its feed-forward layers.
        steps: T, the number of diffusion steps.
        epochs: Passes over the training sentences.
        batch_size: Sentences in a batch.
        learning_rate: Adam's rate for the transformer.
        embedding_learning_rate: Adam's rate for the word embeddings.
        aligned: Whether each target position also reads, and may copy, the source word there.
        learn_embeddings: Whether to train the target embeddings, or leave them random.
        late_share: The share of training steps that are drawn from the `late_steps` noisiest.
        swap_weight: The weight in the loss of the words that a paradigm swaps.
        late_steps: How many of the last steps count as the noisiest.
        snap_to: Whether a sampled word may be any in the `vocabulary`, or only the original and its
            `candidates`.
    """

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
    """How long and how fast a network trains.

    Attributes:
        epochs: Passes over the training sentences.
        batch_size: Sentences in a batch.
        learning_rate: Adam's learning rate.
    """

    epochs: PositiveInt
    batch_size: PositiveInt
    learning_rate: PositiveFloat


class PredictorSettings(Schedule):
    """An LSTM predictor, with the keys of `Schedule`.

    Attributes:
        size: The size of its embeddings and hidden state.
        rcda_embeddings: Whether the embeddings start as standard normal and Adam moves all of them
            at every step, as in RCDA's code. Otherwise they start small and only the batch's words
            move, which learns in far fewer epochs.
    """

    size: PositiveInt
    rcda_embeddings: bool = False


class BertSettings(Schedule):
    """A pretrained transformer as a predictor, with the keys of `Schedule`.

    Attributes:
        frozen_layers: How many of the lowest layers are not trained. Any number above 0 freezes the
            embeddings too.
        decay: Whether the learning rate warms up and then decays.
        threshold: μ of the dual rule for these predictors, in place of the study's.
    """

    frozen_layers: NonNegativeInt
    decay: bool
    threshold: Share


class RewardSettings(Schedule):
    """RCDA's reinforcement learning, with the keys of `Schedule`.

    Attributes:
        samples: M, the paradigms sampled for each sentence.
        alpha_after: The number of epochs after which the reward's α jumps from 0 to 1.
    """

    samples: Annotated[int, Field(ge=2)]
    alpha_after: NonNegativeInt


class SubstitutionSettings(Schedule):
    """The substitution network. The keys of `Schedule` apply to its supervised training.

    Attributes:
        size: The size of its embeddings, and of each direction's hidden state.
        reward: The reinforcement learning that follows.
    """

    size: PositiveInt
    reward: RewardSettings


class JointSettings(Schedule):
    """DCA's joint training, with the keys of `Schedule`.

    Attributes:
        share: The share of the batches that each epoch uses.
        samples: M, the rewritings sampled for each sentence.
        sampling_steps: The DDIM steps of each of those samples.
        reward_weight: The weight of the policy loss. 0 turns it off.
        triplet_weight: The weight of the triplet loss. 0 turns it off.
        margin: ε, the triplet loss's margin.
    """

    share: Annotated[float, Field(gt=0, le=1)]
    samples: Annotated[int, Field(ge=2)]
    sampling_steps: PositiveInt
    reward_weight: NonNegativeFloat
    triplet_weight: NonNegativeFloat
    margin: NonNegativeFloat


class AugmenterSettings(Section):
    """The augmentation baselines that need a pretrained model.

    Attributes:
        translated_rows: How many training rows `back_translation` rewrites. None for all.
        translators: The models that it passes a text through, in order.
        prompts: What it puts before the text, for each translator.
        resampled_rows: How many training rows `conda` rewrites. None for all.
        masked_model: The masked language model of `conda`.
        label_words: For each class, the word that tells that model the label.
        context_encoder: The sentence encoder with which `agc` compares contexts.
        context_similarity: The cosine above which two contexts match.
    """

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
            raise ValueError("prompts needs one entry for each of the translators")
        return self


class LexicalSettings(Section):
    """LexicalAT's policy network.

    Attributes:
        size: The size of its embeddings, and of each direction's hidden state.
        learning_rate: Adam's learning rate.
        warm_up_steps: The batches for which the classifier warms up, and then the policy.
    """

    size: PositiveInt
    learning_rate: PositiveFloat
    warm_up_steps: NonNegativeInt


class KatgSettings(Section):
    """The reconstruction of KATG.

    Attributes:
        size: The size of its latent vectors, and of each direction's hidden state.
        priors: How many prior sentences guide the rewriting of each sentence.
        mix: The share of a sentence that their words may replace.
        learning_rate: Adam's rate for its generator, flow and discriminator.
    """

    size: Annotated[int, Field(ge=2)]
    priors: PositiveInt
    mix: Share
    learning_rate: PositiveFloat


class AdversarySettings(Section):
    """The adversarial baselines.

    Attributes:
        vat_norm: The L2 norm of VAT's perturbation of one sentence.
        lexical: LexicalAT's policy network.
        katg: For `katg`.
    """

    vat_norm: PositiveFloat
    lexical: LexicalSettings
    katg: KatgSettings | None = None


class DualEditorSettings(Section):
    """The masked editor, as the generator of a dual classifier.

    Attributes:
        encoder: The sentence encoder of the classifier that guides the editor.
        masked_model: The masked language model that proposes words.
        train_rows: How many training rows it learns from and rewrites. None for all.
        rounds: The most rounds of masking and unmasking for a sentence.
        samples: The most drafts in each round.
    """

    encoder: str
    masked_model: str
    train_rows: PositiveInt | None
    rounds: PositiveInt
    samples: PositiveInt


class JudgeSettings(Section):
    """How the generated sentences are measured.

    Attributes:
        classifier: The pretrained sentiment model that measures the flip rate. None to skip it.
        classifier_rows: How many dev rows it reads.
        language_model: The model that measures perplexity. None to skip it.
        language_model_rows: How many dev rows it reads.
        neutral_words: The words whose coefficients the report draws, before and after DCA.
    """

    classifier: str | None
    classifier_rows: PositiveInt
    language_model: str | None
    language_model_rows: PositiveInt
    neutral_words: list[str]


class DiffusionStudy(Section):
    """A comparison of DCA with its baselines. Only sections that a method uses are required.

    Attributes:
        corpus: A key of `corpora`.
        lexicon: `wordnet`, or a JSON file that maps each word to its candidate substitutes.
        max_words: Where to cut long texts.
        seeds: How many times to repeat the training.
        generator: The diffusion generator.
        sampling_steps: The DDIM steps with which it writes a sentence.
        predictor: The LSTM predictors.
        threshold: μ of the dual rule: below this confidence, the second predictor may decide.
        methods: The methods to compare, from `dca_methods.METHODS`.
        encoders: The kinds of predictor: `lstm`, or the name or folder of a transformer.
        seeds_at_once: How many seeds train side by side, each on its share of the cores.
        copies: How many rewritings of each training sentence to sample. Epochs take them in turn.
        thresholds: Further values of μ to report.
        margins: Further values of ε to train with, on the first seed.
        bert: For any encoder other than `lstm`.
        substitution: For `rcda`, and for `dca` and its ablations.
        joint: For `dca` and its ablations.
        augmenters: For `back_translation`, `conda` and `agc`.
        adversaries: For `vat`, `lexical_at` and `katg`.
        editor: For `editor`.
        judge: How the generated sentences are measured.
    """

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
    seeds_at_once: PositiveInt = 1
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

    def parts(self, stage: str) -> int:
        """Into how many parts a `stage` is split: training goes by seed, and by encoder."""
        by_stage = {"diffusion": self.seeds, "classifier_dual": self.seeds * len(self.encoders)}
        return by_stage.get(stage, 1)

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
            "adversaries": set(ADVERSARIES) & set(self.methods),
        }
        for section, users in needs.items():
            if users and getattr(self, section) is None:
                raise ValueError(f"{min(users)} needs the section {section!r}")
        if "katg" in self.methods and self.adversaries and not self.adversaries.katg:
            raise ValueError("katg needs the section 'adversaries.katg'")
        return self
