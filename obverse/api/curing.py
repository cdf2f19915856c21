"""`cure` for Python. `obverse` exports `cure_model`."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from obverse.api.arguments import as_examples, as_pairs, as_production
from obverse.api.functions import GivenPairs, Labels, Texts, takes_cures
from obverse.api.results import ComparisonResult
from obverse.errors import ObverseError, ObverseWarning
from obverse.extras import TORCH, require
from obverse.hardware import Device
from obverse.io.inputs import Inputs
from obverse.proof.options import MAX_FAILURES, TEST_ROWS, TOLERANCE, Expectations
from obverse.spec import TrainSpec
from obverse.tuning.options import MAX_ROWS, Layers, Tuning

Labelled = tuple[Texts, Labels]


@takes_cures
def cure_model(
    model: str | Path,
    texts: Texts,
    labels: Labels,
    out: str | Path,
    *,
    pairs: GivenPairs = None,
    production: Texts | str | Path | None = None,
    production_labels: Labels = None,
    balance_by: Labels = None,
    test: Labelled | None = None,
    layers: Layers = "all",
    epochs: int | None = None,
    learning_rate: float | None = None,
    max_rows: int = MAX_ROWS,
    tolerance: float = TOLERANCE,
    max_failures: float = MAX_FAILURES,
    rows: int = TEST_ROWS,
    rename: Mapping[str, str] | None = None,
    no_examples: bool = False,
    device: Device = "auto",
    seed: int = 0,
    **cures: Any,
) -> ComparisonResult:
    """Cure a Hugging Face classifier. It returns what `compare_models` does.

    Args:
        model: The classifier's name or folder, which is not changed.
        texts: Texts, best those that it was trained on.
        labels: Their labels, or the name of that column. The model's head says if a row has many.
        out: The folder for the cured model, which is written whatever the verdict.
        pairs: Pairs of either kind.
        production: A file of rows from production, or their texts.
        production_labels: The label of each of those texts, or None where it has none.
        balance_by: Each text's group. The groups then count alike in each class.
        test: Texts and labels to judge on. By default, a fifth of `texts` is held out.
        layers: With `last`, only the last layer is refitted.
        epochs: The passes over the rows. By default 3, or 2 for the last layer.
        learning_rate: For `all`. By default, 0.04 over the model's width.
        max_rows: The most of the `texts` to train on.
        tolerance: As for `compare_models`, as are `max_failures` and `rows`.
        rename: For some of the model's labels, what `labels` calls them.
        no_examples: Whether to keep the phrases, patterns and terms out of the model's card.
        device: Where to train.
        seed: Seeds every random choice.
        cures: What should not matter, such as `ignore` and `swap`, as in `train`.
    """
    require("`cure_model`", *TORCH)
    if not isinstance(model, str | Path):
        raise ObverseError(
            f"cure_model takes a name or a folder, and got a {type(model).__name__}. Save the "
            "model and its tokenizer in one folder, with `save_pretrained`."
        )
    spec = TrainSpec.of(seed=seed, device=device, no_examples=no_examples, **cures)
    tuning = Tuning(layers, epochs, learning_rate, max_rows)
    expected = Expectations(max_failures, rows=rows, tolerance=tolerance, seed=spec.seed)

    from obverse.workflow.curing import Curing, cure_classifier, load_curable

    job = Curing(str(model), Path(out), tuning, expected, rename or {})
    classifier = load_curable(job)
    training = as_examples(texts, labels, balance_by, classifier.multi_label)
    given = as_pairs(pairs, training.questions, training.columns)
    inputs = Inputs(training, given, (), as_production(production, production_labels, training))
    if test is not None:
        judged = as_examples(*test, multi_label=classifier.multi_label)
        inputs = inputs.with_tests([replace(judged, name="the test rows")])

    def warn(problem: Any) -> None:
        warnings.warn(str(problem), ObverseWarning, stacklevel=6)

    return ComparisonResult(cure_classifier(job, classifier, inputs, spec, warn))
