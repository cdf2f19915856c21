"""The `obverse` command. Each command imports its work late, so that `--help` is quick."""

import io
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from obverse.atomic import writing
from obverse.cli import (
    auditing,
    augmenting,
    comparing,
    curing,
    drafting,
    operations,
    pipeline,
    predicting,
    reviewing,
    testing,
    training,
    upgrading,
)
from obverse.cli.options import Command
from obverse.errors import ObverseError
from obverse.extras import PIPELINE, TORCH, require
from obverse.garbage import collect_rarely
from obverse.network import keep_loopback_direct


def _needing(command: Callable[..., None], *modules: str) -> Callable[..., None]:
    """The `command`, which is refused at once where any of the `modules` is not installed."""

    @wraps(command)
    def checked(**arguments: Any) -> None:
        require(f"`obverse {command.__name__}`", *modules)
        command(**arguments)

    return checked


app = typer.Typer(
    help="Robust text classifiers from very few counterfactuals.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for command in (
    training.check,
    training.train,
    reviewing.review,
    predicting.predict,
    predicting.evaluate,
    _needing(predicting.export, *TORCH, "onnx", "onnxruntime", "onnxscript"),
    auditing.audit,
    testing.test,
    comparing.compare,
    _needing(curing.cure, *TORCH),
    augmenting.augment,
    drafting.suggest,
    drafting.flip,
    operations.doctor,
):
    app.command(cls=Command)(command)
for command in (
    pipeline.init,
    pipeline.run,
    upgrading.upgrade,
    pipeline.stage,
    pipeline.table,
    pipeline.ui,
    operations.deploy,
    operations.worker,
    operations.rollback,
):
    app.command(cls=Command)(_needing(command, *PIPELINE))


def _flush_output() -> None:
    """Python would do this as it exits, too late for a clear message."""
    try:
        sys.stdout.flush()
    except OSError:
        sys.stdout = io.StringIO()  # or it would try again
        raise


def main() -> None:
    """Run a command. A user's mistake, or a full disk, gives one message and the exit code 2."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    keep_loopback_direct()
    collect_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    try:
        with writing("the output"):  # each file that a command writes has been named by now
            try:
                app(prog_name="obverse")
            finally:
                _flush_output()
    except (ObverseError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
