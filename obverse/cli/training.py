"""The commands `check` and `train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from obverse.cli.options import (
    ABSTAIN_BELOW,
    AsJson,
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
    print_json,
)
from obverse.errors import ObverseError, warn
from obverse.io.reading import Reading
from obverse.model.options import DEFAULT_ENCODER, ClassWeight, Method


def check(
    file: File,
    pairs: PairsFile = None,
    test: Tests = None,
    text: Text = None,
    label: Label = None,
    encoder: EncoderName = DEFAULT_ENCODER,
    as_json: AsJson = False,
    no_header: NoHeader = False,
    encoding: Encoding = None,
) -> None:
    """Show how a file was read, and what is wrong with its data."""
    from obverse.model.checks import cut_problems, data_problems, read_inputs
    from obverse.model.trained import shared_encoder
    from obverse.report.terminal import print_check

    inputs = read_inputs(
        file, pairs, test or (), text, label, reading=Reading(not no_header, encoding)
    )
    problems = list(data_problems(inputs))
    try:
        problems += cut_problems(inputs, shared_encoder(encoder, "cpu", "auto"))
    except ObverseError as error:
        warn(f"cut and unreadable texts were not looked for. {error}")
    if not as_json:
        print_check(inputs, problems)
        return
    examples = inputs.training
    print_json(
        {
            "rows": len(examples.texts),
            "labels": examples.counts,
            "text_column": examples.text_column,
            "label_column": examples.label_column,
            "format": examples.description,
            "pairs": len(inputs.pairs.usable) if inputs.pairs else 0,
            "same_label_pairs": len(inputs.pairs.same_label) if inputs.pairs else 0,
            "problems": [problem._asdict() for problem in problems],
        }
    )


def train(
    file: File,
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write.")],
    pairs: PairsFile = None,
    test: Tests = None,
    text: Text = None,
    label: Label = None,
    encoder: EncoderName = DEFAULT_ENCODER,
    method: Annotated[Method, Option(help="How the pairs are used.")] = "recommended",
    class_weight: Annotated[
        ClassWeight, Option(help="With balanced, a rare class counts as much as any other.")
    ] = "balanced",
    abstain_below: Annotated[float, ABSTAIN_BELOW] = 0.0,
    seed: Annotated[int, Option(min=0, metavar="N", help="Seeds the folds.")] = 0,
    device: DeviceName = "auto",
    precision: PrecisionName = "auto",
    auto_pairs: Annotated[
        bool, Option("--auto-pairs", help="Let the editor write pairs, beside any of yours.")
    ] = False,
    tune_editor: Annotated[
        bool, Option("--tune-editor", help="Fit the editor to this file, for better drafts.")
    ] = False,
    masked_model: MaskedModelName = None,
    no_header: NoHeader = False,
    encoding: Encoding = None,
) -> None:
    """Train a model, and say whether the pairs helped."""
    from obverse.model.checks import read_inputs
    from obverse.model.folder import REPORT, check_destination
    from obverse.report.terminal import describe_examples, print_training

    check_destination(out, [file, pairs, *(test or ()), encoder, masked_model])
    inputs = read_inputs(
        file, pairs, test or (), text, label, reading=Reading(not no_header, encoding)
    )
    print(describe_examples(inputs.training), file=sys.stderr)

    from obverse.model.session import Options
    from obverse.workflow.training import Editing, train_model

    options = Options(encoder, method, class_weight, abstain_below, seed, device, precision)
    editing = Editing(auto_pairs, tune_editor, masked_model)
    print_training(train_model(inputs, options, out, warn, editing))
    print(f"Model: {out}\nReport: {out / REPORT}")
