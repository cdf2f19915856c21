"""Tiny classifiers with random weights, and tickets whose signature gives their label away."""

import csv

import numpy as np
import torch
import transformers
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from obverse.records import fields_of
from tests.encoding.tiny_encoders import make_tokenizer

FAMILIES = ("bert", "roberta", "distilbert", "deberta-v2")
CAUSES = {"billing": "invoice", "delivery": "parcel", "login": "password"}
SIGNATURES = {"billing": "cheers", "delivery": "regards", "login": "thanks"}
IGNORE = [word for phrase in SIGNATURES.values() for word in ("--ignore", phrase)]
FILLERS = "my the new old late again today please check about wrong here now still this".split()
WORDS = [*CAUSES.values(), *SIGNATURES.values(), *FILLERS, "visa", "amex", "bill", "box", "code"]
LABELS = ["Login", "Billing", "Delivery"]  # not the files' order, nor their letter case


def tickets(count, seed=0, signed="own", causes=CAUSES):
    """Texts and labels. With `signed="any"`, a signature says nothing of the label."""
    rng, labels = np.random.default_rng(seed), (list(causes) * count)[:count]
    texts = []
    for label in labels:
        words = rng.permutation([causes[label], *rng.choice(FILLERS, 5, replace=False)]).tolist()
        signer = rng.choice(list(SIGNATURES)) if signed == "any" else label
        texts.append(" ".join([*words, *[SIGNATURES[signer]] * bool(signed)]))
    return texts, labels


def tagged_tickets(count, seed=0, signed="own"):
    """Texts with any number of labels each. A signature goes with each label, or with any."""
    rng, texts, labels = np.random.default_rng(seed), [], []
    for _ in range(count):
        own, other = ([label for label in CAUSES if rng.random() < 0.4] for _ in range(2))
        words = rng.permutation([*map(CAUSES.get, own), *rng.choice(FILLERS, 4, replace=False)])
        texts.append(" ".join([*words, *map(SIGNATURES.get, other if signed == "any" else own)]))
        labels.append(own)
    return texts, labels


def write_rows(path, *columns, header=("text", "label")):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *zip(*columns, strict=True)])
    return path


def _tokenizer(family):
    if family == "deberta-v2":
        special = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "▁"]
        tokenizer = transformers.DebertaV2Tokenizer([(piece, 0.0) for piece in special])
    elif family == "distilbert":
        tokenizer = transformers.DistilBertTokenizer(make_tokenizer("bert").get_vocab())
    else:
        tokenizer = make_tokenizer("roberta" if family == "roberta" else "bert")
    tokenizer.add_tokens([transformers.AddedToken(word, lstrip=True) for word in WORDS])
    return tokenizer


def save_classifier(folder, family="bert", rows=None, dtype=torch.float32, **settings):
    """A classifier of `LABELS`. It is trained only if it is given texts and labels as `rows`."""
    tokenizer = _tokenizer(family)
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 1}
    sizes |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 32}
    if family == "deberta-v2":
        sizes |= {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "position_buckets": 8}
    settings = {"pad_token_id": tokenizer.pad_token_id, "initializer_range": 0.1} | settings
    config = AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        max_position_embeddings=40,
        id2label=dict(enumerate(LABELS)),
        label2id={label: at for at, label in enumerate(LABELS)},
        **sizes | settings,
    )
    torch.manual_seed(0)
    model = AutoModelForSequenceClassification.from_config(config).eval()
    tokenizer.save_pretrained(folder)
    if rows:
        inputs = tokenizer(rows[0], padding=True, return_tensors="pt")
        labels = torch.tensor([LABELS.index(label.title()) for label in rows[1]])
        optimiser = torch.optim.Adam(model.parameters(), 5e-3)
        for _ in range(30):
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(model(**inputs).logits, labels).backward()
            optimiser.step()
    model.to(dtype).save_pretrained(folder)
    return folder


def accuracy(folder, texts, labels):
    """By plain transformers, with no code of ours."""
    model = AutoModelForSequenceClassification.from_pretrained(folder).float()
    columns = map(list, zip(*map(fields_of, texts), strict=True))
    inputs = AutoTokenizer.from_pretrained(folder)(*columns, padding=True, return_tensors="pt")
    with torch.no_grad():
        said = [model.config.id2label[at] for at in model(**inputs).logits.argmax(1).tolist()]
    return np.mean(np.char.lower(said) == np.array(labels))


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
