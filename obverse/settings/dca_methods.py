"""The methods that a diffusion study can name."""

from typing import Literal, NamedTuple


class Ablation(NamedTuple):
    """Where a diffusion generator's paradigms come from, and how its joint training differs."""

    paradigms: Literal["uniform", "network", "rewarded"]
    joint: bool = True
    changes: tuple[tuple[str, float], ...] = ()


DIFFUSION = {
    "dual": Ablation("uniform", joint=False),
    "dca": Ablation("rewarded"),
    "dca/no_cs": Ablation("uniform"),
    "dca/no_cntr": Ablation("rewarded", changes=(("triplet_weight", 0.0),)),
    "dca/no_reward": Ablation("network", changes=(("reward_weight", 0.0),)),
}
"""Each writes sentences for a second predictor, as `rcda` does."""

LABEL_KEEPING = ("synda", "back_translation", "conda")
AUGMENTERS = (*LABEL_KEEPING, "agc")
"""Each adds sentences to the training set of one predictor."""

ADVERSARIES = ("vat", "lexical_at")
RELATIONS = ("synonym", "hypernym", "hyponym", "sibling")
"""LexicalAT's moves."""

# `dsa` is only measured as a generator. `ensemble_control` comes with any second predictor.
METHODS = ("original", *AUGMENTERS, *ADVERSARIES, "dsa", "rcda", *DIFFUSION, "editor")
