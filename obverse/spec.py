"""`TrainSpec`: every choice of a training run, declared once.

The commands' flags, the keys of a `files` study, the parameters of `Classifier`, the entry `spec`
of `model.json` and every printed `train` command are made from its fields.
"""

import os
from collections.abc import Iterable, Mapping
from inspect import Parameter
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import urlsplit

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from obverse.errors import ObverseError
from obverse.hardware import Device, Precision
from obverse.records import MOST_FIELDS, Record, record_of

DEFAULT_ENCODER = "intfloat/e5-small-v2"
DEFAULT_READER = "cross-encoder/nli-deberta-v3-small"

Method = Literal[
    "recommended", "direction", "mean_offset", "mean_offset_regression", "added", "original"
]
ClassWeight = Literal["balanced", "none"]
FeatureKind = Literal["encoder", "words", "reader"]
Boilerplate = Literal["headers", "quotes", "markup", "links", "handles", "hashtags", "numbers"]
Share = Annotated[float, Field(ge=0, le=1)]
Strength = Literal["auto"] | Share


def _listed(value: Any) -> Any:
    return [] if value is None else [value] if isinstance(value, str) else value


def _joined(names: Any) -> Any:
    return ",".join(map(str, names)) if isinstance(names, list | tuple) else names


def _kinds(features: str) -> set[str]:
    return set(map(str.strip, features.lower().replace("both", "encoder,reader").split(",")))


def _by_text(meanings: Any) -> Any:
    """Labels may be numbers in Python and in YAML."""
    is_mapping = isinstance(meanings, Mapping)
    return {str(label): text for label, text in meanings.items()} if is_mapping else meanings or {}


Strings = Annotated[list[str], BeforeValidator(_listed)]
PathOrName = Annotated[
    str, BeforeValidator(lambda path: os.fspath(path) if isinstance(path, os.PathLike) else path)
]


def choice(default: Any, about: str, metavar: str = "", *kinds: str, flag: str = "") -> Any:
    """Declare one field of `TrainSpec`.

    Args:
        default: Its default.
        about: Its help text.
        metavar: What the help calls its value. A `FILE` or a `MODEL` is never overwritten.
        kinds: `cure` if `test` and `augment` take it too. `drafter` if it says who writes drafts.
            `table` if it is about the files, which `Classifier` does not read. `machine` if it
            says how to compute, and so does not travel with a model.
        flag: Its flag, if that is not its name.
    """
    facts: dict[str, Any] = {"metavar": metavar, "kinds": kinds, "flag": flag}
    return Field(default, description=about, json_schema_extra=facts)


