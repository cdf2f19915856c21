"""The choices that training offers. Quick to import, for the command line and the settings."""

from typing import Literal

DEFAULT_ENCODER = "intfloat/e5-small-v2"
DEFAULT_READER = "cross-encoder/nli-deberta-v3-small"
DEFAULT_MASKED_MODEL = "distilbert/distilroberta-base"

Method = Literal[
    "recommended", "direction", "mean_offset", "mean_offset_regression", "added", "original"
]
ClassWeight = Literal["balanced", "none"]
Strength = Literal["auto"] | float
Prior = Literal["auto", "none"]
FeatureKind = Literal["encoder", "reader", "both"]
