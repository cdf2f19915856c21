"""The Prefect server of an `obverse run` that has been given no other.

Prefect would start one by itself, but it imports the whole server twice to do so, one process
after the other.
"""

import atexit
import os
import socket
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import httpx

from obverse.errors import ObverseError
from obverse.garbage import collect_rarely
from obverse.pipeline.watchdog import watched

T = TypeVar("T")


@contextmanager
def prefect_server(meanwhile: Callable[[], T]) -> Iterator[T]:
    """Give the block's flows a server: the one in Prefect's settings, or else a temporary one.

    The block gets the result of `meanwhile`, which is called while the server starts.
    """
    from prefect import settings

    if settings.PREFECT_API_URL.value():
        yield meanwhile()
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = "http://{}:{}".format(*listener.getsockname())
        variables = {
            "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,  # by default, any web page
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        }
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno())],
            env=os.environ | watched() | variables,
            pass_fds=[listener.fileno()],
            start_new_session=True,  # so that it can record a run that Ctrl-C ends
        )
    # Not at the end of the block: Prefect sends its last events and logs as the process ends.
    atexit.register(server.wait)
    atexit.register(server.terminate)
    result = meanwhile()
    patience = settings.PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS.value()
    try:
        httpx.get(f"{address}/api/health", timeout=patience)
    except httpx.TransportError as error:
        raise ObverseError(f"Prefect's temporary server did not start: {error}") from error
    with settings.temporary_settings({settings.PREFECT_API_URL: f"{address}/api"}):
        yield result


def _serve(listener: socket.socket) -> None:
    collect_rarely()
    import uvicorn
    from prefect.server.api.server import create_app

    config = uvicorn.Config(create_app(ephemeral=True), lifespan="on", log_level="error")
    uvicorn.Server(config).run([listener])


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
