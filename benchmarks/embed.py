"""Reviews and tweets with no cache, beside sentence-transformers as it comes and at its best."""

import shutil
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score

from benchmarks import data, runtimes
from benchmarks.peers import peer_process
from benchmarks.timing import Record, Records, cold_cache, compared, interleave
from obverse.atomic import atomic_folder
from obverse.encoding.catalogue import describe, locate
from obverse.encoding.encoder import Encoder
from obverse.encoding.fast import kernels
from obverse.hardware import Precision
from obverse.offsets.shift import Labels, Vectors
from obverse.spec import DEFAULT_ENCODER

Encode = Callable[[list[str]], Vectors]

_LEAST_COSINE, _MOST_POINTS = 0.99, 0.3
_BATCH_SIZES = (1, 4, 16)
_ROUNDS = 5
# Reviews, and ten times as many tweets: about as many tokens of each.
_SCREENED, _TIMED, _SCORED = 6, 16, 100


def _texts(reviews: int) -> data.Labelled:
    long, short = data.reviews().sample(reviews), data.tweets().sample(10 * reviews)
    return data.Labelled(long.texts + short.texts, np.append(long.labels, short.labels))


def _ours(precision: Precision) -> Encode:
    with cold_cache() as folder:
        encoder = Encoder(DEFAULT_ENCODER, "cpu", precision, allow_int8=True)

    def encode(texts: list[str]) -> Vectors:
        vectors = encoder.encode(texts, quiet=True)
        shutil.rmtree(folder)
        return vectors

    return encode


def _accuracy(vectors: Vectors, labels: Labels) -> float:
    folds = RepeatedStratifiedKFold(n_repeats=10, random_state=0)
    return 100 * float(cross_val_score(LogisticRegression(C=10), vectors, labels, cv=folds).mean())


def _quality(vectors: Vectors, exact: Vectors, labels: Labels) -> tuple[Record, bool]:
    cosine = float((vectors * exact).sum(axis=1).min())
    change = _accuracy(vectors, labels) - _accuracy(exact, labels)
    figures = {"least_cosine": cosine, "accuracy_change": change}
    return figures, cosine >= _LEAST_COSINE and abs(change) <= _MOST_POINTS


def _fastest(call: Callable[..., Any], prompt: str, exact: Encode) -> tuple[str, Encode, Record]:
    """The quickest back end and batch size whose cosines pass, and what each took."""
    folder, texts = data.WORK / "runtimes", _texts(_SCREENED).texts
    if not folder.exists():
        calibration = [prompt + text for text in data.reviews(revised=True).sample(16).texts]
        with atomic_folder(folder) as draft:
            model = str(locate(describe(DEFAULT_ENCODER))[1])
            call(runtimes.export, model, str(draft), calibration)

    def encode(runtime: str, size: int, texts: list[str]) -> Vectors:
        return call(runtimes.encode, str(folder), runtime, size, [prompt + t for t in texts])

    for runtime in runtimes.RUNTIMES:
        encode(runtime, 4, texts[_SCREENED - 1 :])
    settings = product(runtimes.RUNTIMES, _BATCH_SIZES)
    peers = {f"{name}, batches of {size}": partial(encode, name, size) for name, size in settings}
    runs, wanted = interleave(_on(texts, peers), 1), exact(texts)
    table = {
        name: {"seconds": one.median, "least_cosine": float((one.results[0] * wanted).sum(1).min())}
        for name, one in runs.items()
    }
    passing = [name for name in table if table[name]["least_cosine"] >= _LEAST_COSINE]
    finalists = sorted(passing, key=lambda name: runs[name].median)[:3]
    final = interleave(_on(texts, {name: peers[name] for name in finalists}), 3)
    best = min(final, key=lambda name: final[name].median)
    return best, peers[best], table


def _on(texts: list[str], encoders: Mapping[str, Encode]) -> dict[str, Callable[[int], Vectors]]:
    return {name: partial(lambda f, _: f(texts), encode) for name, encode in encoders.items()}


def run() -> Records:
    """`embed` is with `precision: auto`, which is what the pipeline and the commands use."""
    from sentence_transformers import SentenceTransformer

    spec, folder = locate(describe(DEFAULT_ENCODER))
    default = partial(SentenceTransformer(str(folder), device="cpu").encode, prompt=spec.prompt)
    exact, scored, timed = _ours("float32"), _texts(_SCORED), _texts(_TIMED).texts
    with peer_process() as call:
        name, fastest, table = _fastest(call, spec.prompt or "", default)
        encoders = {"ours": _ours("auto"), "fastest": fastest}
        encoders |= {"int16": _ours("int16")} if kernels.available() else {}
        wanted = exact(scored.texts)
        quality = {k: _quality(f(scored.texts), wanted, scored.labels) for k, f in encoders.items()}
        runs = interleave(_on(timed, encoders | {"default": default}), _ROUNDS)
    figures, equal = quality["ours"]
    tokens = sum(map(len, Encoder(spec, "cpu").tokenise(timed)))
    speed = {"tokens_per_second": tokens / runs["ours"].median}
    # Should the peer lose too much accuracy, any that does not is slower, and the ratio higher.
    peer = {"peer": name, "peer_quality": quality["fastest"][0], "peers": table}
    records = {
        "embed": compared(runs["ours"], runs["default"], figures, equal, **speed),
        "embed_fastest_peer": compared(runs["ours"], runs["fastest"], figures, equal, **peer),
    }
    if "int16" in runs:
        for key, rival in (("embed_int16", "default"), ("embed_int16_fastest_peer", "fastest")):
            records[key] = compared(runs["int16"], runs[rival], *quality["int16"])
    return records
