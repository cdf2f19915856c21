"""A session's rows, pairs and edits as vectors, in their folds."""

from collections.abc import Sequence

import numpy as np

from obverse.cures.cure import Edits
from obverse.cures.penalty import SameLabelPairs, pair_weights
from obverse.encoding.features import Features
from obverse.encoding.sparse import stacked
from obverse.io.inputs import Inputs
from obverse.io.problems import text_key
from obverse.io.questions import Questions
from obverse.language.cleaning import Cleaning
from obverse.model.heads import Encoded
from obverse.model.validation import Folds, assign_folds, strata
from obverse.offsets.shift import Labels, VectorPairs, Vectors
from obverse.records import Pair, Record


def encode_inputs(
    inputs: Inputs, edits: Sequence[Edits], features: Features, cleaning: Cleaning, seed: int
) -> list[tuple[Encoded, Folds]]:
    """For each question, the vectors that heads are fitted to, and where each is held out.

    The questions share the vectors and the folds. Each has the pairs that change its answer.

    Args:
        inputs: The training rows and the pairs.
        edits: The changes that keep the label.
        features: Turns texts into vectors.
        cleaning: What to take out of the texts first.
        seed: Seeds the folds.
    """
    training, changing = inputs.training, inputs.pairs.usable if inputs.pairs else []
    given = changing + (inputs.pairs.same_label if inputs.pairs else [])
    questions, answers = training.questions, training.answers()
    rows = list(map(cleaning, training.texts))
    every = [p._replace(text=cleaning(p.text), revised=cleaning(p.revised)) for p in given]
    pairs, vectors = every[: len(changing)], features.encode(rows)

    def sides(texts: Sequence[tuple[Record, Record]]) -> tuple[Vectors, Vectors]:
        both = features.encode([text for pair in texts for text in pair]) if texts else vectors[:0]
        return both[::2], both[1::2]

    originals, revisions = sides([(p.text, p.revised) for p in pairs])
    old, new = pair_answers(pairs, questions)
    known = set(map(text_key, rows)) if pairs else set()
    outside = np.array([text_key(pair.text) not in known for pair in pairs], bool)
    penalised = []
    for one in edits:
        read = Cleaning() if one.uncleaned else cleaning
        original, revised = sides([(read(edit.text), read(edit.revised)) for edit in one.edits])
        penalised.append((original, revised, pair_weights(revised - original, one.penalty)))
    kept = questions.answers(edit.label for one in edits for edit in one.edits)
    if edits:
        before, after, weights = zip(*penalised, strict=True)
        same = SameLabelPairs(stacked(before), stacked(after), kept[:, 0], np.concatenate(weights))

    row_folds, pair_folds, _ = assign_folds(rows, strata(answers), every, seed)
    texts = [*training.texts, *(pair.text for pair in given)]
    fold_of = dict[Record | None, int](zip(texts, [*row_folds, *pair_folds], strict=True))
    edit_folds = [fold_of.get(edit.held_out_with, -1) for one in edits for edit in one.edits]
    found = []
    for at, question in enumerate(questions):
        changed = np.flatnonzero(old[:, at] != new[:, at])
        own = VectorPairs(originals, old[:, at], revisions, new[:, at]).take(changed)
        keeping = same._replace(label=kept[:, at]) if edits else None
        classes = len(question.answers)
        data = Encoded(vectors, answers[:, at], classes, own, outside[changed], None, keeping)
        found.append((data, Folds(row_folds, pair_folds[changed], np.array(edit_folds, np.int64))))
    return found


def pair_answers(pairs: Sequence[Pair], questions: Questions) -> tuple[Labels, Labels]:
    """The answers to the `questions` of the originals of `pairs`, and those of their revisions."""
    old = questions.answers(pair.label for pair in pairs)
    return old, questions.answers(pair.revised_label for pair in pairs)
