"""The registry's alias `champion`: promoting a new model to it, and rolling it back."""

from pathlib import Path
from tempfile import TemporaryDirectory

from obverse.errors import ObverseError
from obverse.pipeline.kinds import FailedTests, Measure
from obverse.pipeline.tracking.bulk import every
from obverse.pipeline.tracking.store import Tracker

ALIAS = "champion"

_VERDICT, _BEFORE = "obverse_verdict", "obverse_champion_before"


def _champion(tracker: Tracker, name: str) -> str | None:
    version = tracker.mlflow.get_registered_model(name).aliases.get(ALIAS)
    return None if version is None else str(version)


def challenge(
    tracker: Tracker, name: str, folder: Path, measure: Measure, failed_tests: FailedTests
) -> str | None:
    """Make the latest version the champion, unless it fails a test or scores below the champion.

    Each version is judged only once, so one that was rolled back is not promoted again.

    Args:
        tracker: The connection to MLflow.
        name: The registered model's name.
        folder: The latest version's model folder.
        measure: Scores a model folder.
        failed_tests: Tests a model folder. Even a first version must pass.

    Returns:
        The verdict as a sentence, or None if this version was judged before.
    """
    [latest] = tracker.mlflow.search_model_versions(
        f"name = '{name}'", max_results=1, order_by=["version_number DESC"]
    )
    if _VERDICT in latest.tags:
        return None
    holder, version = _champion(tracker, name), str(latest.version)
    objections = list(failed_tests(folder)) if holder != version else []
    if holder not in (None, version):
        objections += _objections(name, str(holder), folder, measure)
    if objections and holder is None:
        verdict = f"Version {version} is not made the {ALIAS} of {name}: {'; '.join(objections)}."
    elif objections:
        verdict = f"Version {holder} stays the {ALIAS} of {name}: {'; '.join(objections)}."
    else:
        if holder not in (None, version):
            tracker.mlflow.set_model_version_tag(name, version, _BEFORE, holder)
        tracker.mlflow.set_registered_model_alias(name, ALIAS, version)
        verdict = f"Version {version} is the {ALIAS} of {name}."
    tracker.mlflow.set_model_version_tag(name, version, _VERDICT, verdict)
    return verdict


def _objections(name: str, holder: str, folder: Path, measure: Measure) -> list[str]:
    """The reasons why the model in `folder` may not replace the version `holder`."""
    from mlflow.artifacts import download_artifacts

    if not (new := measure(folder)):
        return ["the study has no test file to compare them on"]
    with TemporaryDirectory() as scratch:
        stored = Path(download_artifacts(f"models:/{name}/{holder}", dst_path=scratch))
        try:
            old = measure(next((stored / "artifacts").iterdir()))
        except ObverseError as error:
            return [f"it cannot be compared on today's test files ({error})"]
    return [
        f"{key} would fall from {old[key]:.1%} to {new[key]:.1%}"
        for key in new
        if new[key] < old[key]
    ]


def roll_back(tracker: Tracker, name: str) -> str:
    """Restore the previous champion of the model `name` in `tracker`, and return its version."""
    known = [model.name for model in every(tracker.mlflow.search_registered_models)]
    if name not in known:
        raise ObverseError(f"The registry has no model {name!r}. It has {known}.")
    holder = _champion(tracker, name)
    if not (before := holder and tracker.mlflow.get_model_version(name, holder).tags.get(_BEFORE)):
        raise ObverseError(f"{name} has had no earlier {ALIAS} to go back to.")
    tracker.mlflow.set_registered_model_alias(name, ALIAS, before)
    return str(before)
