"""The editor on SST-2 sentences, beside a prompted flan-t5-base."""

from collections.abc import Callable

import numpy as np
import torch

from benchmarks import data
from benchmarks.timing import Records, cold_cache, compared, interleave
from obverse import Classifier
from obverse.editing.drafter import flip_texts
from obverse.editing.masked.loading import make_editor
from obverse.encoding.pretrained import load_pretrained
from obverse.records import joined
from obverse.research.judges import Judge

_ROUNDS, _SENTENCES, _TRAINING_ROWS = 3, 48, 1000
_BATCH_SIZE, _SPARE_TOKENS = 16, 4
_SIDES = ("negative", "positive")


def _prompted() -> Callable[[data.Labelled], list[str]]:
    """Greedy, in batches of about one length, and stopped soon after the sentence's own length."""
    from obverse.research.studies.editing.flips import PROMPT

    tokenizer, model = load_pretrained("AutoModelForSeq2SeqLM", "google/flan-t5-base", "cpu")

    @torch.inference_mode()
    def rewrite(rows: data.Labelled) -> list[str]:
        lengths = np.array(list(map(len, tokenizer(rows.texts).input_ids)))
        written: dict[int, str] = {}
        for batch in np.array_split(lengths.argsort(), -(-len(lengths) // _BATCH_SIZE)):
            cases = zip(*rows.take(batch), strict=True)
            prompts = [PROMPT.format(_SIDES[y], _SIDES[1 - y], text) for text, y in cases]
            answers = model.generate(
                **tokenizer(prompts, padding=True, return_tensors="pt"),
                max_new_tokens=int(lengths[batch].max()) + _SPARE_TOKENS,
            )
            written |= zip(
                batch, tokenizer.batch_decode(answers, skip_special_tokens=True), strict=True
            )
        return [written[row] for row in range(len(lengths))]

    return rewrite


def run() -> Records:
    """As `obverse flip` edits, once it has weighed its vocabulary. Each round has new sentences."""
    rows = data.sst2("test").sample(_ROUNDS * _SENTENCES)
    rounds = [rows.take(part) for part in np.split(np.arange(len(rows.texts)), _ROUNDS)]
    prompted = _prompted()
    with cold_cache():
        editor = make_editor(
            Classifier().fit(*data.sst2("train").sample(_TRAINING_ROWS)).model_, allow_int8=True
        )
        words = interleave({"": lambda _: editor.critic.word_weights(editor.unmask.model.words)}, 1)

        def edited(rows: data.Labelled) -> list[str]:
            return [
                joined(flip.revised)
                for flip in flip_texts(editor, rows.texts, rows.labels.tolist(), quiet=True)
            ]

        for write in (edited, prompted):
            write(data.sst2("dev").sample(2))
        rivals = {"ours": lambda t: edited(rounds[t]), "peer": lambda t: prompted(rounds[t])}
        runs = interleave(rivals, _ROUNDS)
    judge = Judge(data.JUDGE)

    def flip_rate(written: list[list[str]]) -> float:
        drafts = (draft for part in written for draft in part)
        revised = [draft or text for draft, text in zip(drafts, rows.texts, strict=True)]
        flipped = np.not_equal(revised, rows.texts) & (judge.positive(revised) != rows.labels)
        return 100 * float(flipped.mean())

    ours, peer = (flip_rate(one.results) for one in runs.values())
    details = {
        "sentences_per_second": _SENTENCES / runs["ours"].median,
        "seconds_to_weigh_the_vocabulary": words[""].median,
    }
    quality = {"flip_rate": ours, "peer_flip_rate": peer}
    return {"flip": compared(runs["ours"], runs["peer"], quality, ours > peer, **details)}
