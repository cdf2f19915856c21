"""The suite's builders by name, and what the name of a method in a comparison means."""

import re
from typing import NamedTuple, cast, get_args

from obverse.errors import ObverseError
from obverse.model.options import Method
from obverse.research.studies.comparisons.abuse import Abuse
from obverse.research.studies.comparisons.aspect import Aspect
from obverse.research.studies.comparisons.case import Builder
from obverse.research.studies.comparisons.german import German
from obverse.research.studies.comparisons.intents import Intents

SUITE: dict[str, type[Builder]] = {
    "intents": Intents,
    "abuse": Abuse,
    "aspect": Aspect,
    "german": German,
}


class Choice(NamedTuple):
    """One entry of a comparison's `methods`.

    Attributes:
        method: The method of `obverse train`.
        setup: The name of the setup to train on.
        strength: The setting of the dial, or None to let training choose it.
    """

    method: Method
    setup: str = ""
    strength: float | None = None


def parse_method(name: str, suite: str) -> Choice:
    """Read `METHOD`, `METHOD/VARIANT+VARIANT` or a setup's name, for the builder called `suite`."""
    if suite not in SUITE:
        raise ObverseError(f"suite is {suite!r}, which is not one of {list(SUITE)}")
    setups, (method, _, variants) = SUITE[suite].setups, name.partition("/")
    if name in setups:
        return Choice("original", name)
    if method not in get_args(Method):
        known = [*get_args(Method), *setups]
        raise ObverseError(f"methods has {name!r}, which is not one of {known}")
    choice = Choice(cast(Method, method))
    for variant in filter(None, variants.split("+")):
        if variant in setups:
            choice = choice._replace(setup=variant)
        elif dial := re.fullmatch(r"strength=(0(?:\.\d+)?|1(?:\.0+)?)", variant):
            choice = choice._replace(strength=float(dial[1]))
        else:
            known = ["strength=0 to 1", *setups]
            raise ObverseError(f"the variant {variant!r} of {name!r} is not one of {known}")
    return choice
