"""The `classifier_dual` stage."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from obverse.atomic import atomic_folder
from obverse.data.vocabulary import Vocabulary
from obverse.dual.lstm import Labelled, LstmPredictor
from obverse.dual.rule import dual_predict, opposite
from obverse.settings import DiffusionStudy
from obverse.studies.runs import DUAL, PLAIN, curve_table, run_table
from obverse.training import Curve

_SAMPLES = 12


def train_dual(
    study: DiffusionStudy, generated: Path, checkpoints: Path, out: Path, device: str
) -> None:
    """For each seed, train one LSTM on the originals and one on their counterfactuals."""
    sentences = pl.read_parquet(generated / "sentences.parquet")
    classes = int(sentences.filter(split="train")["label"].to_numpy().max()) + 1
    curves = [pl.read_parquet(generated / "curves.parquet")]
    records: list[tuple[Any, ...]] = []
    predictions = []
    for (seed,), rows in sentences.group_by("seed", maintain_order=True):
        mirrored = rows.with_columns(
            text="generated", label=opposite(rows["label"].to_numpy(), classes)
        )
        first, second = (checkpoints / f"{name}-{seed}.pt" for name in ("original", "generated"))
        plain, plain_curve = _predict(study, rows, classes, seed, first, device)
        other, other_curve = _predict(study, mirrored, classes, seed, second, device)
        joint, overridden = dual_predict(plain, other, study.threshold)

        test = rows.filter(split="test").select(
            "seed",
            "label",
            original=plain.argmax(axis=1),
            dual=joint.argmax(axis=1),
            generated=opposite(other.argmax(axis=1), classes),
        )
        accuracy = test.select((pl.exclude("seed") == pl.col("label")).mean() * 100).to_dicts()[0]
        records += PLAIN.records(seed, {"accuracy": accuracy["original"]})
        details = {"generated_alone": accuracy["generated"], "overridden": 100 * overridden.mean()}
        records += DUAL.records(seed, {"accuracy": accuracy["dual"], **details})
        curves.append(curve_table(PLAIN, seed, "lstm", plain_curve))
        curves.append(curve_table(DUAL, seed, "lstm", other_curve))
        predictions.append(test)

    runs = pl.concat([run_table(records), pl.read_parquet(generated / "runs.parquet")])
    samples = sentences.filter(split="dev", seed=0).head(_SAMPLES)
    sizes = sentences.filter(seed=0).group_by("split", maintain_order=True).len()
    about = {"design": "dual", "sizes": dict(sizes.rows()), "samples": samples.to_dicts()}
    with atomic_folder(out) as folder:
        runs.write_parquet(folder / "runs.parquet")
        pl.concat(curves).write_parquet(folder / "curves.parquet")
        pl.concat(predictions).write_parquet(folder / "predictions.parquet")
        (folder / "about.json").write_text(json.dumps(about, indent=1))


def _predict(
    study: DiffusionStudy,
    rows: pl.DataFrame,
    classes: int,
    seed: int,
    checkpoint: Path,
    device: str,
) -> tuple[NDArray[np.float32], Curve]:
    """Train on `train`, select on `dev`, and give the probabilities on `test`."""

    def split(name: str) -> Labelled:
        part = rows.filter(split=name)
        words = [text.split()[: study.max_words] for text in part["text"]]
        return words, part["label"].to_numpy().astype(np.int64)

    training = split("train")
    vocabulary = Vocabulary(word for words in training[0] for word in words)
    predictor = LstmPredictor(vocabulary, classes, study.predictor, seed, device)
    curve = predictor.fit(training, split("dev"), checkpoint)
    return predictor.predict_proba(split("test")[0]), curve
