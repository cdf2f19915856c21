"""ConDA (Kobayashi 2018), with a pretrained masked language model prompted by a label word."""

from collections.abc import Sequence

import numpy as np
import torch

from obverse.encoding.batches import token_batches
from obverse.encoding.pretrained import load_pretrained
from obverse.progress import progress
from obverse.research.dca.vocabulary import Sentence
from obverse.torch_training import seeded

_RESAMPLED_SHARE = 0.25
_WORDS_IN_A_BATCH = 768
_MAX_WORDS = 200


@torch.inference_mode()
def conda(
    sentences: Sequence[Sentence], label_words: Sequence[str], model: str, device: str = "cpu"
) -> list[list[str]]:
    """Replace about a quarter of each sentence's words by whole words sampled from the model.

    Args:
        sentences: The sentences to rewrite.
        label_words: For each sentence, a word that names its label, such as "great".
        model: The name or folder of a masked language model.
        device: Where the model runs.
    """
    tokenizer, network = load_pretrained("AutoModelForMaskedLM", model, device)
    # Only a whole word is spelled with a space before it, in WordPiece and in byte-level BPE.
    start = tokenizer.tokenize("a")
    spelled = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
    words = [tokenizer.convert_tokens_to_string([*start, token])[1:] for token in spelled]
    not_whole_word = torch.tensor([not (word[:1] == " " and word[1:].isalpha()) for word in words])
    written = [[word.replace(tokenizer.mask_token, "mask") for word in s] for s in sentences]
    with seeded(0) as rng, progress("Resampling words", len(sentences), "sentences") as counter:
        for batch in token_batches(list(map(len, sentences)), _WORDS_IN_A_BATCH):
            slots = []
            for row in batch:
                chosen = rng.random(min(len(written[row]), _MAX_WORDS)) < _RESAMPLED_SHARE
                for place in np.flatnonzero(chosen):
                    written[row][place] = tokenizer.mask_token
                    slots.append((row, place))
            texts = [f"{label_words[row]}: {' '.join(written[row][:_MAX_WORDS])}" for row in batch]
            inputs = tokenizer(texts, padding=True, return_tensors="pt").to(device)
            logits = network(**inputs).logits[inputs.input_ids == tokenizer.mask_token_id]
            logits = logits.cpu()[:, : len(words)].masked_fill(not_whole_word, -torch.inf)
            tokens = logits.softmax(dim=-1).multinomial(1)[:, 0]
            for (row, place), token in zip(slots, tokens, strict=True):
                written[row][place] = words[token].strip().lower()
            counter.update(len(batch))
    return written
