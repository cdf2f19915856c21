"""Fine-tunes the editor: an adapter learns to restore the words that the editor would mask."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from obverse.editing.masked.adapter import Adapter
from obverse.editing.masked.editor import MaskedEditor
from obverse.errors import ObverseError
from obverse.language.english import plain
from obverse.language.sentences import split_sentences
from obverse.language.words import Draft
from obverse.progress import progress
from obverse.torch_training import Adam, seeded, share_done, train, warm_then_cool

_EPOCHS = 4
_BATCH_SIZE = 128
_LEARNING_RATE = 0.003
_SENTENCES_AT_ONCE = 256
_LEAST_SHRINKAGE, _USAGE_SCALE = 0.1, 3.0


def word_usage(texts: Sequence[str], labels: Sequence[int], classes: int) -> dict[str, list[float]]:
    """Each word's log-odds for each class, shrunk toward 0 and scaled like the critic's weights.

    Words whose odds chance could explain are left out.

    Args:
        texts: The corpus.
        labels: The index of each text's class.
        classes: The number of classes.
    """
    counts = [Counter[str]() for _ in range(classes)]
    for text, label in zip(texts, labels, strict=True):
        counts[label].update({plain(cell.old) for cell in Draft.of(text).cells})
    words = sorted(set().union(*counts))
    seen = np.array([[count[word] + 1 for count in counts] for word in words])
    odds = np.log(seen / seen.sum(axis=0))
    odds -= odds.mean(axis=1, keepdims=True)
    shrinkage = _LEAST_SHRINKAGE + np.sqrt((1 / seen).sum(axis=1, keepdims=True)) / (2 * classes)
    weights = _USAGE_SCALE * np.sign(odds) * np.maximum(np.abs(odds) - shrinkage, 0)
    return {
        word: row.round(2).tolist() for word, row in zip(words, weights, strict=True) if row.any()
    }


def tune(
    editor: MaskedEditor,
    texts: Sequence[str],
    labels: Sequence[int],
    sentences: int,
    seed: int = 0,
) -> Adapter:
    """Train an adapter. The masked language model stays frozen, and reads each sentence once.

    Args:
        editor: The editor whose masks and language model to train with.
        texts: The training texts.
        labels: The index of each text's class.
        sentences: The most sentences to train on.
        seed: Seeds the choice of sentences and the training.
    """
    model, classes = editor.unmask.model, len(editor.critic.prompts)
    known = {word: place for place, word in enumerate(model.words)}
    rng = np.random.default_rng(seed)
    labelled = [
        (s, label) for text, label in zip(texts, labels, strict=True) for s in split_sentences(text)
    ]
    chosen = [labelled[row] for row in rng.permutation(len(labelled))[:sentences]]
    features, answers = [], []
    with progress("Reading for the editor", len(chosen), "sentences") as counter:
        for start in range(0, len(chosen), _SENTENCES_AT_ONCE):
            part = chosen[start : start + _SENTENCES_AT_ONCE]
            moves = [(y, (y + int(rng.integers(1, classes))) % classes) for _, y in part]
            drafts, draft_labels = [], []
            for masking, (label, _) in zip(
                editor.maskings([Draft.of(s) for s, _ in part], moves), moves, strict=True
            ):
                words = {
                    p: plain(masking.draft.cells[p].old)
                    for p in masking.ranked[: len(masking.carriers) + 1]
                }
                if places := sorted(place for place, word in words.items() if word in known):
                    drafts.append(masking.draft.write(dict.fromkeys(places)))
                    draft_labels.append(label)
                    answers += [(known[words[place]], label) for place in places]
            features += [editor.unmask.features(drafts, draft_labels)] if drafts else []
            counter.update(len(part))
    if not answers:
        raise ObverseError("The editor finds no word to learn from: it writes English only.")
    inputs, (masked_words, mask_labels) = (
        torch.cat(features),
        torch.tensor(answers).to(model.device).T,
    )
    with seeded(seed):
        adapter = Adapter(inputs.shape[1], classes, word_usage(texts, labels, classes)).to(
            model.device
        )
    optimiser = Adam(adapter, _LEARNING_RATE, _LEARNING_RATE)

    def epoch(index: int, _: np.random.Generator) -> dict[str, float]:
        batches, total = torch.randperm(len(inputs)).split(_BATCH_SIZE), 0.0
        for number, batch in enumerate(batches):
            logits = model.logits(adapter(inputs[batch], mask_labels[batch]), capitals=False)
            loss = functional.cross_entropy(logits, masked_words[batch])
            optimiser.step(loss, warm_then_cool(share_done(index, _EPOCHS, number, len(batches))))
            total += loss.item()
        return {"loss": total / len(batches)}

    train(adapter, optimiser, epoch, _EPOCHS, seed, "Tuning the editor")
    return adapter
