"""An export, in a new environment that has only its requirements."""

import json
import re
import subprocess
import venv

import numpy as np
import pytest

from tests.samples import REVIEWS, read_csv, write_csv

pytestmark = pytest.mark.wheel


def test_its_readme_gives_the_answers_of_predict(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [(row["text"], row["label"]) for row in read_csv(REVIEWS)]
    uneven = [row for place, row in enumerate(rows) if row[1] == "positive" or place % 5 == 0]
    write_csv(tmp_path / "train.csv", [("text", "label"), *uneven])
    texts = [text for text, _ in rows[:40]] + ["", "Ünï\xa0code 🙂 [SEP]", "It was late. " * 400]
    write_csv(tmp_path / "texts.csv", [("id", "text"), *enumerate(texts)])
    for command in (
        "train train.csv --out model --abstain-below 0.7",
        "export model --out export",
        "predict model texts.csv --precision float32 --out predicted.csv",
    ):
        assert (done := cli(*command.split())).code == 0, done.err

    venv.create(environment := tmp_path / "environment", with_pip=True)
    readme = (tmp_path / "export" / "README.md").read_text()
    [commands], [example] = (
        re.findall(rf"```{language}\n(.*?)```", readme, re.S) for language in ("sh", "python")
    )
    (tmp_path / "export" / "example.py").write_text(
        f"{example}import json\ntexts = {texts!a}\n"
        "print(json.dumps([predict(texts), predict_proba(texts).tolist()]))"
    )
    script = f"unset PYTHONPATH; . {environment}/bin/activate\n{commands}python example.py"
    printed = subprocess.check_output(["bash", "-ec", script], cwd="export", text=True)
    assert not list(environment.glob("lib/*/site-packages/torch"))

    labels, probabilities = json.loads(printed.splitlines()[-1])
    expected = read_csv(tmp_path / "predicted.csv")
    assert labels == [row["prediction"] or None for row in expected]
    assert set(labels) == {"positive", "negative", None}
    wanted = [[float(row[p] or "nan") for p in ("p_negative", "p_positive")] for row in expected]
    np.testing.assert_allclose(probabilities, wanted, atol=1e-3)
