"""The settings of a corpus."""

from typing import Self

from pydantic import model_validator

from obverse.pipeline.sections import Section


class CorpusSettings(Section):
    """One entry of `corpora`.

    Attributes:
        source: The name of a public corpus, or the path of a table with the columns `split`,
            `text` and `label`, and perhaps `revised`.
        keep_markup: Whether to leave `<br />` tags in the texts.
        path: For the source `yelp5`, a file of rated reviews to use instead of the stand-in.
        lower_case: Whether to put the texts in lower case.
    """

    source: str
    keep_markup: bool = False
    path: str | None = None
    lower_case: bool = False

    @property
    def file(self) -> str | None:
        """The source's path if it is a file, or None for a public corpus."""
        return self.source if "." in self.source else None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.path and self.source != "yelp5":
            raise ValueError("only the source yelp5 takes a path")
        return self
