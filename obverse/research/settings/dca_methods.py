"""The methods that a diffusion study can name."""

from typing import Literal, NamedTuple


class Ablation(NamedTuple):
    """Which parts of DCA a diffusion generator is trained with.

    Attributes:
        paradigms: Where its training targets come from: a `uniform` choice among each word's
            candidates, the substitution `network`, or that network once RCDA has `rewarded` it.
        joint: Whether joint training follows the diffusion training.
        changes: The keys of `JointSettings` to override, with their values.
    """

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
"""The diffusion methods. Like `rcda`, each writes the sentences of a second predictor."""

LABEL_KEEPING = ("synda", "back_translation", "conda")
AUGMENTERS = (*LABEL_KEEPING, "agc")
"""The baselines that add sentences to the training set of a single predictor."""

ADVERSARIES = ("vat", "lexical_at", "katg")
RELATIONS = ("synonym", "hypernym", "hyponym", "sibling")
"""The WordNet relations through which LexicalAT may swap a word."""

# `dsa` trains no predictor: only its sentences are measured. `ensemble_control` is not listed,
# because it runs whenever a method has a second predictor.
METHODS = ("original", *AUGMENTERS, *ADVERSARIES, "dsa", "rcda", *DIFFUSION, "editor")
