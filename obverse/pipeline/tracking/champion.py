"""The registry's alias `champion`: promoting a new model to it, and rolling it back."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from obverse.errors import ObverseError
from obverse.pipeline.kinds import Gate
from obverse.pipeline.tracking.bulk import every
from obverse.pipeline.tracking.store import Tracker

ALIAS = "champion"

_VERDICT, _BEFORE, _TESTS = "obverse_verdict", "obverse_champion_before", "obverse_tests"
_TAG_CHARACTERS = 5000  # what every store takes


class Verdict(NamedTuple):
    """Whether a candidate was `promoted`, and one `sentence` that says so, or why not."""

    promoted: bool
    sentence: str


def champion_of(tracker: Tracker, name: str) -> Any:
    """The version of the model `name` in `tracker` that is the champion, or None."""
    version = tracker.mlflow.get_registered_model(name).aliases.get(ALIAS)
    return version and tracker.mlflow.get_model_version(name, str(version))


def challenge(tracker: Tracker, name: str, folder: Path, gate: Gate) -> Verdict | None:
    """Make the latest version the champion, if the gate lets it pass.

    A refused version is judged again by each run, since the test files or the retired tests may
    have changed. One that was promoted is not, so one that was rolled back stays so.

    Args:
        tracker: The connection to MLflow.
        name: The registered model's name.
        folder: The latest version's model folder.
        gate: Judges it.

    Returns:
        The verdict, or None if this version was promoted before.
    """
    [latest] = tracker.mlflow.search_model_versions(
        f"name = '{name}'", max_results=1, order_by=["version_number DESC"]
    )
    promoted = f"Version {latest.version} is the {ALIAS} of {name}."
    if latest.tags.get(_VERDICT) == promoted:
        return None
    holder, version = champion_of(tracker, name), str(latest.version)
    if holder and str(holder.version) == version:  # by hand, or by a run that was then killed
        reasons = list[str]()
    elif holder:
        with downloaded(holder) as champion:
            reasons, tests = gate(folder, champion, stored(holder, _TESTS) or {})
    else:
        reasons, tests = gate(folder, None, {})
    why = "; ".join(reasons[:3]) + f"; and {len(reasons) - 3} more" * (len(reasons) > 3)
    if reasons and holder:
        sentence = f"Version {holder.version} stays the {ALIAS} of {name}: {why}."
    elif reasons:
        sentence = f"Version {version} is not made the {ALIAS} of {name}: {why}."
    elif not holder or str(holder.version) != version:
        store(tracker, latest, _TESTS, tests)
        if holder:
            tracker.mlflow.set_model_version_tag(name, version, _BEFORE, str(holder.version))
        tracker.mlflow.set_registered_model_alias(name, ALIAS, version)
    verdict = Verdict(not reasons, sentence if reasons else promoted)
    tracker.mlflow.set_model_version_tag(
        name, version, _VERDICT, verdict.sentence[:_TAG_CHARACTERS]
    )
    return verdict


def roll_back(tracker: Tracker, name: str) -> str:
    """Restore the previous champion of the model `name` in `tracker`, and return its version."""
    known = [model.name for model in every(tracker.mlflow.search_registered_models)]
    if name not in known:
        raise ObverseError(f"The registry has no model {name!r}. It has {known}.")
    if not (before := (holder := champion_of(tracker, name)) and holder.tags.get(_BEFORE)):
        raise ObverseError(f"{name} has had no earlier {ALIAS} to go back to.")
    tracker.mlflow.set_registered_model_alias(name, ALIAS, before)
    return str(before)


@contextmanager
def downloaded(version: Any) -> Iterator[Path]:
    """The model folder of a registered `version`, for the length of the block."""
    from mlflow.artifacts import download_artifacts

    with TemporaryDirectory() as scratch:
        whole = Path(
            download_artifacts(f"models:/{version.name}/{version.version}", dst_path=scratch)
        )
        yield next(whole.glob("artifacts/*"), whole)


def store(tracker: Tracker, version: Any, key: str, value: Any) -> None:
    """Keep a `value` with a `version` in `tracker`: as JSON, in numbered tags named after `key`."""
    text = json.dumps(value)
    parts = [text[at : at + _TAG_CHARACTERS] for at in range(0, len(text), _TAG_CHARACTERS)]
    for number, part in enumerate(parts):
        if version.tags.get(tag := f"{key}.{number}") != part:
            tracker.mlflow.set_model_version_tag(version.name, str(version.version), tag, part)


def stored(version: Any, key: str) -> Any:
    """What `store` kept with a `version` under this `key`, or None."""
    text = "".join(takewhile(bool, (version.tags.get(f"{key}.{n}", "") for n in count())))
    return json.JSONDecoder().raw_decode(text)[0] if text else None  # a longer one may follow
