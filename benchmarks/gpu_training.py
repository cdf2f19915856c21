"""Training at the `paper` preset's sizes on a CUDA card, with diffusion beside plain torch."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from benchmarks import data
from benchmarks.gpu_embed import SHAPES, random_encoder
from benchmarks.timing import Record, Records, compared, interleave
from obverse.pipeline.settings import read_yaml
from obverse.research.dca.diffusion.generator import Generator
from obverse.research.dca.diffusion.loss import denoise
from obverse.research.dca.diffusion.schedule import add_noise
from obverse.research.dca.paradigms.candidates import draw_uniformly
from obverse.research.dca.predictors.bert import BertPredictor
from obverse.research.dca.predictors.lstm import LstmPredictor
from obverse.research.dca.predictors.predictor import Predictor
from obverse.research.dca.vocabulary import PADDING, Vocabulary
from obverse.research.settings.diffusion import BertSettings, GeneratorSettings, PredictorSettings
from obverse.torch_training import seeded, shuffled_batches, warm_then_cool

_EPOCHS, _WORDS, _PREDICTOR_ROWS = 5, 50, 1280


def _paper(section: str, **changes: Any) -> dict[str, Any]:
    trees = (read_yaml(data.ROOT / name) for name in ("params.yaml", "presets/paper.yaml"))
    default, paper = (tree["studies"]["diffusion"]["sst2"][section] for tree in trees)
    return default | paper | changes


def _sentences(split: str) -> list[list[str]]:
    return [text.split()[:_WORDS] for text in data.sst2(split).texts]


def _plain_fit(generator: Generator, sentences: list[list[str]]) -> None:
    """The same network, autocast and batches, with dense embeddings and a full rounding head."""
    network, settings = generator.denoiser.train(), generator.settings
    network.embedding.sparse = network.source.sparse = False
    tables = [network.embedding.weight, network.source.weight]
    others = [p for p in network.parameters() if all(p is not table for table in tables)]
    groups: list[dict[str, Any]] = [
        {"params": others},
        {"params": tables, "lr": settings.embedding_learning_rate},
    ]
    optimiser = torch.optim.Adam(groups, settings.learning_rate, fused=True)
    candidates, rng = generator.candidates, np.random.default_rng(0)
    lengths = list(map(len, sentences))
    batches = [
        b for _ in range(_EPOCHS) for b in shuffled_batches(lengths, settings.batch_size, rng)
    ]
    pace = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda n: warm_then_cool(n / len(batches)))
    for batch in batches:
        source = generator.indices([sentences[row] for row in batch])
        target, steps = draw_uniformly(candidates, source), generator.draw_steps(len(batch))
        clean, real = add_noise(network.embedding(target), network.alpha_bar[1]), target != PADDING
        noisy = add_noise(clean, network.alpha_bar[steps, None, None])
        errors = (network(noisy, steps, source) - clean).square().mean(dim=-1)
        weights = real * torch.where(target == source, 1.0, settings.swap_weight)
        rounding = functional.cross_entropy(clean[real] @ network.embedding.weight.T, target[real])
        optimiser.zero_grad()
        ((weights * errors).sum() / weights.sum() + rounding).backward()
        optimiser.step()
        pace.step()


def _with_memory(work: Callable[[], object]) -> float:
    """Do the work, and return its peak in GB."""
    torch.cuda.empty_cache()
    torch.cuda.reset_peak_memory_stats()
    work()
    torch.cuda.synchronize()
    return torch.cuda.max_memory_reserved() / 1e9


def _diffusion(vocabulary: Vocabulary, train: list[list[str]], lexicon: Any) -> Record:
    settings = GeneratorSettings(**_paper("generator", epochs=_EPOCHS, learn_embeddings=True))
    dev = _sentences("dev")

    def trained(fit: Callable[[Generator, list[list[str]]], object]) -> Callable[[int], Any]:
        def run(seed: int) -> tuple[float, float]:
            generator = Generator(vocabulary, lexicon, _WORDS, settings, seed, "cuda")
            memory = _with_memory(lambda: fit(generator, train))
            with torch.no_grad(), seeded(0):
                source, steps = generator.indices(dev), generator.draw_steps(len(dev))
                target = draw_uniformly(generator.candidates, source)
                loss = denoise(generator.denoiser, source, target, steps).loss
            return loss.item(), memory

        return run

    runs = interleave({"ours": trained(Generator.fit), "peer": trained(_plain_fit)}, 3)
    (ours, memory), (peer, _) = (np.median(one.results, axis=0) for one in runs.values())
    steps = _EPOCHS * -(-len(train) // settings.batch_size)
    details = {"ms_a_step": 1e3 * runs["ours"].median / steps, "peak_gb": memory}
    quality = {"dev_loss": ours, "peer_dev_loss": peer}
    return compared(runs["ours"], runs["peer"], quality, ours <= 1.05 * peer, **details)


def _steps(predictor: Predictor) -> Record:
    texts, labels = data.sst2("train").sample(_PREDICTOR_ROWS)
    rows = [text.split()[:_WORDS] for text in texts], labels

    def epoch(_: int) -> float:
        return _with_memory(lambda: predictor.fit(rows, (rows[0][:8], labels[:8])))

    runs = interleave({"": epoch}, 3)[""]
    steps = _PREDICTOR_ROWS / predictor.settings.batch_size
    return {"ms_a_step": 1e3 * runs.median / steps, "peak_gb": max(runs.results)}


def run() -> Records:
    train, lexicon = _sentences("train"), data.lexicon()
    vocabulary = Vocabulary(word for words in (*train, *lexicon.values()) for word in words)
    lstm = PredictorSettings(**_paper("predictor", epochs=1))
    steps = {"lstm": _steps(LstmPredictor(vocabulary, 2, lstm, 0, "cuda"))}
    bert = BertSettings(**_paper("bert", epochs=1))
    with TemporaryDirectory() as folder:
        for size in ("base", "large"):
            random_encoder(path := Path(folder, size), *SHAPES[size])
            steps[f"bert-{size}"] = _steps(BertPredictor(str(path), 2, bert, 0, "cuda"))
    return {"gpu_predictors": steps, "gpu_diffusion": _diffusion(vocabulary, train, lexicon)}
