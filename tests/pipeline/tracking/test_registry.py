"""What reaches MLflow from a study of the user's own files."""

from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from obverse.pipeline.tracking.bulk import storable
from obverse.pipeline.tracking.registry import register_model
from obverse.pipeline.tracking.store import connect
from tests.pipeline.test_gate import run  # noqa: F401
from tests.samples import PAIRS, REVIEWS, TEST, read_csv, write_csv

NAMES = {"positive": "Praise & thanks", "negative": "../Rants/"}


@given(st.text("a./ &:\n好🙂", min_size=1, max_size=6), st.sampled_from([1, 100]))
@example("a/./b", 1)
@example("a/..", 1)
def test_mlflow_takes_any_key(key, times):
    from mlflow.utils.validation import _validate_metric, _validate_param

    _validate_param(storable(key * times), "value")
    _validate_metric(storable(key * times), 1.0, 1, 0)


def test_keys_stay_distinct_and_a_plain_one_stays_as_it_is():
    assert storable("describe.a&b") != storable("describe.a+b")
    assert storable("gain/test.csv/added") == "gain/test.csv/added"


@pytest.mark.services
def test_any_label_is_logged_and_no_row_leaves_with_the_model(run, tmp_path):  # noqa: F811
    files, texts = [], []
    for file, name in ((REVIEWS, "rows.csv"), (PAIRS, "pairs.csv"), (TEST, "Q&A (new).csv")):
        rows = [{k: NAMES.get(cell, cell) for k, cell in row.items()} for row in read_csv(file)]
        texts += [row[column] for row in rows for column in ("text", "revised") if column in row]
        files.append(write_csv(tmp_path / name, [rows[0], *(row.values() for row in rows)]))
    describe = dict(zip(NAMES.values(), ("A kind word", "A complaint"), strict=True))
    choices = {"describe": describe, "auto_pairs": True, "drafter": "nearest"}
    assert not run(data=files[0], pairs=files[1], tests=files[2:], **choices)

    def quoting(paths):
        contents = {path.name: path.read_bytes() for path in paths if path.is_file()}
        return {name for name, held in contents.items() if any(t.encode() in held for t in texts)}

    assert quoting(Path("data/models/model").iterdir()) == {"report.html", "editor-pairs.csv"}
    stored = [*Path(".obverse/artifacts").rglob("*"), *Path(".obverse").glob("mlflow.db*")]
    assert {"head.safetensors", "README.md", "mlflow.db"} <= {path.name for path in stored}
    assert quoting(stored) == set()
    with connect(Path.cwd()) as tracker:
        [logged, *_] = tracker.mlflow.search_runs([tracker.experiment])
        folder = Path("data/candidates/model")
        (folder / "editor.safetensors").write_text(texts[0])  # a real one lists the file's words
        assert register_model(tracker, logged.info.run_id, "tuned", folder, "digest")
    assert quoting(Path(".obverse/artifacts").rglob("*")) == set()
    assert set(describe.values()) <= set(logged.data.params.values())
