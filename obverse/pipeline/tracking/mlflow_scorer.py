"""Loading a model by its MLflow URI, to audit, test or evaluate it."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from obverse.errors import ObverseError
from obverse.evaluation.function_scorer import Classify
from obverse.evaluation.served_scorer import read_answers, without_secrets
from obverse.hardware import Device, Precision
from obverse.model.folder import DESCRIPTION, WEIGHTS, load_model
from obverse.model.trained import Model
from obverse.pipeline.tracking.environment import set_defaults
from obverse.pipeline.tracking.store import connect


def load_mlflow_model(
    uri: str, labels: Sequence[Any], device: Device = "auto", precision: Precision = "auto"
) -> Model | Classify:
    """One of Obverse's own models as it was saved, and any other as a function.

    The store is the one that `MLFLOW_TRACKING_URI` names, or else that of the project in the
    current folder. MLflow loads a model that is not Obverse's, and so runs that model's code.

    Args:
        uri: Such as `models:/NAME@champion` or `runs:/ID/PATH`, or an MLflow model's folder.
        labels: The labels of the user's file, for a model that gives no probabilities.
        device: Where an Obverse model's encoder is to run.
        precision: The number format that it is to use.
    """
    scratch = TemporaryDirectory()
    set_defaults(Path(scratch.name))
    try:
        folder = Path(uri) if Path(uri).is_dir() else _download(uri, scratch.name)
        for weights in folder.glob(f"artifacts/*/{WEIGHTS}"):
            if weights.with_name(DESCRIPTION).is_file() and (folder / "served.py").is_file():
                with scratch:
                    return load_model(weights.parent, device, precision)
        from mlflow.pyfunc import load_model as load_pyfunc

        model = load_pyfunc(str(folder))
    except Exception as error:  # the model's own code may raise anything
        scratch.cleanup()
        if isinstance(error, ObverseError):
            raise
        # The message may quote the server's address, and a password with it.
        words = (without_secrets(word) if "://" in word else word for word in str(error).split())
        raise ObverseError(f"MLflow cannot load {uri}: {' '.join(words):.400}") from error

    # The default argument keeps the downloaded files for as long as the function lives.
    def classify(texts: list[str], _files: object = scratch) -> Any:
        found = model.predict(texts)
        if hasattr(found, "columns"):
            found = found.iloc[:, 0] if len(found.columns) == 1 else found.to_dict("records")
        return read_answers(found.tolist() if hasattr(found, "tolist") else found, labels)

    return classify


def _download(uri: str, destination: str) -> Path:
    project, named = Path.cwd(), bool(os.environ.get("MLFLOW_TRACKING_URI"))
    in_project = not named and (project / ".obverse" / "mlflow.db").is_file()
    if uri.startswith(("models:", "runs:")) and not (
        named or in_project or (project / "mlflow.db").is_file()
    ):
        raise ObverseError(
            f"There is no MLflow store to look for {uri} in. Run this in the project's folder, or "
            "set MLFLOW_TRACKING_URI."
        )
    from mlflow.artifacts import download_artifacts

    with ExitStack() as stack:
        if in_project:
            stack.enter_context(connect(project))
        try:
            return Path(download_artifacts(uri, dst_path=destination))
        except Exception as error:
            # Not MLflow's own exception, which `connect` would report as an outage.
            raise OSError(str(error)) from error
