"""The command `review`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from obverse.cli.guidance import (
    Describe,
    DrafterChoice,
    FeatureChoice,
    Ignore,
    IgnoreFile,
    Llm,
    LlmTimeout,
    LlmUrl,
    ReaderModel,
    Swap,
)
from obverse.cli.options import (
    ABSTAIN_BELOW,
    DeviceName,
    EncoderName,
    Encoding,
    File,
    Label,
    MaskedModelName,
    NoHeader,
    PairsFile,
    PrecisionName,
    Tests,
    Text,
)
from obverse.cli.training_flags import (
    BalanceBy,
    ClassWeightChoice,
    FoldSeed,
    MethodChoice,
    NoExamples,
    PriorChoice,
    StrengthChoice,
    training_options,
)
from obverse.editing.options import LLM_TIMEOUT, Drafting
from obverse.errors import ObverseError
from obverse.fields import join_columns
from obverse.io.options import TableOptions
from obverse.io.paths import STANDARD_INPUT, refuse_destroying
from obverse.model.options import (
    DEFAULT_ENCODER,
    DEFAULT_READER,
)

if TYPE_CHECKING:
    from obverse.io.inputs import Inputs

# These are the page's own, or they reach `train` through the files that the page keeps.
_NOT_PASSED_ON = """
    file folder out port browser group pairs ignore ignore_file strength masked_model drafter llm
    llm_url llm_timeout
    """.split()


def review(
    context: Context,
    file: File,
    folder: Annotated[
        Path | None,
        Option(
            "--dir",
            metavar="DIR",
            help="Keeps your decisions. By default, FILE's name and -review.",
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The model folder to save. By default, DIR/model.")
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="By default, a free one.")] = 0,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Also score each value of this column.")
    ] = None,
    pairs: PairsFile = None,
    test: Tests = None,
    text: Text = None,
    label: Label = None,
    no_header: NoHeader = False,
    encoding: Encoding = None,
    ignore: Ignore = None,
    ignore_file: IgnoreFile = None,
    swap: Swap = None,
    balance_by: BalanceBy = None,
    describe: Describe = None,
    strength: StrengthChoice = "auto",
    method: MethodChoice = "recommended",
    prior: PriorChoice = "auto",
    class_weight: ClassWeightChoice = "balanced",
    abstain_below: Annotated[float, ABSTAIN_BELOW] = 0.0,
    seed: FoldSeed = 0,
    encoder: EncoderName = DEFAULT_ENCODER,
    features: FeatureChoice = "encoder",
    reader_model: ReaderModel = DEFAULT_READER,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
    drafter: DrafterChoice = "auto",
    masked_model: MaskedModelName = None,
    llm: Llm = None,
    llm_url: LlmUrl = None,
    llm_timeout: LlmTimeout = LLM_TIMEOUT,
    no_examples: NoExamples = False,
) -> None:
    """Find, cure and prove on one local page, where the model retrains as you work."""
    import webbrowser

    from filelock import FileLock, Timeout

    from obverse.io.inputs import Inputs, data_problems, read_inputs, refuse_untrainable
    from obverse.model.folder import check_destination
    from obverse.review.decisions import IGNORE, NOTES, PAIRS
    from obverse.review.server import serve
    from obverse.review.state import Review, ReviewJob

    options, saved_as = training_options(locals()), TableOptions(not no_header, encoding)
    if "-" in (file, *(test or ())):
        raise ObverseError(f"review needs files that `train` can read again, not {STANDARD_INPUT}.")
    folder = folder or Path(f"{Path(file).stem}-review")
    out = out or folder / "model"
    for name in (PAIRS, IGNORE, NOTES):
        refuse_destroying(folder / name, [file, *(test or ())])
    check_destination(out, [file, pairs, *(test or ()), encoder, ignore_file, reader_model])
    inputs = read_inputs(file, pairs, test or (), join_columns(text), label, balance_by, saved_as)
    refuse_untrainable(list(data_problems(inputs)))
    drafting = Drafting(drafter, {}, llm, llm_url, llm_timeout, masked_model, seed=seed)
    command = ["obverse", "train", f"./{file}" if file.startswith("-") else file, *_flags(context)]
    groups = _groups(inputs, [file, *(test or ())], group or balance_by, saved_as)
    job = ReviewJob(
        Inputs(inputs.training, None, inputs.tests),
        options,
        folder,
        out,
        command,
        drafting,
        groups,
        not no_examples,
    )

    def announce(url: str) -> None:
        print(url, flush=True)
        print(f"Your decisions are kept in {folder}. Press Ctrl+C to stop.", file=sys.stderr)
        if browser:
            webbrowser.open(url)

    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", blocking=False), suppress(KeyboardInterrupt):
            work = Review(job)
            work.decisions.take_in(inputs.pairs.both_kinds if inputs.pairs else [], options.ignore)
            if strength != "auto":
                work.decisions.change_notes(strength=options.strength)
            serve(work, port, announce)
    except Timeout:
        raise ObverseError(f"Another review is using {folder}. Stop it, or give --dir.") from None


def _flags(context: Context) -> list[str]:
    """The flags that this command was given, and that `train` needs for the same model."""
    words = []
    for flag in context.command.params:
        value = context.params[str(flag.name)]
        if flag.name in _NOT_PASSED_ON or value in (flag.default, None, (), []):
            continue
        for one in value if isinstance(value, tuple | list) else [value]:
            words += [flag.opts[0]] if one is True else [flag.opts[0], str(one)]
    return words


def _groups(
    inputs: "Inputs", files: list[str], column: str | None, saved_as: TableOptions
) -> dict[str, list[str]]:
    """The cells of `column`, by the name of each of the `files` that has it."""
    from obverse.io.examples import read_examples
    from obverse.io.inputs import options_for_tests

    usual, found = (inputs.training.text_column, inputs.training.label_column), {}
    for file in files if column else ():
        with suppress(ObverseError):
            rows = read_examples(
                file, group=column, usual=usual, saved_as=options_for_tests(saved_as)
            )
            found[rows.name] = rows.groups
    if column and not found:
        raise ObverseError(f"Neither the file nor a test file has the column {column!r} (--group).")
    return found
