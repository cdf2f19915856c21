"""The example notebook, in a real Jupyter kernel."""

import shutil

import pytest

from obverse import Classifier
from tests.samples import ROOT

pytestmark = pytest.mark.services


def test_the_notebook_goes_from_a_production_file_to_a_verdict(tmp_path):
    nbclient, nbformat = map(pytest.importorskip, ("nbclient", "nbformat"))
    folder = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    notebook = nbformat.read(folder / "production.ipynb", 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)  # they would go stale
    nbclient.execute(notebook, cwd=str(folder))

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]
    shown = {one.data["text/plain"].split()[0]: one.data for one in outputs if "data" in one}
    assert "Production differs from the training file" in shown["<Audit"]["text/html"]
    assert "accuracy" in shown["<Production:"]["text/plain"]
    assert "Passed: the new model may replace the old one." in shown["<Comparison:"]["text/html"]
    assert Classifier.load(folder / "model").predict(["cant get in"]).tolist() == ["login"]
