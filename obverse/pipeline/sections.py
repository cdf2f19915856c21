"""The base class and the value types that the sections of `params.yaml` share."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from obverse.encoding.catalogue import short_name


def distinct(values: list[Any]) -> list[Any]:
    """Check that `values` has no repeats. Models count as the same if their short names are."""
    names = [short_name(str(value)) if isinstance(value, str) else value for value in values]
    if len(set(names)) < len(names):
        raise ValueError("two entries have the same name")
    return values


Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
Share = Annotated[float, Field(ge=0, le=1)]
Grid = Annotated[list[PositiveFloat], Field(min_length=1)]
PairCount = Annotated[int, Field(ge=4, multiple_of=2)]
TwoColumns = Annotated[list[str], Field(min_length=1, max_length=2)]


class Section(BaseModel):
    """A section of `params.yaml`. It is read-only, and refuses unknown keys and wrong types."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)
