"""The `compare` stage: trains each method of a comparison for each seed, and scores it."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import short_name
from obverse.hardware import Device, Precision
from obverse.model.checks import Inputs
from obverse.model.session import Options, Session
from obverse.model.trained import Model
from obverse.progress import progress
from obverse.research.corpora import sources
from obverse.research.studies.checkpoints import finished_parts, joined
from obverse.research.studies.comparisons.case import Case
from obverse.research.studies.comparisons.suite import SUITE, parse_method
from obverse.research.studies.runs import Arm, run_table
from obverse.settings.comparisons import ComparisonStudy


def compare(
    study: ComparisonStudy,
    downloads: Path,
    checkpoints: Path,
    out: Path,
    device: Device,
    precision: Precision,
) -> None:
    """Write one run for each method, k and seed.

    Args:
        study: What to compare.
        downloads: The folder that keeps downloaded files.
        checkpoints: The folder that keeps finished seeds, so that a killed stage resumes.
        out: The folder to write the runs to.
        device: Where the encoder runs.
        precision: The encoder's number format.
    """
    digests = []

    def source(ending: str) -> Path:
        path, digest = sources.pinned(ending)
        digests.append(digest)
        return sources.fetch(path, digest, downloads)

    build = SUITE[study.suite](source, study.score_on)
    with progress("Comparing", study.seeds, "seeds") as counter:

        def run_seed(seed: int, folder: Path) -> None:
            options = Options(study.encoder, seed=seed, device=device, precision=precision)
            runs: dict[Arm, dict[str, float]] = {}
            for k in study.k:
                runs.update(_runs(study, build(seed, k), options, k))
            records = [row for arm, scores in runs.items() for row in arm.records(seed, scores)]
            run_table(records).write_parquet(folder / "runs.parquet")
            counter.update()

        makers = {f"seed-{seed}": partial(run_seed, seed) for seed in range(study.seeds)}
        parts = finished_parts(checkpoints, makers)
    about = {
        "design": "comparison",
        "question": build.question,
        "score_on": study.score_on,
        "sources_sha256": digests,
    }
    with atomic_folder(out) as folder:
        joined(parts, "runs").write_parquet(folder / "runs.parquet")
        (folder / "about.json").write_text(json.dumps(about, indent=1))


def _runs(
    study: ComparisonStudy, case: Case, options: Options, k: int
) -> Iterator[tuple[Arm, dict[str, float]]]:
    """Each method's metrics. Methods with one setup share a session, and so share their fits."""
    sessions: dict[str, Session] = {}
    for name in study.methods:
        choice = parse_method(name, study.suite)
        setup = case.setups[choice.setup]
        if choice.setup not in sessions:
            inputs = Inputs(setup.training, setup.pairs)
            told = replace(options, ignore=setup.ignore, swap=setup.swap)
            sessions[choice.setup] = Session(inputs, told, lambda _: None)
        model = sessions[choice.setup].model(choice.method, choice.strength)
        scores = case.measure(partial(_predict, model))
        pairs = k if setup.pairs and choice.method != "original" else 0
        yield Arm.named(short_name(study.encoder), name, pairs), scores


def _predict(model: Model, texts: Sequence[str]) -> NDArray[Any]:
    return np.array(model.labels)[model.predict_proba(texts).argmax(axis=1)]
