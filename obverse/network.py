"""What the commands that use a network share: proxies, and messages that hold no secret."""

import os
import re
import socket
from collections.abc import Iterator
from ipaddress import ip_address
from urllib.parse import urlsplit

_SECRET_NAMES = re.compile("SECRET|PASSWORD|(TOKEN|_KEY|_HEADERS)$|AUTH_STRING|API_KEY|ACCESS_KEY")
_PASSWORD_IN_A_URL = re.compile(r"(?<=://)[^/@\s]+:[^/\s]+@")
_SHORTEST_SECRET = 6
_LOOPBACK = ("localhost", "127.0.0.1", "0.0.0.0", "::1")


def redact(text: str) -> str:
    """Mask, in `text`, the secrets in this process's environment and any password in a URL."""
    secrets = (value for name, value in os.environ.items() if _SECRET_NAMES.search(name))
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***") if len(secret) >= _SHORTEST_SECRET else text
    return _PASSWORD_IN_A_URL.sub("***@", text)


def without_password(url: str) -> str:
    """The `url` without its user and password."""
    return _PASSWORD_IN_A_URL.sub("", url)


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The `error`, then the one that led to it, and so on."""
    while error:
        yield error
        error = error.__cause__ or error.__context__


def download_advice(error: BaseException) -> str:
    """What went wrong in a download from Hugging Face that raised `error`, and what to set."""
    cause = redact(next(iter(str(error).splitlines()), type(error).__name__))
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE"):
        check = "HF_HUB_OFFLINE is set, and the model is not cached. Unset it for one run"
    elif proxies := _proxy_variables():
        check = f"Check the name, and the proxy in {' and '.join(proxies)}"
    else:
        check = "Check the name and the connection; behind a proxy, set HTTPS_PROXY"
    return f"({cause}). {check}. Offline, set HF_HOME to a cache that has it, or give its folder."


def _proxy_variables() -> list[str]:
    wanted = ("http_proxy", "https_proxy", "all_proxy")
    return sorted(name for name, value in os.environ.items() if value and name.lower() in wanted)


def _local_host(url: str) -> str | None:
    """The host of an HTTP address, if that is this machine."""
    try:
        scheme, host = (parts := urlsplit(url)).scheme, parts.hostname or ""
        name = host.rstrip(".")
        is_named = name.rpartition(".")[2] == "localhost" or name == socket.gethostname().lower()
        is_local = is_named or ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return None
    return host if is_local and scheme in ("http", "https") else None


def direct_mounts(url: str) -> dict[str, None]:
    """The `mounts` with which an httpx client skips any proxy, if the `url` is on this machine."""
    host = _local_host(url)
    return {f"all://[{host}]" if ":" in host else f"all://{host}": None} if host else {}


def keep_loopback_direct() -> None:
    """If the environment names a proxy, add this machine to the hosts that do not go through it.

    This is for the clients inside MLflow, Prefect, DVC and Hugging Face's hub, whose addresses
    come from the environment too.
    """
    if not _proxy_variables():
        return
    listed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if listed != "*":
        hosts = (
            *map(str.strip, listed.split(",")),
            *_LOOPBACK,
            *map(_local_host, os.environ.values()),
        )
        os.environ["no_proxy"] = os.environ["NO_PROXY"] = ",".join(
            dict.fromkeys(filter(None, hosts))
        )
