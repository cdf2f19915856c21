"""The `embed` stage: encodes the texts of an offsets study."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import describe, short_name
from obverse.encoding.encoder import Encoder
from obverse.hardware import Device, Precision
from obverse.offsets.prior import encode_prior
from obverse.pipeline.checkpoints import finished_parts
from obverse.research.settings.offsets import OffsetStudy
from obverse.research.studies.offsets.scenarios import refuse_unfit, select_rows


def embed(
    study: OffsetStudy,
    corpus: Path,
    out: Path,
    device: Device,
    precision: Precision,
    checkpoints: Path,
) -> None:
    """Write the study's rows, each encoder's vectors for them, and how these were made.

    Args:
        study: The study's settings.
        corpus: The output of the `fetch` stage.
        out: The folder to write.
        device: Where the encoders run.
        precision: Their number format.
        checkpoints: A folder that keeps each finished encoder's vectors, to resume from.
    """
    rows = select_rows(pl.read_parquet(corpus), study.data)
    refuse_unfit(study, rows)
    if "auto_pairs" in study.data.extras:
        from obverse.research.studies.offsets.auto_pairs import automatic_rows

        written = list(automatic_rows(study, rows, device, precision))
        rows = pl.concat([rows, *written], how="diagonal_relaxed")
    texts = rows["text"].to_list()
    stand_ins = rows.filter("stand_in")["split"].to_list() if "stand_in" in rows.columns else []

    def encode(name: str, part: Path) -> None:
        encoder = Encoder(describe(name, study.max_tokens), device, precision, allow_int8=True)
        vectors, prior = encoder.encode(texts), encode_prior(encoder.encode)
        np.savez(part / "vectors.npz", vectors=vectors, prior=prior)
        cut = sum(encoder.is_cut(texts))
        facts = {"max_tokens": encoder.max_tokens, "cut": cut, "precision": encoder.precision}
        (part / "facts.json").write_text(json.dumps(asdict(encoder.spec) | facts))

    makers = {short_name(name): partial(encode, name) for name in study.encoders}
    parts, encoders = finished_parts(checkpoints, makers), {}
    with atomic_folder(out) as folder:
        for name, part in zip(makers, parts, strict=True):
            (folder / f"{name}.npz").write_bytes((part / "vectors.npz").read_bytes())
            encoders[name] = json.loads((part / "facts.json").read_bytes())
        sizes = dict(rows.group_by("split", maintain_order=True).len().rows())
        about = {"encoders": encoders, "sizes": sizes, "stand_ins": sorted(set(stand_ins))}
        (folder / "about.json").write_text(json.dumps(about | study.data.model_dump(), indent=1))
        rows.select("^(split|label|source|original)$").write_parquet(folder / "rows.parquet")
