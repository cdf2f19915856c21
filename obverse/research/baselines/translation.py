"""Sequence-to-sequence models: prompted rewriting, and back-translation (Sennrich et al. 2016)."""

from collections.abc import Sequence

import torch

from obverse.encoding.batches import token_batches
from obverse.encoding.pretrained import load_pretrained, mixed_precision
from obverse.progress import progress

_TOKENS_IN_A_BATCH = 8192
_MOST_TOKENS = 512


class Rewriter:
    """Greedy decoding, in batches of about one length."""

    def __init__(self, model: str, device: str = "cpu") -> None:
        self.device = device
        self.tokenizer, self.model = load_pretrained("AutoModelForSeq2SeqLM", model, device)

    @torch.inference_mode()
    def __call__(self, prompts: Sequence[str], growth: float = 1.3) -> list[str]:
        """An answer for each prompt, of at most `growth` times its tokens."""
        tokens = self.tokenizer(list(prompts), truncation=True, max_length=_MOST_TOKENS).input_ids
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
    """Each text after passing through every model in turn. Marian models take an empty prompt."""
    written = list(texts)
    for model, prompt in zip(models, prompts, strict=True):
        written = Rewriter(model, device)([prompt + text for text in written])
    return written
