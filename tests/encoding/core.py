"""Makes this process look like one of obverse-core. `make test-core` tests the real thing."""

import sys

from obverse.encoding.fast import kernels
from obverse.extras import PIPELINE


def as_in_core(monkeypatch, kernels_on=True):
    """From here on, what obverse-core leaves out is not found and cannot be imported."""
    for name in PIPELINE:
        monkeypatch.setitem(sys.modules, name, None)
    if not kernels_on:
        monkeypatch.setattr(kernels, "_library", lambda: None)
