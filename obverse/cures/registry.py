"""All the cures. A new one is a field of `TrainSpec`, a subclass of `Cure`, and a line here."""

from obverse.cures.balance import Balance
from obverse.cures.cure import Cure
from obverse.cures.ignore import Ignore
from obverse.cures.pairs import GivenPairs
from obverse.cures.production import ProductionRows
from obverse.cures.swap import Swap
from obverse.cures.traits import Traits
from obverse.io.inputs import Inputs
from obverse.spec import TrainSpec

CURES: tuple[type[Cure], ...] = (Ignore, Swap, GivenPairs, Balance, Traits, ProductionRows)


def cures_of(spec: TrainSpec, inputs: Inputs) -> list[Cure]:
    """The cures that a `spec` and its `inputs` ask for. Its `ignore_file` must have been read."""
    return [cure for kind in CURES if (cure := kind(spec, inputs)).is_asked_for()]
