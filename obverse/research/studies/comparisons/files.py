"""The data of a comparison on a user's own files."""

import re
from pathlib import Path

import polars as pl

from obverse.errors import ObverseError
from obverse.io.inputs import Inputs, metric_of_test, read_inputs
from obverse.io.pairs import COLUMNS
from obverse.research.settings.comparisons import ComparisonStudy
from obverse.research.studies.comparisons.seed_data import (
    Predict,
    SeedData,
    Setup,
    draw_pairs,
    pairs_of,
    scores_on,
)


class Files:
    """Builds each seed's data from files that are read as `obverse train` reads them.

    Args:
        study: Names the files.
        project: The folder that their paths start from.

    Attributes:
        inputs: The training rows, the whole pool of pairs, and the test files.
        question: What the study asks, for the report.
        seeds_vary: What differs from one seed to the next.
    """

    def __init__(self, study: ComparisonStudy, project: Path) -> None:
        assert study.data
        self._study, tests = study, [project / test for test in dict.fromkeys(study.tests)]
        self.inputs = read_inputs(study.data, study.spec, project, study.group)
        self._tests = self.inputs.tests
        if len(self._tests) < len(tests):
            raise ObverseError("Every row of a test file is a training row or part of a pair.")
        self._prefixes = _prefixes(tests)
        self._pool = pool_of(self.inputs)
        if study.pairs and max(study.k) > len(self._pool):
            raise ObverseError(
                f"k = {max(study.k)} needs as many pairs, and {study.pairs} has {len(self._pool)} "
                "different ones. Lower k, or revise more rows."
            )
        self.question = f"Which way to train on {Path(study.data).name} does best?"
        self.seeds_vary = "the validation folds and each method's random choices"
        if study.pairs and len(self._pool) > min(study.k):
            self.seeds_vary = f"which k of the {len(self._pool)} pairs are drawn, {self.seeds_vary}"
        if study.pairs and len(self._pool) in study.k:
            self.seeds_vary += f" (at k = {len(self._pool)}, every seed has the same pairs)"

    def __call__(self, seed: int, k: int) -> SeedData:
        study, training = self._study, self.inputs.training
        pairs, name = None, training.questions.name
        if study.pairs:
            drawn = draw_pairs(self._pool, k, seed)
            named = ((old, name(int(y)), new, name(int(z))) for old, y, new, z in drawn)
            pairs = pairs_of(named, training)
        setup = Setup(training, pairs, study.spec.changed)
        return SeedData({"": setup}, self._measure)

    def _measure(self, predict: Predict) -> dict[str, float]:
        metrics, questions = dict[str, float](), self.inputs.training.questions
        names = ["accuracy", "macro_f1", *["micro_f1"] * questions.multi_label, "worst_group"]
        for prefix, test in zip(self._prefixes, self._tests, strict=True):
            scores = scores_on(test, questions, predict)
            metrics |= {prefix + name: 100 * scores[name] for name in names}
        return metrics


def pool_of(inputs: Inputs) -> pl.DataFrame:
    """The different pairs in `inputs`, of both kinds, in the columns of a pairs file.

    A label is the index of its class, as text, since no column of numbers could hold every one.
    """
    rows = [
        (pair.text, str(pair.label), pair.revised, str(pair.revised_label))
        for pair in inputs.every_pair
    ]
    listed = [[list(c) if isinstance(c, tuple) else c for c in row] for row in dict.fromkeys(rows)]
    return pl.DataFrame(listed, list(COLUMNS), orient="row")


def _prefixes(tests: list[Path]) -> list[str]:
    """What tells the test files' metrics apart: nothing for one file, and else their names."""
    stems = [re.sub(r"\W", "_", test.stem) for test in tests]
    if len(set(stems)) < len(stems):
        stems = [metric_of_test(number, test) for number, test in enumerate(tests, 1)]
    return [f"{stem}_" for stem in stems] if len(stems) > 1 else [""]
