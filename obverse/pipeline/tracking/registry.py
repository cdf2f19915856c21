"""Model folders in MLflow's registry, ready for `mlflow models serve`."""

import shutil
import tempfile
from importlib.metadata import version
from pathlib import Path

from obverse.evaluation.huggingface_model import MODEL_FILES
from obverse.model.folder import ADAPTER, CARD
from obverse.pipeline.tracking.runs import KEY
from obverse.pipeline.tracking.store import Tracker
from obverse.tuning.cured_model import is_cured

# Obverse's own code is stored with the model, so serving installs only what that imports.
_REQUIREMENTS = ("chardet", "platformdirs", "psutil", "pydantic", "sentence-transformers", "torch")

# The report and the editor's files quote the user's rows, so they stay behind.
_UPLOADED = ("*.json", "*.safetensors", CARD)


def register_model(tracker: Tracker, run: str, name: str, folder: Path, digest: str) -> str | None:
    """Register a new version of a model, unless the latest version is the same model.

    Args:
        tracker: The connection to MLflow.
        run: The id of the run to log the model under.
        name: The registered model's name.
        folder: The model folder.
        digest: A hash that identifies the folder's contents.

    Returns:
        The new version, or None if none was added.
    """
    import mlflow

    latest = tracker.mlflow.search_model_versions(
        f"name = '{name}'", max_results=1, order_by=["version_number DESC"]
    )
    if latest and latest[0].tags.get(KEY) == digest:
        return None
    package = Path(__file__).parents[2]
    mlflow.set_experiment(experiment_id=tracker.experiment)
    with tempfile.TemporaryDirectory() as scratch, mlflow.start_run(run):
        unneeded = shutil.ignore_patterns("__pycache__", "template")
        code = shutil.copytree(package, Path(scratch, "code", package.name), ignore=unneeded)
        (model := Path(scratch, "model", folder.name)).mkdir(parents=True)
        kinds = (*MODEL_FILES, CARD) if is_cured(folder) else _UPLOADED
        for file in {one for kind in kinds for one in folder.glob(kind)} - {folder / ADAPTER}:
            shutil.copyfile(file, model / file.name)
        logged = mlflow.pyfunc.log_model(
            name=name,
            python_model=str(Path(__file__).with_name("served.py")),
            artifacts={"model": str(model)},
            code_paths=[str(code)],
            pip_requirements=[f"{one}=={version(one).split('+')[0]}" for one in _REQUIREMENTS],
        )
    return str(mlflow.register_model(logged.model_uri, name, tags={KEY: digest}).version)
