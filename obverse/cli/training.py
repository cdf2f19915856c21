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
    descriptions,
    ignored_phrases,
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
from obverse.editing.options import LLM_TIMEOUT, Drafting
from obverse.errors import ObverseError, warn
from obverse.fields import join_columns, split_fields
from obverse.io.reading import Reading
from obverse.model.options import (
    DEFAULT_ENCODER,
    DEFAULT_READER,
    ClassWeight,
    Method,
    Prior,
    Strength,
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
    from obverse.model.checks import cut_problems, data_problems, read_inputs
    from obverse.model.language_problems import language_problems
    from obverse.model.trained import load_features, shared_encoder
    from obverse.report.suspect_labels import suspect_grid
    from obverse.report.terminal import print_check, print_grid

    inputs = read_inputs(
        file, pairs, test or (), join_columns(text), label, reading=Reading(not no_header, encoding)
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


def _parse_strength(given: str) -> Strength:
    try:
        return "auto" if given.strip().lower() == "auto" else float(given)
    except ValueError:
        raise ObverseError(
            f"--strength takes auto or a number from 0 to 1, not {given!r}."
        ) from None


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
    ignore: Ignore = None,
    ignore_file: IgnoreFile = None,
    swap: Swap = None,
    balance_by: Annotated[
        str | None,
        Option(metavar="COLUMN", help="Let each value of this column count alike in each class."),
    ] = None,
    strength: Annotated[
        str,
        Option(
            metavar="auto|0..1", help="From the pairs as weighted rows (0) to full offsets (1)."
        ),
    ] = "auto",
    prior: Annotated[
        Prior, Option(help="With none, the built-in sentiment pairs are never used.")
    ] = "auto",
    describe: Describe = None,
    features: FeatureChoice = "encoder",
    reader_model: ReaderModel = DEFAULT_READER,
    drafter: DrafterChoice = "auto",
    llm: Llm = None,
    llm_url: LlmUrl = None,
    llm_timeout: LlmTimeout = LLM_TIMEOUT,
) -> None:
    """Train a model, and say what was gained and what it cost."""
    from obverse.model.checks import read_inputs
    from obverse.model.folder import REPORT, check_destination
    from obverse.report.terminal import describe_examples, print_training

    check_destination(
        out, [file, pairs, *(test or ()), encoder, masked_model, ignore_file, reader_model]
    )
    drafting = Drafting(drafter, llm=llm, llm_url=llm_url, llm_timeout=llm_timeout)
    if drafting != Drafting() and not auto_pairs:
        raise ObverseError("--drafter and --llm need --auto-pairs.")
    dial, phrases = _parse_strength(strength), ignored_phrases(ignore, ignore_file)
    described, reading = descriptions(describe), Reading(not no_header, encoding)
    inputs = read_inputs(file, pairs, test or (), join_columns(text), label, balance_by, reading)
    print(describe_examples(inputs.training), file=sys.stderr)

    from obverse.model.session import Options
    from obverse.workflow.training import Editing, train_model

    options = Options(
        *(encoder, method, class_weight, abstain_below, seed, device, precision),
        strength=dial,
        prior=prior,
        ignore=phrases,
        swap=tuple(swap or ()),
        describe=described,
        balance_by=balance_by,
        features=features,
        reader_model=reader_model,
    )
    editing = Editing(auto_pairs, tune_editor, masked_model, drafting)
    print_training(train_model(inputs, options, out, warn, editing))
    print(f"Model: {out}\nReport: {out / REPORT}")
