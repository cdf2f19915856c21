"""The editor's denoiser: a pretrained masked language model that fills gaps with whole words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from obverse.encoding.batches import token_batches
from obverse.encoding.cores import on_each_core, shared_budget
from obverse.encoding.fast import kernels
from obverse.encoding.fast.architectures import can_pack
from obverse.encoding.fast.linear import Linear, linear_of_any_width
from obverse.encoding.fast.padding_free import Layer, PackedTransformer
from obverse.encoding.pretrained import load_pretrained, mixed_precision
from obverse.errors import ObverseError

Gapped = tuple[str, ...]
"""A masked text, as the pieces before, between and after its masks."""

_MOST_TOKENS = 500
_LEAST_LETTERS = 2


class MaskedModel:
    """A BERT or RoBERTa that scores whole words for the masks in a text.

    Args:
        name: The model's name on Hugging Face, or its folder.
        device: The torch device to run it on.
        allow_int8: Whether to multiply in int8 where the CPU can, which is faster and exact enough
            to rank words.

    Attributes:
        words: The words that it can write: lower case, alphabetic, and one token long.
    """

    def __init__(self, name: str, device: str = "cpu", allow_int8: bool = False) -> None:
        self.name, self.device = name, device
        tokenizer, model = load_pretrained("AutoModelForMaskedLM", name, device)
        config = model.config.to_dict()
        if config["model_type"] not in ("bert", "roberta"):
            raise ObverseError(
                f"The editor needs a BERT or RoBERTa model, and {name!r} is not one."
            )
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a user's "<mask>" is only text
        self._special_ids = tokenizer.cls_token_id, tokenizer.mask_token_id, tokenizer.sep_token_id

        # A token is a whole word if, decoded after "a", it starts with a space.
        start = self._tokenizer.encode("a", add_special_tokens=False).ids
        spelled = self._tokenizer.decode_batch([[*start, i] for i in range(len(tokenizer))])
        whole = {text[2:]: i for i, text in enumerate(spelled) if text.startswith("a ")}
        self.words = [w for w in whole if w.isalpha() and w.islower() and len(w) >= _LEAST_LETTERS]
        lower = torch.tensor([whole[word] for word in self.words])
        upper = torch.tensor([whole.get(word.capitalize(), whole[word]) for word in self.words])

        model.requires_grad_(False)
        output = model.get_output_embeddings()
        self._output_weights = [(output.weight[ids], output.bias[ids]) for ids in (lower, upper)]
        self._embeddings = model.get_input_embeddings().weight
        self._centre = self._embeddings[lower].mean(dim=0)
        self._word_directions = functional.normalize(self._embeddings[lower] - self._centre)
        self._head = model.lm_head if config["model_type"] == "roberta" else model.cls.predictions
        self._head.decoder = nn.Identity()
        self._body = model.base_model
        self._output_layers: list[Layer] = [Linear(*parts) for parts in self._output_weights]
        if device == "cpu" and can_pack(config):
            precision = ("int8" if allow_int8 else "int16") if kernels.available() else "float32"
            self._body = PackedTransformer(config, model.base_model.state_dict(), precision)
            if allow_int8:
                self._output_layers = [
                    _on_all_cores(*parts, precision) for parts in self._output_weights
                ]

    def features(self, texts: Sequence[Gapped]) -> Tensor:
        """The input of the output layer at each mask of the `texts`, in order."""
        distinct = list(dict.fromkeys(texts))
        tokens = list(map(self._tokens, distinct))
        packed = isinstance(self._body, PackedTransformer)
        lengths = list(map(len, tokens))
        batches = list(token_batches(lengths, shared_budget(lengths, 512) if packed else 16384))
        run = (on_each_core if packed else map)(
            self._read, ([tokens[i] for i in b] for b in batches)
        )
        found: dict[Gapped, Tensor] = {}
        for batch, states in zip(batches, run, strict=True):
            parts = states.split([len(distinct[index]) - 1 for index in batch])
            found.update(zip((distinct[index] for index in batch), parts, strict=True))
        return self._head(torch.cat([found[text] for text in texts]))

    def logits(self, features: Tensor, capitals: bool = True) -> Tensor:
        """The logit of each of `self.words`, for each mask.

        Args:
            features: One row for each mask, from `features`.
            capitals: Whether a word takes the logit of its capitalised form where that is higher.
        """
        training = features.requires_grad
        # Gradients do not flow through the C kernels.
        layers = [Linear(*parts) for parts in self._output_weights]
        lower, upper = layers if training else self._output_layers
        return lower(features).maximum(upper(features)) if capitals else lower(features)

    def likeness(self, words: Sequence[str]) -> Tensor:
        """The cosine between the embeddings of each of `words` and each of `self.words`.

        It is high for antonyms as well as for synonyms.
        """
        rows = {word: row for row, word in enumerate(dict.fromkeys(words))}
        pieces = self._tokenizer.encode_batch([f" {w.lower()}" for w in rows], False, False)
        vectors = [
            self._embeddings[piece.ids].mean(dim=0) if word and piece.ids else self._centre
            for word, piece in zip(rows, pieces, strict=True)
        ]
        cosines = (
            functional.normalize(torch.stack(vectors) - self._centre) @ self._word_directions.T
        )
        return cosines[[rows[word] for word in words]]

    def _tokens(self, text: Gapped) -> list[int]:
        first, mask, last = self._special_ids
        parts = [*(part.rstrip() for part in text[:-1]), text[-1]]
        tokens = [first]
        for part in parts:
            ids = self._tokenizer.encode(part, add_special_tokens=False).ids
            tokens += [*ids[: max(0, _MOST_TOKENS // len(parts) - 1)], mask]
        return [*tokens[:-1], last]

    @torch.no_grad()
    def _read(self, tokens: list[list[int]]) -> Tensor:
        rows, mask = [torch.tensor(ids) for ids in tokens], self._special_ids[1]
        if isinstance(self._body, PackedTransformer):
            return self._body(tokens, (torch.cat(rows) == mask).nonzero()[:, 0])
        padded = nn.utils.rnn.pad_sequence(rows, True, -1).to(self.device)
        with mixed_precision(self.device):
            states = self._body(padded.clamp_min(0), attention_mask=padded >= 0).last_hidden_state
        return states[padded == mask].float()


def _on_all_cores(weight: Tensor, bias: Tensor, precision: str) -> Layer:
    """A frozen linear layer of any width that splits its input rows among the cores."""
    layer = linear_of_any_width(weight, bias, precision)

    def apply(inputs: Tensor) -> Tensor:
        return torch.cat(list(on_each_core(layer, inputs.chunk(torch.get_num_threads()))))

    return apply
