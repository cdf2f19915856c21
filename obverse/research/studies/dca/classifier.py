"""The `classifier_dual` stage: trains and scores the predictors of a diffusion study."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import short_name
from obverse.pipeline.checkpoints import finished_parts, joined
from obverse.pipeline.runs import Arm, curve_table, run_table
from obverse.research.dca.dual_rule import dual_predict
from obverse.research.settings.dca_methods import ADVERSARIES, AUGMENTERS
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.studies.dca.predictors import Outcome, Predictors
from obverse.research.studies.dca.sentences import labels_of

_SAMPLES = 8


class Verdict(NamedTuple):
    """An arm's final predictions.

    Attributes:
        name: `METHOD` or `METHOD/VARIANT`.
        dev: The class probabilities of the dev rows.
        test: Those of the test rows.
        details: Its metrics other than accuracy.
    """

    name: str
    dev: NDArray[np.float32]
    test: NDArray[np.float32]
    details: dict[str, float]


def train_dual(
    study: DiffusionStudy,
    generated: Path,
    checkpoints: Path,
    out: Path,
    device: str,
    augmented: Path | None = None,
) -> None:
    """For each seed and encoder, train every method's predictors and score them.

    Args:
        study: The study's settings.
        generated: The output of the `diffusion` stage.
        checkpoints: The folder to save to and resume from.
        out: The folder to write.
        device: Where the predictors run.
        augmented: The output of the `augment` stage, if there is one.
    """
    folders = [generated, augmented] if augmented else [generated]
    sentences = pl.concat(pl.read_parquet(folder / "sentences.parquet") for folder in folders)
    relatives = json.loads((augmented / "relatives.json").read_bytes()) if augmented else {}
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
    single = [name for name in study.methods if name in (*AUGMENTERS, *ADVERSARIES)]
    dual = [name for name in written if name not in ("original", "dsa", *AUGMENTERS)]
    names = ["original", *single, *["ensemble_control"][: len(dual)], *dual]
    outcomes = {name: predictors.outcome(name) for name in names}

    dev, test = (labels_of(predictors.originals.filter(split=split)) for split in ("dev", "test"))
    records: list[tuple[Any, ...]] = []
    predictions = []
    biased = {name: one._replace(test=predictors.selected[name]) for name, one in outcomes.items()}
    honest, peeking = (_verdicts(predictors, o, ["original", *single]) for o in (outcomes, biased))
    for verdict, selected in zip(honest, peeking, strict=True):
        arm, answers = Arm.named(encoder, verdict.name, 0), verdict.test.argmax(axis=1)
        accuracies = {
            "accuracy": 100 * (answers == test).mean(),
            "dev_accuracy": 100 * (verdict.dev.argmax(axis=1) == dev).mean(),
            "test_selected": 100 * (selected.test.argmax(axis=1) == test).mean(),
        }
        records += arm.records(seed, accuracies | verdict.details)
        keys = {name: pl.lit(value) for name, value in arm._asdict().items()}
        answered = pl.DataFrame({"label": test, "prediction": answers}).with_row_index("row")
        predictions.append(answered.with_columns(**keys, seed=seed))
    network = "lstm" if encoder == "lstm" else "bert"
    curves = [
        curve_table(Arm.named(encoder, name, 0), seed, network, outcome.curve)
        for name, outcome in outcomes.items()
    ]
    run_table(records).write_parquet(folder / "runs.parquet")
    pl.concat(curves).write_parquet(folder / "curves.parquet")
    pl.concat(predictions).write_parquet(folder / "predictions.parquet")


def _verdicts(
    predictors: Predictors, outcomes: dict[str, Outcome], single: list[str]
) -> Iterator[Verdict]:
    """Yield each method's predictions, then the ablations and sweeps that need no more training.

    The methods in `single` have one predictor. The others are joined to `original` by the dual
    rule.
    """
    study, plain = predictors.study, outcomes["original"]
    default_threshold = (
        study.bert.threshold if study.bert and predictors.encoder != "lstm" else study.threshold
    )

    def join(name: str, method: str, threshold: float = default_threshold) -> Verdict:
        second = outcomes[method]
        # The rule mirrors the second predictor, so the control's ordinary one is mirrored first.
        order = -1 if method == "ensemble_control" else 1
        dev, _ = dual_predict(plain.dev, second.dev[:, ::order], threshold)
        test, overridden = dual_predict(plain.test, second.test[:, ::order], threshold)
        return Verdict(name, dev, test, {"overridden": 100 * overridden.mean()})

    for method, outcome in outcomes.items():
        yield (
            Verdict(method, outcome.dev, outcome.test, {})
            if method in single
            else join(method, method)
        )
    for method in filter(outcomes.__contains__, ("dual", "dca")):
        alone = outcomes[method]
        yield Verdict(f"{method}/no_dc", alone.dev[:, ::-1], alone.test[:, ::-1], {})
    if {"dca", "rcda"} <= outcomes.keys():
        yield join("dca/no_diff", "rcda")
    for method in filter(outcomes.__contains__, ("ensemble_control", "dca")):
        for threshold in study.thresholds:
            yield join(f"{method}/mu={threshold:g}", method, threshold)
