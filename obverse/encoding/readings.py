"""A reading is a premise and a hypothesis, held as one string."""

BETWEEN = "\0"


def reading(premise: str, hypothesis: str) -> str:
    """A `premise` and a `hypothesis` as the one string that the reader's `Encoder` takes."""
    return premise.replace(BETWEEN, "") + BETWEEN + hypothesis
