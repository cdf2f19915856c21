"""The settings of a `files` study."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveFloat

from obverse.editing.options import LLM_TIMEOUT, DrafterName
from obverse.model.options import DEFAULT_READER, ClassWeight, FeatureKind, Method, Prior
from obverse.pipeline.sections import Section, Share, TwoColumns


class FileStudy(Section):
    """A model trained on a user's files, as `obverse train` trains it.

    Attributes:
        data: The file of labelled texts.
        pairs: The file of pairs, if any.
        tests: The held-out files to score on.
        text: The text column, or a list of two. None to detect one.
        label: The label column. None to detect it.
        encoder: The name or folder of the sentence encoder.
        method: How to learn from the pairs.
        class_weight: How to weigh classes of different sizes.
        abstain_below: The confidence below which the model gives no label.
        seed: Seeds every random choice.
        auto_pairs: Whether the editor writes pairs from the training rows.
        tune_editor: Whether to tune the editor on the training rows.
        group: A column of the test files. A new model's worst group must hold up for it to become
            the champion. With None, the classes are the groups.
        ignore: Phrases that should not matter.
        ignore_file: A file of more such phrases, one a line.
        swap: Sets of terms that should be interchangeable.
        balance_by: A column of the data whose values count alike within each class.
        strength: The dial, from the pairs as weighted rows (0) to full offsets (1).
        prior: With `none`, the built-in sentiment pairs are never used.
        describe: What the labels mean.
        masked_model: The editor's masked language model, if not the default one.
        features: The encoder, the reader, or both.
        reader_model: The reader's NLI model.
        drafter: Who writes the pairs of `auto_pairs`.
        llm: A language model for that, as its server calls it.
        llm_url: That server, which receives the texts.
        llm_timeout: The seconds that one reply may take.
        no_examples: Whether to keep the data's texts out of the model's report.
    """

    data: str
    pairs: str | None
    tests: list[str]
    text: str | TwoColumns | None
    label: str | None
    encoder: str
    method: Method
    class_weight: ClassWeight
    abstain_below: Share
    seed: NonNegativeInt
    auto_pairs: bool = False
    tune_editor: bool = False
    group: str | None = None
    no_header: bool = False
    encoding: str | None = None
    ignore: list[str] = Field(default=[])
    ignore_file: str | None = None
    swap: list[str] = Field(default=[])
    balance_by: str | None = None
    strength: Literal["auto"] | Share = "auto"
    prior: Prior = "auto"
    describe: dict[str, str] = Field(default={})
    masked_model: str | None = None
    features: FeatureKind = "encoder"
    reader_model: str = DEFAULT_READER
    drafter: DrafterName = "auto"
    llm: str | None = None
    llm_url: str | None = None
    llm_timeout: PositiveFloat = LLM_TIMEOUT
    no_examples: bool = False

    @property
    def input_files(self) -> list[str]:
        """Every file that the study reads, with its data first."""
        return list(filter(None, [self.data, self.pairs, *self.tests, self.ignore_file]))
