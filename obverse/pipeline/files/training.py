"""The `train` stage: trains on a user's files, and scores the result as a study."""

import json
from pathlib import Path

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import short_name
from obverse.errors import warn
from obverse.hardware import Device, Precision
from obverse.io.inputs import read_inputs
from obverse.io.phrases import with_listed_phrases
from obverse.pipeline.files.settings import FileStudy
from obverse.pipeline.runs import Arm, run_table
from obverse.spec import TrainSpec
from obverse.workflow.training import train_model

_F1 = "macro_f1", "micro_f1"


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
    spec = TrainSpec(device=device, precision=precision).but(**study.changed)
    inputs = read_inputs(study.data, spec, project, study.group)
    training = train_model(inputs, with_listed_phrases(spec, project), model, warn)
    records = []
    for method in training.trials[0].right:
        arm = Arm(
            "words" if study.features == "words" else short_name(study.encoder),
            method,
            "",
            0 if method == "original" else training.pair_count,
        )
        metrics = {trial.metric: 100 * trial.accuracy(method).value for trial in training.trials}
        for trial in (one for one in training.trials if one.scores and study.multi_label):
            prefix = "" if trial is training.trials[0] else f"{trial.metric}_"
            metrics |= {prefix + f1: 100 * trial.scores[method][f1] for f1 in _F1}
        records += arm.records(study.seed, metrics)
    with atomic_folder(scores) as folder:
        run_table(records).write_parquet(folder / "runs.parquet")
        (folder / "about.json").write_text(
            json.dumps({"design": "files", "verdict": training.verdict})
        )
