"""Which of the user's rows a cure trains on, and which it is judged on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from obverse.cures.cure import Cure, Rng, weights_of
from obverse.cures.production import ProductionRows
from obverse.cures.registry import cures_of
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.pairs import Pairs
from obverse.io.production import Production
from obverse.io.questions import Questions, each_label
from obverse.language.near_duplicates import near_duplicates
from obverse.model.validation import FOLDS, assign_folds, strata
from obverse.records import Pair
from obverse.spec import TrainSpec
from obverse.tuning.lessons import without_shortcuts
from obverse.tuning.sampling import in_their_shares

Marks = NDArray[np.bool_]

_MOST_HELD_OUT, _FEWEST_OF_A_CLASS, _FEWEST_BALANCED = 1000, 20, 10


class Split(NamedTuple):
    """The user's rows in three parts. No text, nor a near-duplicate, is trained on and held out.

    Attributes:
        taught: The rows, pairs and production rows to train on.
        own: The test files, or else held-out rows of the training file.
        wanted: Held-out production rows and pairs, on which the cure is meant to gain.
        has_tests: Whether `own` are test files.
    """

    taught: Inputs
    own: list[Examples]
    wanted: list[Examples]
    has_tests: bool = False


def split(inputs: Inputs, spec: TrainSpec, max_rows: int) -> Split:
    """Hold out a fifth of the labelled production rows, of the pairs, and of the training rows.

    Args:
        inputs: All that the user gave. With test files, no training row needs to be held out.
        spec: Names the cures, and seeds the choice.
        max_rows: About how many of the training rows to keep for training.
    """
    if inputs.production and not ProductionRows(spec, inputs).can_judge:
        inputs = replace(inputs, production=None)
    rows, pairs, rng = inputs.training, inputs.every_pair, np.random.default_rng(spec.seed)
    production = inputs.production.examples if inputs.production else Examples("")
    cures = cures_of(spec, inputs)
    held, of_production, of_pairs = _held_out(inputs, production, cures, spec.seed)

    kept = _with_every_label(rows, _sample(rows, np.flatnonzero(~held), max_rows, rng))
    taught, held[kept] = Inputs(rows.take(kept)), False
    wanted = []
    if inputs.production:
        known = production.take(np.flatnonzero(~of_production).tolist())
        taught = replace(taught, production=Production(known.name, known.texts, known.labels))
        wanted.append(_named(production.take(np.flatnonzero(of_production).tolist())))
    if inputs.pairs:
        left = [pair for pair, is_held in zip(pairs, of_pairs, strict=True) if not is_held]
        taught = replace(taught, pairs=_as_pairs(inputs.pairs.name, left))
        out = [pair for pair, is_held in zip(pairs, of_pairs, strict=True) if is_held]
        wanted.append(_named(_sides(inputs.pairs.name, out, rows.questions)))
    wanted = [part for part in wanted if part.texts]
    if inputs.tests:
        return Split(taught, list(inputs.tests), wanted, has_tests=True)
    places = _as_weighted(np.flatnonzero(held), cures, strata(rows.answers()), rng)
    return Split(taught, [_named(rows.take(_sample(rows, places, _MOST_HELD_OUT, rng)))], wanted)


def _held_out(
    inputs: Inputs, production: Examples, cures: Sequence[Cure], seed: int
) -> tuple[Marks, Marks, Marks]:
    """Which training rows, `production` rows and pairs are not to be trained on."""
    rows, bare = inputs.training, partial(without_shortcuts, cures=cures)
    classes = strata(np.r_[rows.answers(), production.answers(rows.questions)])
    pairs = [p._replace(text=bare(p.text), revised=bare(p.revised)) for p in inputs.every_pair]
    sides = [text for pair in pairs for text in (pair.text, pair.revised)]
    texts = [*map(bare, rows.texts), *map(bare, production.texts), *sides]
    count, end = len(rows.texts), len(classes)
    # Production's classes are dealt out by themselves, so that each fold has its share of them.
    size = classes.max() + 1
    kinds = np.r_[classes[:count], size + classes[count:], np.full(len(sides), 2 * size)]
    folds = assign_folds(texts, kinds, pairs, seed).rows
    # Production rows and pairs are scarce, so the fold that has the fewest is taken.
    held = folds == np.bincount(folds[count:], minlength=FOLDS).argmin()
    if inputs.tests:
        links = np.array(near_duplicates(texts), np.int64).reshape(-1, 2)
        held[:count] &= np.isin(np.arange(count), links[links[:, 1] >= count, 0])
    held[:count] &= np.isin(classes[:count], classes[:count][~held[:count]])  # each class must stay
    return held[:count], held[count:end], held[end::2]


def _sample(rows: Examples, places: NDArray[np.int64], most: int, rng: Rng) -> list[int]:
    """About the `most` of these `places` among the `rows`."""
    kept = in_their_shares(strata(rows.answers())[places], most, _FEWEST_OF_A_CLASS, rng)
    return list(places[kept].tolist())


def _with_every_label(rows: Examples, places: list[int]) -> list[int]:
    """The `places`, and a row of each label that they lack, since pairs give labels by number."""
    lacking = rows.counts.keys() - rows.take(places).counts.keys()
    having = {y: at for at, row in enumerate(rows.labels) for y in each_label(row) if y in lacking}
    return sorted({*places, *having.values()})


def _as_weighted(
    places: NDArray[np.int64], cures: Sequence[Cure], classes: NDArray[np.int64], rng: Rng
) -> NDArray[np.int64]:
    """Those `places` that are left if a row's chance to stay follows the weights of the `cures`.

    Rows as they came would favour a model that leans on the column to balance by.
    """
    if not len(places):
        return places
    weights = weights_of(cures, places, classes[places])
    largest = np.zeros(classes.max() + 1)
    np.maximum.at(largest, classes[places], weights)
    kept = places[rng.random(len(places)) * largest[classes[places]] < weights]
    return kept if len(kept) >= _FEWEST_BALANCED else places


def _as_pairs(name: str, pairs: Sequence[Pair]) -> Pairs:
    changing = [pair for pair in pairs if pair.label != pair.revised_label]
    return Pairs(name, changing, same_label=[p for p in pairs if p.label == p.revised_label])


def _sides(name: str, pairs: Sequence[Pair], questions: Questions) -> Examples:
    rows = Examples(name)
    for pair in pairs:
        rows.add(pair.row, pair.text, questions.name(pair.label))
        rows.add(pair.row, pair.revised, questions.name(pair.revised_label))
    return rows


def _named(rows: Examples) -> Examples:
    return replace(rows, name=f"the held-out part of {rows.name}", problems=[])
