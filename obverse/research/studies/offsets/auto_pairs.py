"""The editor's pairs for an offsets study, written as `obverse train --auto-pairs` writes them."""

from collections.abc import Iterator

import polars as pl

from obverse.editing.masked.loading import make_editor
from obverse.editing.pairs import automatic_pairs
from obverse.hardware import Device, Precision
from obverse.research.settings.offsets import OffsetStudy
from obverse.research.studies.offsets.scenarios import scenarios_of
from obverse.research.studies.plain_model import plain_model


def automatic_rows(
    study: OffsetStudy, rows: pl.DataFrame, device: Device, precision: Precision
) -> Iterator[pl.DataFrame]:
    """Yield the editor's revisions of each scenario's training rows, as further rows.

    Their column `source` holds the index of the original's row.

    Args:
        study: The study's settings. Its first encoder guides the editor.
        rows: The study's rows, from `select_rows`.
        device: Where the models run.
        precision: The encoder's number format.
    """
    for scenario in scenarios_of(rows, study.data):
        train = rows[scenario.train]
        editor = make_editor(
            plain_model(train, study.encoders[0], device, precision), prior_only=True
        )
        pairs = automatic_pairs(editor, train["text"].to_list(), train["label"].to_list()).usable
        written = [(p.revised, p.revised_label, int(scenario.train[p.row])) for p in pairs]
        table = pl.DataFrame(written, ["text", "label", "source"], orient="row")
        yield table.with_columns(split=pl.lit(f"automatic{scenario.variant}"))
