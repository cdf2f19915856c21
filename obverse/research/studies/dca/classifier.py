"""The `classifier_dual` stage: trains and scores the predictors of a diffusion study."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import short_name
from obverse.pipeline.checkpoints import finished_parts, joined
from obverse.pipeline.runs import Arm, curve_table, run_table
from obverse.research.dca.dual_rule import dual_predict
from obverse.research.settings.dca_methods import ADVERSARIES, AUGMENTERS
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.predictors import Predictors, Probabilities
from obverse.research.studies.dca.sentences import labels_of

_SAMPLES = 8


def train_dual(
    study: DiffusionStudy,
    generated: Path,
    checkpoints: Path,
    out: Path,
    device: str,
    augmented: Path,
) -> None:
    """For each seed and encoder, train every method's predictors and score them.

    Args:
        study: The study's settings.
        generated: The output of the `diffusion` stage.
        checkpoints: The folder to save to and resume from.
        out: The folder to write.
        device: Where the predictors run.
        augmented: The output of the `augment` stage.
    """
    folders = generated, augmented
    sentences = pl.concat(pl.read_parquet(folder / "sentences.parquet") for folder in folders)
    relatives = json.loads((augmented / "relatives.json").read_bytes())
    makers = {}
    for encoder in study.encoders:
        for (seed,), rows in sentences.partition_by("seed", as_dict=True).items():
            predictors = Predictors(study, encoder, seed, rows, relatives, checkpoints, device)
            makers[f"scores-{short_name(encoder)}-{seed}"] = partial(_score, predictors)
    parts = finished_parts(checkpoints, makers)
    about = _about(sentences) | json.loads((generated / "about.json").read_bytes())
    with atomic_folder(out) as folder:
        for name in ("runs", "curves"):
            tables = joined(parts, name), pl.read_parquet(generated / f"{name}.parquet")
            pl.concat(tables).write_parquet(folder / f"{name}.parquet")
        joined(parts, "predictions").write_parquet(folder / "predictions.parquet")
        (folder / "about.json").write_text(json.dumps(about, indent=1))


def _about(sentences: pl.DataFrame) -> dict[str, Any]:
    """The facts that the report shows: the splits' sizes and a few generated sentences."""
    first = sentences.filter(seed=0, copy=0)
    sizes = first.filter(method="original").group_by("split", maintain_order=True).len()
    shown = first.filter(~pl.col("method").str.contains("/|original"), split="dev")
    samples = shown.group_by("text", "label", maintain_order=True).agg("method", "generated")
    return {
        "design": "dual",
        "sizes": dict(sizes.rows()),
        "samples": samples.head(_SAMPLES).to_dicts(),
    }


def _score(predictors: Predictors, folder: Path) -> None:
    """Train one seed's and encoder's predictors, and write their tables into `folder`."""
    study, seed, encoder = predictors.study, predictors.seed, short_name(predictors.encoder)
    written = predictors.sentences["method"].unique(maintain_order=True).to_list()
    single = ["original", *(name for name in study.methods if name in (*AUGMENTERS, *ADVERSARIES))]
    dual = [name for name in written if name not in ("original", "dsa", *AUGMENTERS)]
    network, trained, curves = "lstm" if encoder == "lstm" else "bert", {}, []
    for name in [*single, "ensemble_control", *dual] if dual else single:
        trained[name], curve = predictors.train(name)
        curves.append(curve_table(Arm.named(encoder, name, 0), seed, network, curve))

    dev, test = (labels_of(predictors.originals.filter(split=split)) for split in ("dev", "test"))
    records: list[tuple[Any, ...]] = []
    predictions = []
    for name, final, details in _arms(predictors, trained, single):
        arm, answers = Arm.named(encoder, name, 0), final.test.argmax(axis=1)
        accuracies = {
            "accuracy": 100 * (answers == test).mean(),
            "dev_accuracy": 100 * (final.dev.argmax(axis=1) == dev).mean(),
            "test_selected": 100 * (final.test_selected.argmax(axis=1) == test).mean(),
        }
        records += arm.records(seed, accuracies | details)
        keys = {key: pl.lit(value) for key, value in arm._asdict().items()}
        answered = pl.DataFrame({"label": test, "prediction": answers}).with_row_index("row")
        predictions.append(answered.with_columns(**keys, seed=seed))
    run_table(records).write_parquet(folder / "runs.parquet")
    pl.concat(curves).write_parquet(folder / "curves.parquet")
    pl.concat(predictions).write_parquet(folder / "predictions.parquet")


def _arms(
    predictors: Predictors, trained: dict[str, Probabilities], single: list[str]
) -> Iterator[tuple[str, Probabilities, dict[str, float]]]:
    """Yield each arm's name, its final probabilities, and its metrics other than accuracy.

    The methods in `single` have one predictor. The others are joined to `original` by the dual
    rule. Last come the ablations and sweeps that need no more training.
    """
    study, first = predictors.study, trained["original"]
    usual = study.bert.threshold if study.bert and predictors.encoder != "lstm" else study.threshold

    def join(method: str, threshold: float = usual) -> tuple[Probabilities, dict[str, float]]:
        # The rule mirrors the second predictor, so the control's ordinary one is mirrored first.
        second = trained[method].mirrored() if method == "ensemble_control" else trained[method]
        dev, _ = dual_predict(first.dev, second.dev, threshold)
        test, overridden = dual_predict(first.test, second.test, threshold)
        selected, _ = dual_predict(first.test_selected, second.test_selected, threshold)
        return Probabilities(dev, test, selected), {"overridden": 100 * overridden.mean()}

    for method, alone in trained.items():
        yield (method, alone, {}) if method in single else (method, *join(method))
    for method in filter(trained.__contains__, ("dual", "dca")):
        yield f"{method}/no_dc", trained[method].mirrored(), {}
    if {"dca", "rcda"} <= trained.keys():
        yield "dca/no_diff", *join("rcda")
    for method in filter(trained.__contains__, ("ensemble_control", "dca")):
        for threshold in study.thresholds:
            yield f"{method}/mu={threshold:g}", *join(method, threshold)
