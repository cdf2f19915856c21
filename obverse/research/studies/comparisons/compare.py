"""The `compare` stage: trains each method of a comparison for each seed, and scores it."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from obverse.atomic import atomic, atomic_folder
from obverse.cures.pairs import unmet_need
from obverse.encoding.catalogue import short_name
from obverse.errors import ObverseError, warn
from obverse.evaluation.intervals import class_accuracies
from obverse.hardware import Device, Precision
from obverse.io.inputs import Inputs
from obverse.model.session import Session
from obverse.model.trained import Model
from obverse.pipeline.runs import Arm, run_table
from obverse.progress import progress
from obverse.records import Record
from obverse.research.corpora import sources
from obverse.research.settings.comparisons import ComparisonStudy
from obverse.research.studies.comparisons.files import Files
from obverse.research.studies.comparisons.outside import MethodFailed, outside_model
from obverse.research.studies.comparisons.seed_data import Builder, SeedData
from obverse.research.studies.comparisons.suite import SUITE, Choice, parse_method
from obverse.spec import TrainSpec
from obverse.workflow.auto_pairs import with_drafted_pairs

# These settings choose which runs there are, and change none of them.
_CHOICE_OF_RUNS = {"methods", "k", "seeds", "baseline"}


@dataclass(frozen=True)
class Kept:
    """The scores of finished runs, so that only a new or edited method is trained again.

    Attributes:
        folder: Holds a small file for each run, named by a hash of all that decides its scores.
        inputs: The fingerprints of the library's code and of the study's files.
        methods: The fingerprint of each outside method's source, by `module:Class`.
    """

    folder: Path
    inputs: str
    methods: Mapping[str, str]

    def scores(
        self, name: str, settings: object, measure: Callable[[], dict[str, float]]
    ) -> dict[str, float]:
        """The scores of the method `name` under these `settings`. If new, `measure` gives them."""
        key = repr((self.inputs, name, self.methods.get(name.partition("/")[0]), settings))
        file = self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:24]}.json"
        with suppress(OSError, ValueError):
            return json.loads(file.read_bytes())
        scores = measure()
        with atomic(file) as draft:
            draft.write_text(json.dumps(scores))
        return scores


def compare(
    study: ComparisonStudy,
    project: Path,
    downloads: Path,
    kept: Kept,
    out: Path,
    device: Device,
    precision: Precision,
) -> None:
    """Write one run for each method, k and seed.

    If an outside method fails, the others are finished and kept before the error is raised.

    Args:
        study: What to compare.
        project: The folder that the study's files and outside methods are in.
        downloads: The folder that keeps downloaded files.
        kept: The runs that are already finished.
        out: The folder to write the runs to.
        device: Where the encoder runs.
        precision: The encoder's number format.
    """
    digests = []

    def source(ending: str) -> Path:
        path, digest = sources.pinned(ending)
        digests.append(digest)
        return sources.fetch(path, digest, downloads)

    build = SUITE[study.suite](source, study.score_on) if study.suite else Files(study, project)
    refuse_unfit_methods(study, build)
    spec = TrainSpec(encoder=study.encoder, device=device, precision=precision)
    if isinstance(build, Files):
        Session(build.inputs, spec, warn)  # reports the files' problems, once

    shared = study.model_dump(exclude=_CHOICE_OF_RUNS), device, precision
    runs: dict[tuple[Arm, int], dict[str, float]] = {}
    failures: dict[str, MethodFailed] = {}
    with progress("Comparing", study.seeds * len(study.k), "draws") as counter:
        for seed, k in product(range(study.seeds), study.k):
            draw = _Draw(build(seed, k), spec.but(seed=seed), study.reader_model, project)
            for name in (name for name in study.methods if name not in failures):
                choice = parse_method(name, study.suite)
                setup = draw.data.setups[choice.setup]
                choice = choice._replace(method=setup.alone) if name == choice.setup else choice
                used = k if (setup.pairs or setup.production) and choice.uses_pairs else 0
                used = used if setup.k is None else setup.k
                try:
                    scores = kept.scores(name, (shared, seed, used), partial(draw.measure, choice))
                    runs[Arm.named(short_name(study.encoder), name, used), seed] = scores
                except MethodFailed as error:
                    failures[name] = error
            counter.update()
    if failures:
        raise ObverseError("\n".join(map(str, failures.values())))

    about = {
        "design": "comparison",
        "question": build.question,
        "seeds_vary": build.seeds_vary,
        "baseline": study.baseline,
        "score_on": study.score_on,
        "sources_sha256": digests,
    }
    records = [row for (arm, seed), scores in runs.items() for row in arm.records(seed, scores)]
    with atomic_folder(out) as folder:
        run_table(records).write_parquet(folder / "runs.parquet")
        (folder / "about.json").write_text(json.dumps(about, indent=1))


def refuse_unfit_methods(study: ComparisonStudy, build: Builder | Files) -> None:
    """Before any encoding, refuse a method of `study` that the data from `build` cannot serve."""
    choices = [parse_method(name, study.suite) for name in study.methods]
    for choice in (one for one in choices if one.outside):
        if "words" in choice.features or build(0, study.k[0]).setups[""].training.multi_label:
            raise ObverseError(
                f"The method {choice.outside} is given one label a row and the encoder's vectors, "
                "so it cannot be used with many labels a row or with word counts."
            )
    demanding = [one for one in choices if one.method not in ("original", "added", "recommended")]
    for seed, k in product(range(study.seeds), study.k) if demanding else ():
        setups = build(seed, k).setups
        for choice in demanding:
            setup = setups[choice.setup]
            pairs = setup.pairs.usable if setup.pairs else []
            answers = max(len(question.answers) for question in setup.training.questions)
            if need := unmet_need(choice.method, pairs, answers):
                raise ObverseError(
                    f"With seed {seed} and k = {k}, the method {choice.method!r} needs {need}. "
                    "Remove it from methods: 'recommended' has no such need."
                )


class _Draw:
    """One seed's data. Methods with one setup share a session, and so share their fits."""

    def __init__(self, data: SeedData, spec: TrainSpec, reader: str, project: Path) -> None:
        self.data, self._spec, self._reader, self._project = data, spec, reader, project
        self._sessions: dict[tuple[str, str], Session] = {}

    def measure(self, choice: Choice) -> dict[str, float]:
        """Train the chosen method, and return its metrics."""
        session = self._session(choice)
        if choice.outside:
            model = outside_model(choice.outside, self._project, session)
        else:
            model = session.model(choice.method, choice.strength)
        setup = self.data.setups[choice.setup]
        measure = setup.measure or self.data.measure
        metrics = measure(lambda texts: _predict(model, list(map(setup.prepare, texts))))
        if setup.held_out and not choice.outside:
            labels = session.answers[:, 0]
            said = session.held_out_answers(choice.method, choice.strength)[:, 0]
            right = class_accuracies(said == labels, labels)
            metrics[setup.held_out] = 100 * float(right.mean())
        return metrics

    def _session(self, choice: Choice) -> Session:
        if (key := (choice.setup, choice.features)) not in self._sessions:
            setup = self.data.setups[choice.setup]
            spec = self._spec.but(**setup.choices, features=choice.features)
            if spec.uses("reader"):
                spec = spec.but(reader_model=self._reader)
            inputs, _ = with_drafted_pairs(
                Inputs(setup.training, setup.pairs, (), setup.production), spec
            )
            self._sessions[key] = Session(inputs, spec)
        return self._sessions[key]


def _predict(model: Model, texts: Sequence[Record]) -> NDArray[Any]:
    return np.fromiter(model.questions.predictions(model.scores(texts)), object)
