"""Sequence-to-sequence models: prompted rewriting, and back-translation (Sennrich et al. 2016)."""

from collections.abc import Sequence

import torch

from obverse.encoding.batches import token_batches
from obverse.encoding.pretrained import load_pretrained, mixed_precision
from obverse.progress import progress

_TOKENS_IN_A_BATCH = 8192
_MAX_TOKENS = 512


class Rewriter:
    """Answers prompts by greedy decoding, with the sequence-to-sequence `model` on `device`."""

    def __init__(self, model: str, device: str) -> None:
        self.device = device
        self.tokenizer, self.model = load_pretrained("AutoModelForSeq2SeqLM", model, device)

    @torch.inference_mode()
    def __call__(self, prompts: Sequence[str], growth: float = 1.3) -> list[str]:
        """Answer `prompts`, in at most `growth` times the tokens of a batch's longest prompt."""
        tokens = self.tokenizer(list(prompts), truncation=True, max_length=_MAX_TOKENS).input_ids
        written = [""] * len(prompts)
        with progress("Rewriting", len(prompts), "texts") as counter, mixed_precision(self.device):
            for batch in token_batches(list(map(len, tokens)), _TOKENS_IN_A_BATCH):
                rows = {"input_ids": [tokens[row] for row in batch]}
                answers = self.model.generate(
                    **self.tokenizer.pad(rows, return_tensors="pt").to(self.device),
                    max_new_tokens=int(growth * len(tokens[batch[0]])),
                    do_sample=False,
                    num_beams=1,
                )
                texts = self.tokenizer.batch_decode(answers, skip_special_tokens=True)
                for row, text in zip(batch, texts, strict=True):
                    written[row] = text
                counter.update(len(batch))
        return written


def back_translate(
    texts: Sequence[str], models: Sequence[str], prompts: Sequence[str], device: str = "cpu"
) -> list[str]:
    """Pass each text through several translation models in turn.

    Args:
        texts: The texts to paraphrase.
        models: The models' names or folders, such as English to German and then back.
        prompts: What to put before the text, for each model. Marian models take an empty one.
        device: Where the models run.
    """
    written = list(texts)
    for model, prompt in zip(models, prompts, strict=True):
        written = Rewriter(model, device)([prompt + text for text in written])
    return written
