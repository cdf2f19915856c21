"""Calling an MLflow scoring server, and reading the answers that MLflow models give."""

from collections.abc import Mapping, Sequence
from typing import Any

from obverse.errors import ObverseError
from obverse.evaluation.function_scorer import (
    Classify,
    Decided,
    by_label,
    is_named,
    is_scored_label,
)
from obverse.io.labels import label_key
from obverse.network import direct_mounts

_PREFIX = "p_"


def without_secrets(url: str) -> str:
    """The `url` as messages may show it: with no user, password or query."""
    scheme, _, rest = url.partition("://")
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"


def server_function(url: str, labels: Sequence[Any], timeout: float | None) -> Classify:
    """A function that posts texts to a server, such as `mlflow models serve` starts.

    Args:
        url: The server's address. `/invocations` is added if it does not end so.
        labels: As for `read_answers`.
        timeout: The seconds after which the caller gives up on a request.
    """
    import httpx

    name = without_secrets(url)
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise ObverseError(f"{name} is not a valid address.") from error
    path = address.path.rstrip("/").removesuffix("/invocations")
    address = address.copy_with(path=f"{path}/invocations")
    # The caller reports a timeout. This later one only frees the connection.
    client = httpx.Client(
        timeout=timeout and 2 * timeout, headers={"Connection": "close"}, mounts=direct_mounts(url)
    )

    def classify(texts: list[str]) -> Any:
        try:
            response = client.post(address, json={"inputs": texts})
        except httpx.HTTPError as error:
            raise ObverseError(f"Cannot reach the scoring server {name}: {error}.") from error
        start = " ".join(response.text[:300].split())
        if not response.is_success:
            raise ObverseError(
                f"The scoring server {name} answered with status {response.status_code}: {start!r}"
            )
        try:
            body = response.json()
        except ValueError as error:
            raise ObverseError(f"{name} did not answer in JSON, but with {start!r}.") from error
        return read_answers(body.get("predictions") if isinstance(body, dict) else body, labels)

    return classify


def read_answers(predictions: Any, labels: Sequence[Any]) -> Any:
    """Turn an MLflow model's predictions into dicts from label to probability.

    A prediction may be such a dict, the columns of `obverse predict`, a list of `label` and
    `score` as transformers gives, a bare label, or a list of labels. Anything else is returned
    as it is.

    Args:
        predictions: One for each text.
        labels: The labels of the user's file. A bare label gives all the others the probability 0.
    """
    if not isinstance(predictions, list):
        return predictions
    return [_read_answer(one, labels) for one in predictions]


def _read_answer(answer: Any, labels: Sequence[Any]) -> Any:
    if is_scored_label(answer):
        rest = (1 - answer["score"]) / max(1, len(labels) - 1)
        return _one_label(answer["label"], answer["score"], rest, labels)
    if isinstance(answer, Mapping) and "prediction" in answer and len(answer) > 1:
        found = {k.removeprefix(_PREFIX): p for k, p in answer.items() if k.startswith(_PREFIX)}
        # Obverse gives an empty text no probabilities.
        found = {label: 1 / len(found) if p is None else p for label, p in found.items()}
        return Decided(found, answer["prediction"])
    if isinstance(answer, str | int):
        return _one_label(answer, 1.0, 0.0, labels)
    if isinstance(answer, list) and all(isinstance(one, str) for one in answer):
        return _many_labels(answer, labels)
    return by_label(answer)


def _many_labels(said: list[str], labels: Sequence[Any]) -> dict[Any, float]:
    """A label that the file lacks cannot be judged, and is passed over."""
    return {label: float(is_named(label, said)) for label in labels}


def _one_label(label: Any, own: float, rest: float, labels: Sequence[Any]) -> dict[Any, float]:
    keys = list(map(label_key, labels))
    if label_key(label) not in keys:
        raise ObverseError(
            f"The model gave the unknown label {label!r}. A model that names one label a text "
            f"needs a file with rows of all its labels, and this file has {list(labels)[:20]}."
        )
    return {
        name: own if key == label_key(label) else rest
        for name, key in zip(labels, keys, strict=True)
    }
