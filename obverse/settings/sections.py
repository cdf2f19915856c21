"""What every section of `params.yaml` is made of."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat

from obverse.encoding.catalogue import short_name


def distinct(values: list[Any]) -> list[Any]:
    names = [short_name(str(value)) if isinstance(value, str) else value for value in values]
    if len(set(names)) < len(names):
        raise ValueError("two entries have the same name")
    return values


Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
Share = Annotated[float, Field(ge=0, le=1)]
Grid = Annotated[list[PositiveFloat], Field(min_length=1)]
PairCount = Annotated[int, Field(ge=4, multiple_of=2)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)
