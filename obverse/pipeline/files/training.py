"""The `train` stage: trains on a user's files, and scores the result as a study."""

import json
from pathlib import Path

from obverse.atomic import atomic_folder
from obverse.editing.options import Drafting
from obverse.encoding.catalogue import short_name
from obverse.errors import warn
from obverse.fields import join_columns
from obverse.hardware import Device, Precision
from obverse.io.examples import read_examples
from obverse.io.inputs import options_for_tests, read_inputs
from obverse.io.options import TableOptions
from obverse.io.phrases import read_phrases
from obverse.model.session import Options
from obverse.pipeline.files.settings import FileStudy
from obverse.pipeline.runs import Arm, run_table
from obverse.workflow.auto_pairs import Editing
from obverse.workflow.training import train_model


def train_study(
    study: FileStudy, project: Path, model: Path, scores: Path, device: Device, precision: Precision
) -> None:
    """Write the model folder, and one run for each method that training compared.

    Args:
        study: The files and the training options.
        project: The folder that the study's paths start from.
        model: The model folder to write.
        scores: The folder to write the runs to.
        device: Where the encoder runs.
        precision: The encoder's number format.
    """
    tests = [project / test for test in study.tests]
    pairs = project / study.pairs if study.pairs else None
    saved_as = TableOptions(not study.no_header, study.encoding)
    inputs = read_inputs(
        project / study.data,
        pairs,
        tests,
        join_columns(study.text),
        study.label,
        study.balance_by,
        saved_as,
    )
    for test in tests if study.group else ():  # report a wrong group column before training
        usual = inputs.training.text_column, inputs.training.label_column
        read_examples(test, group=study.group, usual=usual, saved_as=options_for_tests(saved_as))
    choices = study.encoder, study.method, study.class_weight, study.abstain_below, study.seed
    listed = read_phrases(project / study.ignore_file) if study.ignore_file else []
    options = Options(
        *choices,
        device,
        precision,
        strength=study.strength,
        prior=study.prior,
        ignore=(*study.ignore, *listed),
        swap=tuple(study.swap),
        describe=study.describe,
        balance_by=study.balance_by,
        features=study.features,
        reader_model=study.reader_model,
    )
    drafting = Drafting(study.drafter, {}, study.llm, study.llm_url, study.llm_timeout)
    editing = Editing(study.auto_pairs, study.tune_editor, study.masked_model, drafting)
    training = train_model(inputs, options, model, warn, editing, not study.no_examples)

    records = []
    for method in training.trials[0].right:
        arm = Arm(
            short_name(study.encoder),
            method,
            "",
            0 if method == "original" else training.pair_count,
        )
        accuracies = {trial.metric: 100 * trial.accuracy(method).value for trial in training.trials}
        records += arm.records(study.seed, accuracies)
    with atomic_folder(scores) as folder:
        run_table(records).write_parquet(folder / "runs.parquet")
        (folder / "about.json").write_text(
            json.dumps({"design": "files", "verdict": training.verdict})
        )
