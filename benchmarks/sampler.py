"""The generator's few sampling steps, beside all of the paper's 2,000."""

import numpy as np

from benchmarks import data
from benchmarks.timing import Record, Records, compared, interleave
from obverse.encoding.batches import token_batches
from obverse.pipeline.settings import read_yaml
from obverse.research.dca.diffusion.generator import Generator
from obverse.research.dca.diffusion.sampler import word_radii
from obverse.research.dca.quality import paradigm_fidelity
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.judges import Judge
from obverse.research.settings.diffusion import GeneratorSettings
from obverse.torch_training import seeded

_ROUNDS, _SENTENCES = 3, 12
_WORDS_IN_A_BATCH = 512


def run() -> Records:
    """The default study's generator. Both start from the same noise, and snap the same fast way."""
    study = read_yaml(data.ROOT / "params.yaml")["studies"]["diffusion"]["sst2"]
    settings, limit, lexicon = (
        GeneratorSettings(**study["generator"]),
        study["max_words"],
        data.lexicon(),
    )
    train = [text.split()[:limit] for text in data.sst2("train").texts]
    vocabulary = Vocabulary(word for words in (*train, *lexicon.values()) for word in words)
    generator = Generator(vocabulary, lexicon, limit, settings, 0)
    generator.fit(train, data.WORK / "generator.pt")
    radii = word_radii(generator.denoiser.embedding.weight)
    texts, labels = data.sst2("test").sample(_ROUNDS * _SENTENCES)
    sentences = [text.split()[:limit] for text in texts]

    def write(turn: int, steps: int) -> list[list[str]]:
        own, written = sentences[turn * _SENTENCES :][:_SENTENCES], {}
        with seeded(turn):
            for batch in token_batches(list(map(len, own)), _WORDS_IN_A_BATCH):
                samples = generator.sample(
                    generator.indices([own[i] for i in batch]), 1, steps, radii
                )
                for row, words in zip(batch, samples[:, 0].tolist(), strict=True):
                    written[row] = vocabulary.decode(words, own[row])
        return [written[row] for row in range(len(own))]

    write(0, 1)
    few, every = study["sampling_steps"], settings.steps
    runs = interleave({"ours": lambda t: write(t, few), "peer": lambda t: write(t, every)}, _ROUNDS)
    judge = Judge(data.JUDGE)

    def measures(rounds: list[list[list[str]]]) -> Record:
        written = [words for one in rounds for words in one]
        flipped = judge.positive(list(map(" ".join, written))) != labels
        kept = paradigm_fidelity(sentences, written, lexicon)["kept_words"]
        return {"flip_rate": 100 * float(np.mean(flipped)), "kept_words": kept}

    ours, peer = (measures(one.results) for one in runs.values())
    quality = ours | {f"peer_{name}": value for name, value in peer.items()}
    quality["same_sentences"] = runs["ours"].results == runs["peer"].results
    equal = all(abs(ours[name] - peer[name]) <= 1 for name in ours)
    speed = {"sentences_per_second": _SENTENCES / runs["ours"].median}
    return {"sampler": compared(runs["ours"], runs["peer"], quality, equal, **speed)}
