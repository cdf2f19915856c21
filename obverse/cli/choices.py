"""Makes a command's flags from the fields of `TrainSpec`."""

import re
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any, Literal, get_origin

from typer import Option

from obverse.errors import ObverseError
from obverse.spec import TrainSpec, facts_of, flag_of, names_of

# The `=` of a label such as `<=3` is not the one that ends it, unless there is no other.
_ASSIGNMENT = re.compile(r"((?:[<>!]=|[^=])+)=(.+)", re.DOTALL)

LABELS = ("label", "label_columns", "multi_label", "label_separator", "placeholder_labels")
TABLE = ("text", *LABELS, "no_header", "encoding")
MACHINE = names_of("machine")
CURES = names_of("cure")
DRAFTER = ("describe", *names_of("drafter"))

Command = Callable[..., None]


def takes(*names: str) -> Callable[[Command], Command]:
    """Give a command the flags of the choices with these `names`, in its parameter `spec`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**flags: Any) -> None:
            choices = {name: _value(name, flags.pop(name)) for name in names}
            command(spec=TrainSpec.of(**choices), **flags)

        own = [one for one in signature(command).parameters.values() if one.name != "spec"]
        every = [*own, *map(_flag, names)]
        vars(run)["__signature__"] = signature(command).replace(parameters=every)
        run.__annotations__ = {one.name: one.annotation for one in every}
        return run

    return decorate


def _flag(name: str) -> Parameter:
    field = TrainSpec.model_fields[name]
    kind: Any = field.annotation
    default, about = field.default, str(field.description)
    if name == "text" or isinstance(default, list | dict):
        kind, default, about = list[str] | None, None, f"{about} May be repeated."
    elif kind not in (bool, int, float) and get_origin(kind) is not Literal:
        kind = str | None  # the spec converts it
    option = Option(flag_of(name), metavar=facts_of(name)["metavar"] or None, help=about)
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


def _value(name: str, given: Any) -> Any:
    if given and isinstance(TrainSpec.model_fields[name].default, dict):
        return assignments(given, flag_of(name), facts_of(name)["metavar"])
    return given[0] if name == "text" and given and len(given) == 1 else given


def assignments(given: list[str], flag: str, form: str) -> dict[str, str]:
    """Each `KEY=VALUE` that was `given` to a `flag`, whose help calls them `form`."""
    found = {}
    for one in given:
        if not (match := _ASSIGNMENT.fullmatch(one.strip())):
            raise ObverseError(f"{flag} takes {form}, and got {one!r}.")
        found[match[1].strip()] = match[2].strip()
    return found
