"""The commands `check` and `train`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from obverse.cli.choices import TABLE, takes
from obverse.cli.options import AsJson, File, print_json
from obverse.errors import ObverseError, warn
from obverse.records import fields_of
from obverse.spec import TrainSpec, names_of


@takes("pairs", "tests", "production", *TABLE, "encoder", "features", "truncate")
def check(
    spec: TrainSpec,
    file: File,
    as_json: AsJson = False,
    labels: Annotated[
        bool, Option("--labels", help="Also list the rows whose label is probably wrong.")
    ] = False,
) -> None:
    """Show how a file was read, and what is wrong with its data."""
    from obverse.io.inputs import Inputs, data_problems, read_inputs
    from obverse.language.cleaning import Cleaning
    from obverse.model.encoder_problems import encoder_problems
    from obverse.model.language_problems import language_problems
    from obverse.model.trained import load_features, shared_encoder, windows_for
    from obverse.report.suspect_labels import suspect_grid
    from obverse.report.terminal import print_check, print_grid

    inputs = read_inputs(file, spec)
    problems = list(data_problems(inputs))
    try:
        loaded = None if spec.features == "words" else shared_encoder(spec.encoder, "cpu", "auto")
        columns = inputs.training.text_column
        features = load_features(loaded, None, columns, "auto", windows_for(spec))
        if spec.uses("words"):
            paired = [text for pair in inputs.every_pair for text in (pair.text, pair.revised)]
            features = features.counting_words_of(paired)
        problems += [
            *encoder_problems(inputs, features, Cleaning()),
            *language_problems(inputs.training, features),
        ]
    except ObverseError as error:
        warn(f"truncated and unreadable texts were not looked for. {error}")
    examples, suspects = inputs.training, []
    if labels:
        from obverse.model.session import Session
        from obverse.workflow.suspect_labels import label_problems, suspect_labels

        try:
            suspects = suspect_labels(Session(Inputs(inputs.training), spec))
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
            "labels": examples.counts | examples.left_out,
            "text_column": fields_of(examples.text_column)[0],
            "text_columns": fields_of(examples.text_column),
            "label_column": examples.label_column,
            "format": examples.description,
            "pairs": len(inputs.pairs.usable) if inputs.pairs else 0,
            "same_label_pairs": len(inputs.pairs.same_label) if inputs.pairs else 0,
            "problems": [problem._asdict() for problem in problems],
        }
    )


@takes(*names_of())
def train(
    spec: TrainSpec,
    file: File,
    out: Annotated[Path, Option(metavar="DIR", help="The model folder to write.")],
) -> None:
    """Train a model, and say what was gained and what it cost."""
    from obverse.io.inputs import read_inputs
    from obverse.model.folder import REPORT, check_destination
    from obverse.report.terminal import describe_examples, print_training

    check_destination(out, [file, *spec.paths()])
    if (spec.drafter != "auto" or spec.llm) and not spec.auto_pairs:
        raise ObverseError("--drafter and --llm need --auto-pairs.")
    inputs = read_inputs(file, spec)
    print(describe_examples(inputs.training), file=sys.stderr)
    if inputs.production:
        print(inputs.production.description, file=sys.stderr)

    from obverse.workflow.training import train_model

    print_training(train_model(inputs, spec, out, warn))
    print(f"Model: {out}\nReport: {out / REPORT}")
