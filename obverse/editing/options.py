"""The choices that drafting offers. Quick to import, for the command line and the settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args
from urllib.parse import urlsplit

from obverse.errors import ObverseError

DrafterName = Literal["auto", "masked", "nearest", "llm"]

LLM_TIMEOUT = 120.0
"""The seconds that a language model may take over one reply."""


@dataclass(frozen=True)
class Drafting:
    """Who is to write the drafts.

    Attributes:
        drafter: `masked` edits words, in English. `nearest` offers a close real row of the other
            class. `llm` asks a language model. `auto` takes `masked` for English sentiment, and
            otherwise `llm` if one is named, or else `nearest`.
        describe: What labels mean, by the label as text. These replace the model's own.
        llm: The language model's name, as its server knows it.
        llm_url: That OpenAI-compatible server. There is no default, since it receives the texts.
        llm_timeout: The seconds that one reply may take.
        masked_model: The masked editor's BERT or RoBERTa, if not the default one.
        folder: The classifier's folder, which may hold a tuned masked editor.
        bulk: Whether every row of a file is to be flipped. The masked editor then runs in int8,
            and the classifier helps the sentiment prior to judge its drafts.
        seed: Seeds the choice of rows to draft from.
    """

    drafter: DrafterName = "auto"
    describe: Mapping[str, str] = field(default_factory=dict, hash=False)
    llm: str | None = None
    llm_url: str | None = field(default=None, repr=False)
    llm_timeout: float = LLM_TIMEOUT
    masked_model: str | None = None
    folder: Path | None = None
    bulk: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.drafter not in (names := get_args(DrafterName)):
            raise ObverseError(f"The drafter is {self.drafter!r}, not one of {names}.")
        if not (self.llm or self.llm_url or self.drafter == "llm"):
            return
        if not (self.llm and self.llm_url):
            raise ObverseError(
                "A language model needs both its name and its server, as in --llm NAME "
                "--llm-url http://localhost:8000/v1. The texts are sent to that server."
            )
        if self.drafter not in ("auto", "llm"):
            raise ObverseError(f"The drafter {self.drafter!r} does not use --llm. Give only one.")
        if not self.llm_timeout > 0:
            raise ObverseError(f"--llm-timeout is {self.llm_timeout}, and must be above 0.")
        _check_url(self.llm_url)


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not url.isprintable():
        raise ObverseError("--llm-url must be an address such as http://localhost:8000/v1.")
    if parts.username or parts.password or parts.query:
        raise ObverseError(
            "--llm-url cannot hold a password or a query, which would be shown and stored with "
            "it. Put the key in the environment variable OPENAI_API_KEY."
        )
