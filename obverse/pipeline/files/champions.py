"""What the gate and the watch ask of a study's model, whether it was trained or cured."""

from dataclasses import dataclass
from pathlib import Path

from obverse.audit.production_accuracy import held_out_answers
from obverse.encoding.config_files import read_json
from obverse.evaluation.intervals import Estimate, accuracy_interval
from obverse.evaluation.scorer import Scorer
from obverse.hardware import Device, Precision
from obverse.model.folder import load_model
from obverse.tuning.cured_model import CuredModel, is_cured

TRAINED_ON = "trained-on.json"
"""In the folder of a model that a study cured, the digest of each text that it was trained on."""


@dataclass(frozen=True)
class StudyModel:
    """A champion or a candidate.

    Attributes:
        scorer: The classifier.
        accuracy: Its accuracy on rows like its training rows, which it was not trained on.
        trained_on: The digests of the texts that it is known to have been trained on.
        untestable: Which it has of `pairs`, `balance_by` and `balance`. These cures leave no test
            that could be run without their files.
    """

    scorer: Scorer
    accuracy: Estimate
    trained_on: set[str]
    untestable: set[str]

    @classmethod
    def load(
        cls, folder: Path, device: Device = "auto", precision: Precision = "auto"
    ) -> "StudyModel":
        """The model in a `folder`, to run on a `device`, with an encoder of this `precision`."""
        scorer: Scorer
        if is_cured(folder):
            cured, seen = CuredModel(folder, device), set(read_json(folder, TRAINED_ON))
            scorer, counts = cured.scorer, cured.record["trained_on"]
            has = {"pairs": counts["pairs"], "balance_by": counts["balanced_groups"]}
            rows, right = map(cured.record["verdict"]["accuracy"][0].get, ("rows", "new"))
        else:
            scorer = model = load_model(folder, device, precision)
            seen = set(held_out_answers(model))
            has = {"pairs": model.pair_count, "balance_by": model.spec.balance_by}
            has["balance"] = model.spec.balance
            rows, right = sum(model.training["rows"].values()), model.training["held_out_accuracy"]
        untestable = {name for name, given in has.items() if given}
        return cls(scorer, accuracy_interval(right * rows, rows), seen, untestable)
