"""The commands `check` and `train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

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
from obverse.errors import ObverseError, warn
from obverse.fields import join_columns, split_fields
from obverse.io.options import TableOptions
from obverse.model.options import (
    DEFAULT_ENCODER,
    DEFAULT_READER,
)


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
    labels: Annotated[
        bool, Option("--labels", help="Also list the rows whose label is probably wrong.")
    ] = False,
) -> None:
    """Show how a file was read, and what is wrong with its data."""
    from obverse.io.inputs import data_problems, read_inputs
    from obverse.model.encoder_problems import cut_problems
    from obverse.model.language_problems import language_problems
    from obverse.model.trained import load_features, shared_encoder
    from obverse.report.suspect_labels import suspect_grid
    from obverse.report.terminal import print_check, print_grid

    inputs = read_inputs(
        file,
        pairs,
        test or (),
        join_columns(text),
        label,
        saved_as=TableOptions(not no_header, encoding),
    )
    problems = list(data_problems(inputs))
    try:
        loaded = shared_encoder(encoder, "cpu", "auto")
        features = load_features(loaded, None, inputs.training.text_column, "auto")
        problems += [*cut_problems(inputs, features), *language_problems(inputs.training, features)]
    except ObverseError as error:
        warn(f"cut and unreadable texts were not looked for. {error}")
    examples, suspects = inputs.training, []
    if labels:
        from obverse.workflow.suspect_labels import label_problems, suspect_labels

        try:
            suspects = suspect_labels(inputs, encoder)
        except ObverseError as error:
            warn(f"wrong labels were not looked for. {error}")
        problems += label_problems(suspects, examples.name)
    if not as_json:
        print_check(inputs, problems)
        if suspects:
            print_grid(suspect_grid(suspects))
        return
    print_json(
        {
            **({"suspect_labels": [one._asdict() for one in suspects]} if labels else {}),
            "rows": len(examples.texts),
            "labels": examples.counts,
            "text_column": split_fields(examples.text_column)[0],
            "text_columns": split_fields(examples.text_column),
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
    method: MethodChoice = "recommended",
    class_weight: ClassWeightChoice = "balanced",
    abstain_below: Annotated[float, ABSTAIN_BELOW] = 0.0,
    seed: FoldSeed = 0,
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
    ignore: Ignore = None,
    ignore_file: IgnoreFile = None,
    swap: Swap = None,
    balance_by: BalanceBy = None,
    strength: StrengthChoice = "auto",
    prior: PriorChoice = "auto",
    describe: Describe = None,
    features: FeatureChoice = "encoder",
    reader_model: ReaderModel = DEFAULT_READER,
    drafter: DrafterChoice = "auto",
    llm: Llm = None,
    llm_url: LlmUrl = None,
    llm_timeout: LlmTimeout = LLM_TIMEOUT,
    no_examples: NoExamples = False,
) -> None:
    """Train a model, and say what was gained and what it cost."""
    from obverse.io.inputs import read_inputs
    from obverse.model.folder import REPORT, check_destination
    from obverse.report.terminal import describe_examples, print_training

    check_destination(
        out, [file, pairs, *(test or ()), encoder, masked_model, ignore_file, reader_model]
    )
    drafting = Drafting(drafter, llm=llm, llm_url=llm_url, llm_timeout=llm_timeout)
    if drafting != Drafting() and not auto_pairs:
        raise ObverseError("--drafter and --llm need --auto-pairs.")
    options, saved_as = training_options(locals()), TableOptions(not no_header, encoding)
    inputs = read_inputs(file, pairs, test or (), join_columns(text), label, balance_by, saved_as)
    print(describe_examples(inputs.training), file=sys.stderr)

    from obverse.workflow.auto_pairs import Editing
    from obverse.workflow.training import train_model

    editing = Editing(auto_pairs, tune_editor, masked_model, drafting)
    print_training(train_model(inputs, options, out, warn, editing, not no_examples))
    print(f"Model: {out}\nReport: {out / REPORT}")
