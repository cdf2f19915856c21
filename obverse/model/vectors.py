"""A session's rows, pairs and edits as vectors, in their folds."""

from collections.abc import Sequence

import numpy as np

from obverse.cures.cure import Edits
from obverse.cures.penalty import SameLabelPairs, pair_weights
from obverse.encoding.features import Features
from obverse.io.inputs import Inputs
from obverse.io.problems import text_key
from obverse.language.cleaning import Cleaning
from obverse.model.heads import Encoded
from obverse.model.validation import Folds, assign_folds
from obverse.offsets.shift import VectorPairs, Vectors
from obverse.records import Record


def encode_inputs(
    inputs: Inputs, edits: Sequence[Edits], features: Features, cleaning: Cleaning, seed: int
) -> tuple[Encoded, Folds]:
    """The vectors that heads are fitted to, and where each is held out.

    Args:
        inputs: The training rows and the pairs.
        edits: The changes that keep the label.
        features: Turns texts into vectors.
        cleaning: What to take out of the texts first.
        seed: Seeds the folds.
    """
    training, changing = inputs.training, inputs.pairs.usable if inputs.pairs else []
    given = changing + (inputs.pairs.same_label if inputs.pairs else [])
    rows = list(map(cleaning, training.texts))
    every = [p._replace(text=cleaning(p.text), revised=cleaning(p.revised)) for p in given]
    pairs, vectors = every[: len(changing)], features.encode(rows)

    def sides(texts: Sequence[tuple[Record, Record]]) -> tuple[Vectors, Vectors]:
        both = features.encode([text for pair in texts for text in pair])
        both = both.reshape(len(texts), 2, vectors.shape[1])
        return both[:, 0], both[:, 1]

    originals, revisions = sides([(p.text, p.revised) for p in pairs])
    old, new = np.array([(p.label, p.revised_label) for p in pairs], int).reshape(-1, 2).T
    known = set(map(text_key, rows)) if pairs else set()
    penalised = []
    for one in edits:
        read = Cleaning() if one.uncleaned else cleaning
        original, revised = sides([(read(edit.text), read(edit.revised)) for edit in one.edits])
        labels = np.array([edit.label for edit in one.edits])
        penalised.append((original, revised, labels, pair_weights(revised - original, one.penalty)))
    data = Encoded(
        vectors,
        training.classes,
        len(training.counts),
        VectorPairs(originals, old, revisions, new),
        np.array([text_key(pair.text) not in known for pair in pairs], bool),
        None,
        SameLabelPairs(*map(np.concatenate, zip(*penalised, strict=True))) if edits else None,
    )

    row_folds, pair_folds, _ = assign_folds(rows, data.labels, every, seed)
    texts = [*training.texts, *(pair.text for pair in given)]
    fold_of = dict[Record | None, int](zip(texts, [*row_folds, *pair_folds], strict=True))
    edit_folds = [fold_of.get(edit.held_out_with, -1) for one in edits for edit in one.edits]
    return data, Folds(row_folds, pair_folds[: len(pairs)], np.array(edit_folds, np.int64))
