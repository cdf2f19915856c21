"""The editor's denoiser: a pretrained masked language model that fills gaps with whole words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from obverse.aliases import renamed_arguments
from obverse.encoding import kernels
from obverse.encoding.batches import token_batches
from obverse.encoding.cores import on_each_core, shared_budget
from obverse.encoding.linear import Linear, linear_of_any_width
from obverse.encoding.padding_free import Layer, PackedTransformer, can_pack
from obverse.encoding.pretrained import load_pretrained, mixed_precision
from obverse.errors import ObverseError

Gapped = tuple[str, ...]
"""The text before, between and after its masks."""

_MOST_TOKENS = 500
_LEAST_LETTERS = 2


class MaskedModel:
    """`words` are those that it can write: lower case, alphabetic, and one token long.

    With `allow_int8`, it multiplies in int8 where the CPU can, which is exact enough to rank words.
    """

    @renamed_arguments(rough="allow_int8")
    def __init__(self, name: str, device: str = "cpu", allow_int8: bool = False) -> None:
        self.name, self.device = name, device
        tokenizer, model = load_pretrained("AutoModelForMaskedLM", name, device)
        config = model.config.to_dict()
        if config["model_type"] not in ("bert", "roberta"):
            raise ObverseError(f"The editor needs a BERT or a RoBERTa, and {name!r} is neither.")
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a user's "<mask>" is only text
        self._marks = tokenizer.cls_token_id, tokenizer.mask_token_id, tokenizer.sep_token_id

        start = self._tokenizer.encode("a", add_special_tokens=False).ids
        spelled = self._tokenizer.decode_batch([[*start, i] for i in range(len(tokenizer))])
        whole = {text[2:]: i for i, text in enumerate(spelled) if text.startswith("a ")}
        self.words = [w for w in whole if w.isalpha() and w.islower() and len(w) >= _LEAST_LETTERS]
        lower = torch.tensor([whole[word] for word in self.words])
        upper = torch.tensor([whole.get(word.capitalize(), whole[word]) for word in self.words])

        model.requires_grad_(False)
        output = model.get_output_embeddings()
        self._spellings = [(output.weight[ids], output.bias[ids]) for ids in (lower, upper)]
        self._table = model.get_input_embeddings().weight
        self._centre = self._table[lower].mean(dim=0)
        self._meanings = functional.normalize(self._table[lower] - self._centre)
        self._head = model.lm_head if config["model_type"] == "roberta" else model.cls.predictions
        self._head.decoder = nn.Identity()
        self._body = model.base_model
        self._spellers: list[Layer] = [Linear(*spelling) for spelling in self._spellings]
        if device == "cpu" and can_pack(config):
            precision = ("int8" if allow_int8 else "int16") if kernels.available() else "float32"
            self._body = PackedTransformer(config, model.base_model.state_dict(), precision)
            if allow_int8:
                self._spellers = [_on_all_cores(*parts, precision) for parts in self._spellings]

    def features(self, texts: Sequence[Gapped]) -> Tensor:
        """One row for each mask, text after text. Equal texts are read once."""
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
        """Over `words`. With `capitals`, a word counts as its likelier spelling."""
        learning = features.requires_grad
        lower, upper = [Linear(*parts) for parts in self._spellings] if learning else self._spellers
        return lower(features).maximum(upper(features)) if capitals else lower(features)

    def likeness(self, words: Sequence[str]) -> Tensor:
        """The cosine of each of these to each of `words`. Antonyms are alike, as synonyms are."""
        rows = {word: row for row, word in enumerate(dict.fromkeys(words))}
        pieces = self._tokenizer.encode_batch([f" {w.lower()}" for w in rows], False, False)
        vectors = [
            self._table[piece.ids].mean(dim=0) if word and piece.ids else self._centre
            for word, piece in zip(rows, pieces, strict=True)
        ]
        cosines = functional.normalize(torch.stack(vectors) - self._centre) @ self._meanings.T
        return cosines[[rows[word] for word in words]]

    def _tokens(self, text: Gapped) -> list[int]:
        first, mask, last = self._marks
        parts = [*(part.rstrip() for part in text[:-1]), text[-1]]
        tokens = [first]
        for part in parts:
            ids = self._tokenizer.encode(part, add_special_tokens=False).ids
            tokens += [*ids[: max(0, _MOST_TOKENS // len(parts) - 1)], mask]
        return [*tokens[:-1], last]

    @torch.no_grad()
    def _read(self, tokens: list[list[int]]) -> Tensor:
        rows, mask = [torch.tensor(ids) for ids in tokens], self._marks[1]
        if isinstance(self._body, PackedTransformer):
            return self._body(tokens, (torch.cat(rows) == mask).nonzero()[:, 0])
        padded = nn.utils.rnn.pad_sequence(rows, True, -1).to(self.device)
        with mixed_precision(self.device):
            states = self._body(padded.clamp_min(0), attention_mask=padded >= 0).last_hidden_state
        return states[padded == mask].float()


def _on_all_cores(weight: Tensor, bias: Tensor, precision: str) -> Layer:
    """A frozen layer of any width, whose rows are shared out among the cores."""
    layer = linear_of_any_width(weight, bias, precision)

    def apply(inputs: Tensor) -> Tensor:
        return torch.cat(list(on_each_core(layer, inputs.chunk(torch.get_num_threads()))))

    return apply
