"""How runs show that they are alive, and how one run starts and watches another."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.deployments import run_deployment
from prefect.states import Cancelled, Cancelling, Crashed, State

from obverse.errors import ObverseError

ATTEMPTS = 3

_LABEL = "obverse.heartbeat"
_BEATS_PER_TIMEOUT = 6
_STARTUP_FACTOR = 10  # a run sends its first heartbeat only once its code is loaded
_POLL_SECONDS = 1.0


@contextmanager
def beating(run: str, patience: float, parent: str | None = None) -> Iterator[None]:
    """Send heartbeats during the block. Terminate this process if its run or parent has ended.

    Args:
        run: The id of this process's flow run.
        patience: The seconds with no heartbeat after which a run counts as dead.
        parent: The id of the flow run that started it, if any.
    """
    stop = threading.Event()

    def beat() -> None:
        with get_client(sync_client=True) as client:
            while not stop.is_set():
                with suppress(httpx.HTTPError):  # the server may be back by the next beat
                    client.update_flow_run_labels(UUID(run), {_LABEL: time.time()})
                    states = (client.read_flow_run(UUID(one)).state for one in (run, parent) if one)
                    if any(state and state.is_final() for state in states) and not stop.is_set():
                        os.kill(os.getpid(), signal.SIGTERM)
                        return
                stop.wait(patience / _BEATS_PER_TIMEOUT)

    threading.Thread(target=beat, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def mark_silent_runs(patience: float) -> None:
    """Mark as crashed the runs that have sent no heartbeat for far over `patience` seconds.

    Nothing watches a parent run, so if its machine dies, the next run has to notice.
    """
    running = FlowRunFilter.model_validate({"state": {"type": {"any_": ["RUNNING", "CANCELLING"]}}})
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=running):
            # The allowance is wide, because the heartbeat's time is from another machine's clock.
            if time.time() - float(run.labels.get(_LABEL, "inf")) > _STARTUP_FACTOR * patience:
                client.set_flow_run_state(run.id, Crashed(message="No heartbeat."), force=True)


class Dispatcher:
    """Runs deployments to their end, and resubmits those that crash.

    Args:
        patience: The seconds with no heartbeat after which a run counts as crashed.
    """

    def __init__(self, patience: float) -> None:
        self.patience, self._stopped = patience, threading.Event()

    def stop(self) -> None:
        """Make every call of `run` cancel its flow run and end."""
        self._stopped.set()

    def run(
        self, deployment: str, title: str, parameters: dict[str, Any], say: Callable[[str], object]
    ) -> None:
        """Run a deployment and wait for it. Raises `ObverseError` unless it completes.

        Args:
            deployment: `FLOW/DEPLOYMENT`.
            title: The flow run's name.
            parameters: The flow's arguments.
            say: Receives a line for each attempt and each crash.
        """
        for attempt in range(1, ATTEMPTS + 1):
            if self._stopped.is_set():
                break
            started = run_deployment(
                deployment, parameters=parameters, flow_run_name=title, timeout=0
            )
            assert isinstance(started, FlowRun)
            say(f"Submitted {title} to {deployment}, attempt {attempt}.")
            state = self._watch(started.id).state
            assert state
            if state.is_completed():
                return
            if not state.is_crashed():
                raise ObverseError(f"{title} ended as {state.name}: {state.message}")
            say(f"{title} died: {state.message}")
        raise ObverseError(
            f"{title} did not finish: it was stopped, or it crashed {ATTEMPTS} times."
        )

    def _watch(self, identifier: UUID) -> FlowRun:
        """Poll a run until it ends. Mark it crashed if it goes silent, and cancel it on `stop`."""
        last_sign, last_heard = None, time.monotonic()
        with get_client(sync_client=True) as client:
            while not self._stopped.wait(_POLL_SECONDS):
                try:
                    run = client.read_flow_run(identifier)
                except httpx.TransportError:
                    last_heard = time.monotonic()  # no heartbeat arrives while the server is down
                    continue
                assert run.state
                if run.state.is_final():
                    return run
                sign = run.state.type, run.labels.get(_LABEL)
                if _is_queued(client, run) or sign != last_sign:
                    last_sign, last_heard = sign, time.monotonic()
                allowed = self.patience * (1 if _LABEL in run.labels else _STARTUP_FACTOR)
                if time.monotonic() - last_heard > allowed:
                    silent: State[Any] = Crashed(message=f"No heartbeat for {allowed:g} s.")
                    client.set_flow_run_state(identifier, silent, force=True)
            state = client.read_flow_run(identifier).state
            if state and not state.is_final():
                ending: State[Any] = Cancelled() if state.is_scheduled() else Cancelling()
                client.set_flow_run_state(identifier, ending, force=True)
            return client.read_flow_run(identifier)


def _is_queued(client: Any, run: FlowRun) -> bool:
    """Whether a run waits for a worker, or for a cluster's machine. That has no limit."""
    assert run.state
    if run.state.is_pending() and run.work_pool_name and _LABEL not in run.labels:
        with suppress(httpx.HTTPError):
            return bool(client.read_work_pool(run.work_pool_name).type != "process")
    return bool(run.state.is_scheduled())
