"""MLflow's errors, told apart: an outage passes by itself, and a refusal needs the user."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from obverse.errors import ObverseError
from obverse.network import causes, redact


class TrackingUnavailable(Exception):
    """MLflow does not answer now. The same request may succeed later."""


class TrackingRefused(ObverseError):
    """MLflow refuses a request, and will do so until the user changes something."""


# MLflow gives most of these the same error code, so only its words tell them apart.
_CURES = {
    "out-of-date database schema": "Back the database up, then run `mlflow db upgrade '{store}'`. "
    "If a newer MLflow wrote it, upgrade MLflow instead.",
    "must be in the 'active' state|deleted experiment": "Restore it on MLflow's page, or with "
    "`mlflow experiments restore`.",
    "Invalid Host header": "Add this address to the server's MLFLOW_SERVER_ALLOWED_HOSTS.",
    "error code 40[13]|UNAUTHENTICATED|UNAUTHORIZED|PERMISSION_DENIED": "Check "
    "MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD, and that user's permissions.",
    "authentication failed|Access denied": "Check the user and password in MLFLOW_TRACKING_URI.",
    "CERTIFICATE_VERIFY_FAILED": "Set MLFLOW_TRACKING_SERVER_CERT_PATH to the server's "
    "certificate.",
    "readonly database|unable to open database|disk is full": "Make {store} writable, on a disk "
    "with room.",
    "not a database|disk image is malformed": "Restore {store} from a backup, or move it away to "
    "start a new one.",
    "error code 404|not in a valid JSON format|Invalid url": "Check that MLFLOW_TRACKING_URI is "
    "the address of an MLflow server.",
}
_OUTAGE_CODES = ("TEMPORARILY_UNAVAILABLE", "DEADLINE_EXCEEDED", "REQUEST_LIMIT_EXCEEDED")


@contextmanager
def telling_apart(store: str) -> Iterator[None]:
    """Raise MLflow's errors in the block as `TrackingUnavailable` or `TrackingRefused`.

    Both carry MLflow's own message, without any password.

    Args:
        store: The tracking URI, to name in the cure.
    """
    from mlflow.exceptions import MlflowException
    from requests import RequestException
    from sqlalchemy.exc import OperationalError, SQLAlchemyError

    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        message = redact(" ".join(str(error).partition("[SQL:")[0].split()))[:600].rstrip(".")
        code = getattr(error, "error_code", "")
        cures = (cure for sign, cure in _CURES.items() if re.search(sign, f"{code} {message}"))
        cure = redact(next(cures, "").format(store=store))
        unreachable = any(isinstance(e, RequestException | OperationalError) for e in causes(error))
        if not cure and (unreachable or code in _OUTAGE_CODES):
            raise TrackingUnavailable(f"MLflow is not available: {message}.") from error
        raise TrackingRefused(f"MLflow refused: {message}. {cure}".strip()) from error
