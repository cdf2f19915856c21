"""The flags with which a user says what should not matter, what labels mean, and who drafts."""

from pathlib import Path
from typing import Annotated

from typer import Option

from obverse.editing.options import DrafterName
from obverse.errors import ObverseError
from obverse.model.options import FeatureKind

Ignore = Annotated[
    list[str] | None,
    Option("--ignore", metavar="PHRASE", help="A phrase that should not matter. May be repeated."),
]
IgnoreFile = Annotated[
    Path | None, Option("--ignore-file", metavar="FILE", help="Such phrases, one a line.")
]
Swap = Annotated[
    list[str] | None,
    Option(
        "--swap",
        metavar="SET",
        help="Terms that should be interchangeable: identity, gender, names, or your own joined "
        "by commas. May be repeated.",
    ),
]
Describe = Annotated[
    list[str] | None,
    Option("--describe", metavar="LABEL=TEXT", help="What a label means. May be repeated."),
]
FeatureChoice = Annotated[
    FeatureKind,
    Option("--features", help="The reader is an NLI model, asked about each label's description."),
]
ReaderModel = Annotated[
    str, Option("--reader-model", metavar="NAME", help="A Hugging Face NLI model, or its folder.")
]
DrafterChoice = Annotated[
    DrafterName,
    Option(
        "--drafter",
        help="masked edits English words, nearest offers a real row, llm asks a language model.",
    ),
]
Llm = Annotated[
    str | None, Option("--llm", metavar="NAME", help="A language model, as its server calls it.")
]
LlmUrl = Annotated[
    str | None,
    Option("--llm-url", metavar="URL", help="Its OpenAI-compatible server, which gets your texts."),
]
LlmTimeout = Annotated[
    float, Option("--llm-timeout", metavar="SECONDS", help="How long one reply may take.")
]


def ignored_phrases(ignore: list[str] | None, ignore_file: Path | None) -> tuple[str, ...]:
    """The phrases of the flag `ignore`, and then those in `ignore_file`, each once."""
    from obverse.io.phrases import read_phrases

    return tuple(
        dict.fromkeys([*(ignore or ()), *(read_phrases(ignore_file) if ignore_file else ())])
    )


def descriptions(describe: list[str] | None) -> dict[str, str]:
    """Each `LABEL=TEXT` of the flag `describe`, by its label as it was typed."""
    described = {}
    for given in describe or ():
        label, _, text = map(str.strip, given.partition("="))
        if not label or not text:
            raise ObverseError(f"--describe takes LABEL=TEXT, and got {given!r}.")
        described[label] = text
    return described
