"""What importing Obverse loads. `make lint` checks the layers."""

import subprocess
import sys

from tests.samples import ROOT


def imported_by(statement):
    script = f"import sys; {statement}; print(*{{name.split('.')[0] for name in sys.modules}})"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).split())


def test_the_command_line_starts_without_the_heavy_libraries():
    assert not imported_by("import obverse.cli") & {"torch", "sklearn", "numpy", "polars", "mlflow"}


def test_the_numeric_modules_need_no_pipeline_library():
    modules = ["offsets.solver", "offsets.direction", "research.dca.trainer"]
    modules = [f"obverse.{module}" for module in (*modules, "encoding.encoder")]
    numeric = ["solver", "embed", "sampler", "kernels", "gpu_embed", "gpu_solver", "gpu_training"]
    modules += [f"benchmarks.{module}" for module in numeric]
    found = imported_by("; ".join(f"import {module}" for module in modules))
    assert "torch" in found
    assert not found & {"prefect", "dvc", "mlflow", "polars", "nltk"}