class TrainSpec(BaseModel):
    """The choices of one training run. Make one with `of`, which explains any mistake."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    text: str | Strings | None = choice(
        None, "The column of texts. Name two for two fields.", "COLUMN", "table"
    )
    label: str | None = choice(None, "The column of labels.", "COLUMN", "table")
    label_columns: Annotated[str | None, BeforeValidator(_joined)] = choice(
        None, "In place of --label: a column of 0 and 1 for each class.", "A,B,C", "table"
    )
    placeholder_labels: Literal["auto", "skip", "keep"] = choice(
        "auto", "Whether labels such as NA and -1 are skipped, or kept as classes.", "", "table"
    )
    no_header: bool = choice(False, "The first row is data. Columns are 1, 2, ...", "", "table")
    encoding: str | None = choice(None, "Of files that are not UTF-8, as in gbk.", "NAME", "table")
    pairs: PathOrName | None = choice(
        None, "Pairs: text, label, revised, revised_label.", "FILE", "cure", "table"
    )
    tests: Strings = choice([], "A labelled test file.", "FILE", "table", flag="--test")
    production: Strings = choice(
        [], "Rows from production. Some may have a label, in the same column.", "FILE", "table"
    )
    balance_by: str | None = choice(
        None, "Let each value of this column count alike in each class.", "COLUMN", "table"
    )
    encoder: PathOrName = choice(
        DEFAULT_ENCODER, "A sentence-transformers model on Hugging Face, or its folder.", "MODEL"
    )
    method: Method = choice("recommended", "How the pairs are used.")
    class_weight: Annotated[ClassWeight, BeforeValidator(lambda given: given or "none")] = choice(
        "balanced", "With balanced, a rare class counts as much as any other."
    )
    abstain_below: Share = choice(0.0, "Give no prediction below this confidence.", "P")
    seed: Annotated[int, Field(ge=0)] = choice(0, "Seeds every random choice.", "N")
    device: Device = choice("auto", "Where the encoder runs.", "", "machine")
    precision: Precision = choice("auto", "The encoder's number format.", "", "machine")
    strength: Strength = choice(
        "auto", "From the pairs as weighted rows (0) to full offsets (1).", "auto|0..1"
    )
    prior: Literal["auto", "none"] = choice(
        "auto", "With none, the built-in sentiment pairs are never used."
    )
    ignore: Strings = choice([], "A phrase that should not matter.", "PHRASE", "cure")
    swap: Strings = choice(
        [],
        "Terms that should be interchangeable: identity, gender, names, or your own joined by "
        "commas.",
        "SET",
        "cure",
    )
    describe: Annotated[dict[str, str], BeforeValidator(_by_text)] = choice(
        {}, "What a label means.", "LABEL=TEXT"
    )
    ignore_file: PathOrName | None = choice(None, "Phrases to ignore, one a line.", "FILE", "cure")
    features: Annotated[str, BeforeValidator(_joined)] = choice(
        "encoder",
        "encoder, words (word counts) or reader (an NLI model, asked about each label's "
        "description), or several joined by commas. both is encoder,reader.",
        "KINDS",
    )
    reader_model: PathOrName = choice(
        DEFAULT_READER, "An NLI model on Hugging Face, or its folder.", "MODEL"
    )
    auto_pairs: bool = choice(False, "Let a drafter write pairs, beside any of yours.")
    tune_editor: bool = choice(False, "Fit the word editor to these rows, for better drafts.")
    drafter: Literal["auto", "masked", "nearest", "llm"] = choice(
        "auto",
        "masked edits English words, nearest offers a real row, llm asks a language model.",
        "",
        "drafter",
    )
    masked_model: PathOrName | None = choice(
        None, "The word editor's BERT or RoBERTa.", "MODEL", "drafter"
    )
    llm: str | None = choice(None, "A language model, as its server calls it.", "NAME", "drafter")
    llm_url: str | None = choice(
        None, "Its OpenAI-compatible server, which gets your texts.", "URL", "drafter"
    )
    llm_timeout: Annotated[float, Field(gt=0)] = choice(
        120.0, "How long one reply may take.", "SECONDS", "drafter"
    )
    llm_max_tokens: Annotated[int, Field(gt=0)] | None = choice(
        None, "The longest reply. By default, 2,000 tokens more than the text.", "N", "drafter"
    )
    no_examples: bool = choice(False, "Quote none of your texts in the model's report and card.")
    ignore_pattern: Strings = choice(
        [], "A regular expression whose matches should not matter.", "REGEX", "cure"
    )
    strip: Annotated[list[Boilerplate], BeforeValidator(_listed)] = choice(
        [], f"What should not matter: {', '.join(get_args(Boilerplate))}.", "KIND", "cure"
    )
    multi_label: bool = choice(False, "A row may have any number of labels, or none.")
    label_separator: Annotated[str, Field(min_length=1)] | None = choice(
        None, "With --multi-label: what stands between two labels in a cell.", "TEXT", "table"
    )
    truncate: bool = choice(False, "Read only the start of a long text, which is quicker.")
    balance: Strings = choice(
        [], "Weigh the rows so that a phrase, or length, says less about the label.", "TRAIT"
    )

    @classmethod
    def of(cls, **choices: Any) -> Self:
        """The spec with these `choices`, or an `ObverseError` that names the first wrong one."""
        try:
            return cls(**choices)
        except ValidationError as error:
            fault = error.errors()[0]
        if fault["type"] == "value_error":
            raise ObverseError(str(fault["ctx"]["error"]))
        name, wanted = str(fault["loc"][0]), fault["msg"].removeprefix("Input should be ")
        wanted = "one of " * (fault["type"] == "literal_error") + wanted
        wanted = wanted.replace("valid integer", "whole number")
        raise ObverseError(f"{name} is {choices[name]!r:.80}, not {wanted}.")

    def but(self, **changes: Any) -> "TrainSpec":
        """The same choices, with some `changes`."""
        return TrainSpec.of(**{name: getattr(self, name) for name in names_of()} | changes)

    def without(self, *names: str) -> "TrainSpec":
        """The same choices, with the defaults for these `names`."""
        return self.but(**{name: TrainSpec.model_fields[name].default for name in names})

    @property
    def changed(self) -> dict[str, Any]:
        """The choices that differ from the defaults."""
        fields = TrainSpec.model_fields.items()
        return {
            name: value for name, one in fields if (value := getattr(self, name)) != one.default
        }

    @property
    def words(self) -> list[str]:
        """The flags that make a command choose the same."""
        words = []
        for name, value in self.changed.items():
            given = list(map("=".join, value.items())) if isinstance(value, dict) else value
            for one in given if isinstance(given, list) else [given]:
                words += [flag_of(name)] if one is True else [flag_of(name), str(one)]
        return words

    def paths(self, *metavars: str) -> list[str]:
        """The files and models that the choices name, or only those with one of `metavars`."""
        names = (n for n in names_of() if facts_of(n)["metavar"] in (metavars or ("FILE", "MODEL")))
        return [path for name in names for path in _listed(getattr(self, name))]

    @property
    def text_column(self) -> Record | None:
        """The text column or the two, if any is named."""
        return record_of(_listed(self.text)) if self.text else None

    def uses(self, kind: FeatureKind) -> bool:
        """Whether this `kind` is among the `features`."""
        return kind in _kinds(self.features)

    @field_validator("features")
    @classmethod
    def _check_features(cls, given: str) -> str:
        kinds = _kinds(given)
        if not kinds <= set(get_args(FeatureKind)):
            raise ValueError(
                f"features is {given!r:.80}, not one of 'encoder', 'words', 'reader' or 'both', "
                "or several joined by commas."
            )
        spelled = ",".join(kind for kind in get_args(FeatureKind) if kind in kinds)
        return "both" if spelled == "encoder,reader" else spelled

    @field_validator("strength", mode="wrap")
    @classmethod
    def _check_strength(cls, given: Any, check: Any) -> Any:
        try:
            return check(given.strip().lower() if isinstance(given, str) else given)
        except ValidationError:
            raise ValueError(f"strength is {given!r}, not auto or a number from 0 to 1.") from None

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if len(columns := _listed(self.text)) > MOST_FIELDS:
            raise ValueError(
                f"--text names {len(columns)} columns, and the limit is {MOST_FIELDS}. Join some "
                "of them into one first."
            )
        if len(columns) > 1 and not all(map(str.strip, columns)):
            raise ValueError("--text needs the name of a column.")
        if self.label and self.label_columns:
            raise ValueError("Give --label or --label-columns, and not both.")
        if self.strength != "auto" and self.method != "recommended":
            raise ValueError("Only the method 'recommended' has a strength.")
        if not self.uses("reader") and self.reader_model != DEFAULT_READER:
            raise ValueError("--reader-model needs --features reader or --features both.")
        if self.uses("words") and self.method.startswith("mean_offset"):
            raise ValueError(
                f"The method {self.method!r} copies every row in full, which word counts are too "
                "wide for. Use 'direction', which shifts them by the same mean, or 'recommended'."
            )
        if self.llm or self.llm_url or self.drafter == "llm":
            self._check_language_model()
        return self

    def _check_language_model(self) -> None:
        if not (self.llm and self.llm_url):
            raise ValueError(
                "A language model needs both its name and its server, as in --llm NAME "
                "--llm-url http://localhost:8000/v1. The texts are sent to that server."
            )
        if self.drafter not in ("auto", "llm"):
            raise ValueError(f"The drafter {self.drafter!r} does not use --llm. Give only one.")
        try:
            parts = urlsplit(self.llm_url)
            is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_address = False
        if not is_address or not self.llm_url.isprintable():
            raise ValueError("--llm-url must be an address such as http://localhost:8000/v1.")
        if parts.username or parts.password or parts.query:
            raise ValueError(
                "--llm-url cannot hold a password or a query, which would be shown and stored with "
                "it. Put the key in the environment variable OBVERSE_LLM_KEY."
            )


def facts_of(name: str) -> Any:
    """The `metavar`, `kinds` and `flag` that the choice of this `name` was declared with."""
    return TrainSpec.model_fields[name].json_schema_extra


def flag_of(name: str) -> str:
    """The flag of the choice of this `name`."""
    return facts_of(name)["flag"] or f"--{name.replace('_', '-')}"


def names_of(kind: str = "", but: Iterable[str] = ()) -> list[str]:
    """The names of all the choices or of those of one `kind`, `but` for some."""
    every = (name for name in TrainSpec.model_fields if name not in but)
    return [name for name in every if not kind or kind in facts_of(name)["kinds"]]


def python_parameters(names: Iterable[str], kind: Any = Parameter.KEYWORD_ONLY) -> list[Parameter]:
    """The choices of these `names` as a function's parameters of a `kind`, with fixed defaults."""
    defaults = {name: TrainSpec.model_fields[name].default for name in names}
    return [
        Parameter(name, kind, default=() if value == [] else None if value == {} else value)
        for name, value in defaults.items()
    ]
