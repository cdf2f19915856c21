"""The 16-bit layer, under its released names."""

from obverse.encoding.kernels import PANEL, available
from obverse.encoding.linear import LENGTH, Int16Linear

__all__ = ["LENGTH", "PANEL", "Int16Linear", "available"]
