"""The suite's builders by name, and what the name of a method in a comparison means."""

import re
from typing import NamedTuple, cast, get_args

from obverse.errors import ObverseError
from obverse.research.studies.comparisons.abuse import Abuse
from obverse.research.studies.comparisons.aspect import Aspect
from obverse.research.studies.comparisons.claims import Claims
from obverse.research.studies.comparisons.emotions import Emotions
from obverse.research.studies.comparisons.german import German
from obverse.research.studies.comparisons.intents import Intents
from obverse.research.studies.comparisons.seed_data import Builder
from obverse.research.studies.comparisons.shifts import Crisis, HatEval, Issues, News
from obverse.spec import Method

SUITE: dict[str, type[Builder]] = {
    "intents": Intents,
    "abuse": Abuse,
    "aspect": Aspect,
    "german": German,
    "claims": Claims,
    "crisis": Crisis,
    "hateval": HatEval,
    "news": News,
    "issues": Issues,
    "emotions": Emotions,
}
_FEATURES = ("encoder", "words", "reader", "both")


class Choice(NamedTuple):
    """One entry of a comparison's `methods`.

    Attributes:
        method: The method of `obverse train`.
        setup: The name of the setup to train on.
        strength: The setting of the dial, or None to let training choose it.
        outside: The `module:Class` of a user's own method, which then stands in for `method`.
        features: What `--features` says.
    """

    method: Method
    setup: str = ""
    strength: float | None = None
    outside: str = ""
    features: str = "encoder"

    @property
    def uses_pairs(self) -> bool:
        """Whether the method is given the pairs and the production rows."""
        return bool(self.outside) or self.method != "original"


def parse_method(name: str, suite: str | None = None) -> Choice:
    """Read `METHOD`, `METHOD/VARIANT+VARIANT` or a setup's name.

    Args:
        name: An entry of `methods`. `METHOD` may be a `module:Class`.
        suite: The name of the study's builder, or None for a study of files.
    """
    if suite and suite not in SUITE:
        raise ObverseError(f"suite is {suite!r}, which is not one of {list(SUITE)}")
    setups, (method, _, variants) = SUITE[suite].setups if suite else (), name.partition("/")
    if name in setups:
        return Choice("original", name)
    if re.fullmatch(r"\w+(\.\w+)*:\w+", method):
        choice = Choice("original", outside=method)
    elif method in get_args(Method):
        choice = Choice(cast(Method, method))
    else:
        known = [*get_args(Method), *setups]
        raise ObverseError(f"methods has {name!r}, which is not one of {known}, nor module:Class")
    has_dial, features = choice.method == "recommended", []
    for variant in filter(None, variants.split("+")):
        dial = re.fullmatch(r"strength=(0(?:\.\d+)?|1(?:\.0+)?)", variant)
        if variant in setups:
            choice = choice._replace(setup=variant)
        elif variant in _FEATURES:
            features.append(variant)
        elif dial and has_dial:
            choice = choice._replace(strength=float(dial[1]))
        else:
            known = [*["strength=0 to 1"] * has_dial, *_FEATURES, *setups]
            raise ObverseError(f"the variant {variant!r} of {name!r} is not one of {known}")
    return choice._replace(features=",".join(features)) if features else choice
