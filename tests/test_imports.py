"""What importing Obverse loads. `make lint` checks the layers."""

import subprocess
import sys
from importlib.metadata import packages_distributions, requires

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from obverse.pipeline.tracking.registry import _REQUIREMENTS
from tests.samples import ROOT


def imported_by(statement):
    script = f"import sys; {statement}; print(*{{name.split('.')[0] for name in sys.modules}})"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).split())


def test_the_command_line_starts_without_the_heavy_libraries():
    assert not imported_by("import obverse.cli") & {"torch", "sklearn", "numpy", "polars", "mlflow"}


def test_a_model_without_word_counts_loads_no_sparse_matrices():
    check = "import obverse.workflow.predicting, obverse.model.folder, obverse.encoding.features"
    assert "scipy" in imported_by(f"{check}; assert 'scipy.sparse' not in sys.modules")


def test_the_numeric_modules_need_no_pipeline_library():
    modules = ["research.solver.batched", "offsets.direction", "research.dca.trainer"]
    modules = [f"obverse.{module}" for module in (*modules, "encoding.encoder")]
    numeric = ["solver", "embed", "sampler", "kernels", "gpu_embed", "gpu_solver", "gpu_training"]
    modules += [f"benchmarks.{module}" for module in numeric]
    found = imported_by("; ".join(f"import {module}" for module in modules))
    assert "torch" in found
    assert not found & {"prefect", "dvc", "mlflow", "polars", "nltk"}


def test_a_registered_model_predicts_with_its_requirements_alone(model_folder, monkeypatch):
    due, installed = [*_REQUIREMENTS, "mlflow"], {"obverse"}
    while due:
        if (name := canonicalize_name(due.pop())) not in installed:
            installed.add(name)
            needs = map(Requirement, requires(name) or ())
            due += [one.name for one in needs if not one.marker or one.marker.evaluate()]
    absent = [
        module
        for module, names in packages_distributions().items()
        if installed.isdisjoint(map(canonicalize_name, names))
    ]
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)  # so that the cores must be counted
    steps = (
        f"sys.modules.update(dict.fromkeys({absent}))",
        "from pathlib import Path",
        "from obverse.model.folder import load_model",
        f"load_model(Path({str(model_folder)!r})).predict_rows(['A text to serve.'])",
    )
    assert "tokenizers" in imported_by("; ".join(steps))
