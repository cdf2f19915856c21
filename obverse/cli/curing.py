"""The command `cure`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from obverse.cli.any_model import Rename
from obverse.cli.choices import assignments, takes
from obverse.cli.comparing import Tolerance, print_comparison
from obverse.cli.options import AsJson, File
from obverse.cli.testing import MaxFailures, Rows
from obverse.errors import warn
from obverse.proof.options import MAX_FAILURES, TEST_ROWS, TOLERANCE, Expectations
from obverse.spec import TrainSpec
from obverse.tuning.options import CHOICES, MAX_ROWS, Layers, Tuning


@takes(*CHOICES)
def cure(
    spec: TrainSpec,
    model: Annotated[
        str, Argument(metavar="MODEL", help="A Hugging Face classifier's name or folder.")
    ],
    file: File,
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write the cured model to.")],
    layers: Annotated[Layers, Option(help="Refit the last layer, or tune all of them.")] = "all",
    epochs: Annotated[
        int | None, Option(min=1, metavar="N", help="By default 3, or 2 for the last layer.")
    ] = None,
    learning_rate: Annotated[
        float | None, Option(metavar="RATE", help="By default, 0.04 over the model's width.")
    ] = None,
    max_rows: Annotated[
        int, Option(min=1, metavar="N", help="The most rows of FILE to train on.")
    ] = MAX_ROWS,
    tolerance: Tolerance = TOLERANCE,
    max_failures: MaxFailures = MAX_FAILURES,
    rows: Rows = TEST_ROWS,
    rename: Rename = None,
    as_json: AsJson = False,
) -> None:
    """Cure a Hugging Face classifier by fine-tuning. Exits with 1 if it may not replace MODEL."""
    from obverse.io.inputs import read_inputs
    from obverse.report.terminal import describe_examples
    from obverse.workflow.curing import Curing, cure_classifier, load_curable

    tuning = Tuning(layers, epochs, learning_rate, max_rows)
    expected = Expectations(max_failures, rows=rows, tolerance=tolerance, seed=spec.seed)
    names = assignments(rename or [], "--rename", "OLD=NEW")
    job = Curing(model, out, tuning, expected, names)
    classifier = load_curable(job)
    spec = spec.but(multi_label=spec.multi_label or classifier.multi_label)
    inputs = read_inputs(file, spec)
    print(describe_examples(inputs.training), file=sys.stderr)
    found = cure_classifier(job, classifier, inputs, spec, warn)
    print_comparison(found, as_json)
    print(f"Model: {out}", file=sys.stderr if as_json else sys.stdout)
    if not found.passed:
        raise Exit(1)
