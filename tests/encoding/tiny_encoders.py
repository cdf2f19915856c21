"""Encoders with random weights and tiny vocabularies, saved by sentence-transformers."""

import json
import string
from functools import reduce

import torch
from tokenizers.pre_tokenizers import ByteLevel

WIDTH, LIMIT = 32, 24
DELETE = object()


def make_tokenizer(family):
    from transformers import BertTokenizer, RobertaTokenizer

    if family == "bert":
        letters = [*string.ascii_letters, *"éÉ.,<>[]好香"]
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters]
        tokens += [f"##{letter}" for letter in letters]
        return BertTokenizer({token: number for number, token in enumerate(tokens)})
    tokens = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet()), "in", "Ġd"]
    merges = [("i", "n"), ("Ġ", "d")]
    return RobertaTokenizer({token: number for number, token in enumerate(tokens)}, merges)


def save_encoder(folder, family, *later_modules):
    """A transformer with mean pooling, then `later_modules`, and a limit of `LIMIT` tokens."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Pooling, Transformer
    from transformers import AutoConfig, AutoModel

    tokenizer = make_tokenizer(family)
    config = AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer) + 4,
        hidden_size=WIDTH,
        intermediate_size=48,
        num_attention_heads=2,
        num_hidden_layers=2,
        max_position_embeddings=64,
        initializer_range=0.3,
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder / "parts")
    tokenizer.save_pretrained(folder / "parts")
    modules = [Transformer(str(folder / "parts"), max_seq_length=LIMIT), Pooling(WIDTH)]
    model = SentenceTransformer(modules=[*modules, *later_modules], device="cpu")
    model.save(str(folder / "encoder"), create_model_card=False)
    return folder / "encoder"


def change(folder, changes):
    """Apply {file: {"a/b": value}}, where "a/b" is a path into that JSON file."""
    for name, settings in changes.items():
        path = folder / name
        content = json.loads(path.read_bytes()) if path.exists() else {}
        for address, value in settings.items():
            *parents, key = (int(part) if part.isdigit() else part for part in address.split("/"))
            holder = reduce(lambda outer, part: outer[part], parents, content)
            if value is DELETE:
                del holder[key]
            else:
                holder[key] = value
        path.write_text(json.dumps(content))
    return folder
