"""The flags that `train` and `review` share."""

from collections.abc import Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from obverse.cli.guidance import descriptions, ignored_phrases
from obverse.errors import ObverseError
from obverse.model.options import ClassWeight, Method, Prior, Strength

if TYPE_CHECKING:
    from obverse.model.session import Options

MethodChoice = Annotated[Method, Option("--method", help="How the pairs are used.")]
ClassWeightChoice = Annotated[
    ClassWeight,
    Option("--class-weight", help="With balanced, a rare class counts as much as any other."),
]
FoldSeed = Annotated[int, Option("--seed", min=0, metavar="N", help="Seeds the folds.")]
BalanceBy = Annotated[
    str | None,
    Option(
        "--balance-by",
        metavar="COLUMN",
        help="Let each value of this column count alike in each class.",
    ),
]
StrengthChoice = Annotated[
    str,
    Option(
        "--strength",
        metavar="auto|0..1",
        help="From the pairs as weighted rows (0) to full offsets (1).",
    ),
]
PriorChoice = Annotated[
    Prior, Option("--prior", help="With none, the built-in sentiment pairs are never used.")
]
NoExamples = Annotated[
    bool, Option("--no-examples", help="Quote none of your texts in report.html.")
]


def parse_strength(given: str) -> Strength:
    """The value of `--strength`, from the text that was `given`."""
    try:
        return "auto" if given.strip().lower() == "auto" else float(given)
    except ValueError:
        raise ObverseError(
            f"--strength takes auto or a number from 0 to 1, not {given!r}."
        ) from None


def training_options(flags: Mapping[str, Any]) -> "Options":
    """The options that a command's `flags` give. Each flag has its option's name."""
    from obverse.model.session import Options

    given = {one.name: flags[one.name] for one in fields(Options)}
    given["strength"], given["swap"] = parse_strength(flags["strength"]), tuple(flags["swap"] or ())
    given["ignore"] = ignored_phrases(flags["ignore"], flags["ignore_file"])
    given["describe"] = descriptions(flags["describe"])
    return Options(**given)
