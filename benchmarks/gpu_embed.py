"""The encoder on a CUDA card, beside `SentenceTransformer.encode`."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from benchmarks import data
from benchmarks.kernels import encoder_operations
from benchmarks.timing import Record, Records, cold_cache, compared, interleave
from obverse.encoding.catalogue import describe, locate
from obverse.encoding.encoder import Encoder

# Width, layers and heads: those of e5-small, e5-base and roberta-large.
SHAPES = {"small": (384, 12, 12), "base": (768, 12, 12), "large": (1024, 24, 16)}
_ROUNDS = 3


def _peak() -> float:
    left, right = torch.randn(2, 8192, 8192, device="cuda", dtype=torch.bfloat16)
    runs = interleave({"": lambda _: [left @ right for _ in range(10)][-1][0, 0].item()}, 6)
    return 10 * 2 * 8192**3 / min(runs[""].seconds)


def random_encoder(folder: Path, width: int, layers: int, heads: int) -> Any:
    """A real tokenizer and random weights, which take as long as trained ones."""
    from transformers import BertConfig, BertModel

    unwanted = shutil.ignore_patterns("*.safetensors", "config.json")
    shutil.copytree(locate(describe(data.SMALL_ENCODER))[1], folder, ignore=unwanted)
    config = BertConfig(
        hidden_size=width,
        num_hidden_layers=layers,
        num_attention_heads=heads,
        intermediate_size=4 * width,
    )
    BertModel(config).save_pretrained(folder)
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": 512}))
    pooling = {"word_embedding_dimension": width, "pooling_mode_mean_tokens": True}
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(pooling))
    return config


def _embed(folder: Path, shape: tuple[int, int, int], peak: float) -> Record:
    """From texts to vectors on the host. Ours includes writing its cache."""
    from sentence_transformers import SentenceTransformer

    config, real = random_encoder(folder, *shape), data.reviews().texts * 2 + data.tweets().texts
    # Numbered, so that no round finds a text in the cache.
    rounds = [[f"{turn} {i} {text}" for i, text in enumerate(real)] for turn in range(_ROUNDS + 1)]
    plain = SentenceTransformer(str(folder), device="cuda")
    tuned = SentenceTransformer(str(folder), device="cuda").bfloat16()
    ours = Encoder(str(folder), "cuda")
    rivals: dict[str, Callable[[list[str]], Any]] = {
        "ours": lambda texts: ours.encode(texts, quiet=True),
        "default": plain.encode,
        "bfloat16, 128": lambda texts: tuned.encode(texts, batch_size=128),
        "bfloat16, 512": lambda texts: tuned.encode(texts, batch_size=512),
    }
    for encode in rivals.values():
        encode(rounds[-1][::4])

    def in_round(encode: Callable[[list[str]], Any]) -> Callable[[int], Any]:
        return lambda turn: encode(rounds[turn])

    runs = interleave({name: in_round(encode) for name, encode in rivals.items()}, _ROUNDS)
    cosine = float((runs["ours"].results[0] * runs["default"].results[0]).sum(axis=1).min())
    best = min(list(runs)[2:], key=lambda name: runs[name].median)
    lengths = list(map(len, ours.tokenise(rounds[0])))
    operations = encoder_operations(config.to_dict(), lengths)
    quality = {"least_cosine": cosine}
    return compared(
        runs["ours"],
        runs["default"],
        quality,
        cosine >= 0.99,
        against_tuned=compared(runs["ours"], runs[best], quality, cosine >= 0.99, peer=best),
        tokens_per_second=sum(lengths) / runs["ours"].median,
        share_of_peak=operations / runs["ours"].median / peak,
    )


def run() -> Records:
    peak = _peak()
    records: Records = {"gpu": {"card": torch.cuda.get_device_name(), "peak_tflops": peak / 1e12}}
    with TemporaryDirectory() as folder, cold_cache():
        for name, shape in SHAPES.items():
            records[f"gpu_embed_{name}"] = _embed(Path(folder, name), shape, peak)
    return records
