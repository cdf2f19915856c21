"""The `flip` stage: each method rewrites the same rows, and separate models judge them."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from safetensors.torch import load_file

from obverse.atomic import atomic_folder
from obverse.editing.drafter import flip_texts
from obverse.editing.masked.loading import make_editor
from obverse.encoding.catalogue import short_name
from obverse.errors import ObverseError
from obverse.hardware import Device, Precision, choose_device
from obverse.language.edits import edit_distance
from obverse.language.sentences import split_sentences
from obverse.language.words import Draft
from obverse.model.folder import load_model
from obverse.pipeline.runs import Arm, run_table
from obverse.records import joined
from obverse.research.baselines.translation import Rewriter
from obverse.research.dca.diffusion.generator import Generator
from obverse.research.dca.paradigms.candidates import rewrite_uniformly
from obverse.research.dca.vocabulary import Vocabulary
from obverse.research.judges import Judge, LanguageModel
from obverse.research.settings.diffusion import DiffusionStudy
from obverse.research.settings.editing import EditingStudy

PROMPT = "Rewrite this {} review so that it is {}. Change as few words as possible.\n\n{}"

Mask = NDArray[np.bool_]

_SAMPLES = 6
_SIDES = ("negative", "positive")


@dataclass
class Writers:
    """The methods of an editing study.

    Attributes:
        name: The study's name.
        study: Its settings.
        diffusion: Those of the study whose generator the method `dca` uses.
        data: The folder of the stages' outputs.
        device: Where the models run.
        precision: The encoder's number format.
        texts: The originals.
        labels: The class of each, 0 or 1.
    """

    name: str
    study: EditingStudy
    diffusion: DiffusionStudy
    data: Path
    device: Device
    precision: Precision
    texts: list[str]
    labels: list[int]

    def write(self, method: str) -> list[str]:
        """The revision of each text by `method`, or an empty string where it gives up."""
        if method.startswith("editor"):
            return self._editor(tuned=method == "editor")
        return {"wordnet": self._wordnet, "dca": self._dca, "prompted": self._prompted}[method]()

    def _editor(self, tuned: bool) -> list[str]:
        folder = self.data / "editors" / self.name
        model = load_model(folder, self.device, self.precision)
        editor = make_editor(
            model, folder if tuned else None, self.study.editor.masked_model, allow_int8=True
        )
        return [joined(flip.revised) for flip in flip_texts(editor, self.texts, self.labels)]

    def _wordnet(self) -> list[str]:
        from obverse.research.dca.paradigms import wordnet

        def swap(sentences: list[list[str]]) -> list[list[str]]:
            lexicon, rng = wordnet.build_lexicon(sentences), np.random.default_rng(0)
            return rewrite_uniformly(sentences, lexicon, rng)

        wordnet.fetch_packages()
        return self._word_by_word(swap)

    def _dca(self) -> list[str]:
        diffusion, name = self.diffusion, self.study.diffusion
        folder = self.data / "generated" / name
        vocabulary = Vocabulary(json.loads((folder / "vocabulary.json").read_bytes()))
        lexicon = dict(pl.read_parquet(self.data / "lexicons" / f"{name}.parquet").rows())
        generator = Generator(
            vocabulary,
            lexicon,
            diffusion.max_words,
            diffusion.generator,
            0,
            choose_device(self.device),
        )
        generator.denoiser.load_state_dict(load_file(folder / "dca-0.safetensors"))
        return self._word_by_word(lambda words: generator.generate(words, diffusion.sampling_steps))

    def _prompted(self) -> list[str]:
        pairs = zip(self.texts, self.labels, strict=True)
        prompts = [PROMPT.format(_SIDES[y], _SIDES[1 - y], text) for text, y in pairs]
        rewrite = Rewriter(self.study.prompted_model, choose_device(self.device))
        return rewrite(prompts, growth=1.0)

    def _word_by_word(self, swap: Callable[[list[list[str]]], list[list[str]]]) -> list[str]:
        """Apply `swap` to each sentence's lower-cased words, and keep all else as it was."""
        rows = [list(map(Draft.of, split_sentences(text))) for text in self.texts]
        worded = [draft for row in rows for draft in row if draft.cells]
        written = iter(swap([[cell.old.lower() for cell in draft.cells] for draft in worded]))

        def rewrite(draft: Draft) -> str:
            words = zip(draft.cells, next(written) if draft.cells else (), strict=True)
            return draft.write({i: w for i, (c, w) in enumerate(words) if w != c.old.lower()}).text

        return ["".join(map(rewrite, row)) for row in rows]


def flip_rates(before: Mask, after: Mask, changed: Mask) -> dict[str, float]:
    """The percentage of rows that were flipped, among all and among those that a judge had right.

    Only the second excludes rows where a mistake on the original passes for a flip.

    Args:
        before: Whether the judge gives each original its label.
        after: Whether it gives each revision the original's label.
        changed: Whether each row was revised at all.
    """
    flipped = changed & ~after
    rates = {"flip_rate": flipped, "flip_rate_where_right": flipped[before]}
    return {name: 100 * float(rows.mean()) for name, rows in rates.items() if len(rows)}


def flip_study(
    name: str,
    study: EditingStudy,
    diffusion: DiffusionStudy,
    data: Path,
    device: Device,
    precision: Precision,
) -> None:
    """Write each method's revisions, with their flip rate, edit distance and perplexity.

    A row that a method gives up on, or leaves unchanged, counts as not flipped.

    Args:
        name: The study's name.
        study: Its settings.
        diffusion: Those of the study whose generator the method `dca` uses.
        data: The folder of the stages' outputs. It gets `scores/NAME`.
        device: Where the models run.
        precision: The encoder's number format.
    """
    rows = pl.read_parquet(data / "corpora" / f"{study.corpus}.parquet").filter(
        split=study.score_on
    )
    if set(rows["label"]) != {0, 1}:
        raise ObverseError(f"The {study.score_on} split of {study.corpus!r} needs labels 0 and 1.")
    rows = rows[np.random.RandomState(0).permutation(len(rows))[: study.rows]]
    texts, labels = rows["text"].to_list(), rows["label"].to_numpy()
    writers = Writers(name, study, diffusion, data, device, precision, texts, labels.tolist())
    written = {method: writers.write(method) for method in study.methods}
    judges = {"": Judge(study.judge, choose_device(device))}
    if study.second_judge:
        judges["second_"] = Judge(study.second_judge, choose_device(device))
    language_model = LanguageModel(study.language_model, choose_device(device))
    encoder = short_name(study.editor.encoder)

    right = {prefix: judge.positive(texts) == labels for prefix, judge in judges.items()}
    baseline = np.median(language_model.perplexity(texts[: study.language_model_rows]))
    measures = {f"{prefix}flip_rate": 100 * float((~mask).mean()) for prefix, mask in right.items()}
    measures |= {"edit_distance": 0.0, "perplexity": baseline, "perplexity_ratio": 1.0}
    records = Arm.named(encoder, "original", 0).records(0, measures)

    for method, drafts in written.items():
        revised = [draft or text for draft, text in zip(drafts, texts, strict=True)]
        changed = np.not_equal(revised, texts)
        measures = {}
        for prefix, judge in judges.items():
            rates = flip_rates(right[prefix], judge.positive(revised) == labels, changed)
            measures |= {prefix + metric: rate for metric, rate in rates.items()}
        distances = [
            edit_distance(a.split(), b.split()) for a, b in zip(texts, revised, strict=True)
        ]
        perplexity = np.median(language_model.perplexity(revised[: study.language_model_rows]))
        measures |= {
            "edit_distance": float(np.mean(distances, where=changed)) if changed.any() else 0.0,
            "perplexity": perplexity,
            "perplexity_ratio": perplexity / baseline,
        }
        records += Arm.named(encoder, method, 0).records(0, measures)

    table = rows.select("text", "label").hstack(pl.DataFrame(written))
    samples = [
        {"text": text, "label": label, "method": list(written), "generated": drafts}
        for text, label, *drafts in table.head(_SAMPLES).rows()
    ]
    about = {"design": "editing", "rows": len(rows), "score_on": study.score_on, "samples": samples}
    with atomic_folder(data / "scores" / name) as folder:
        run_table(records).write_parquet(folder / "runs.parquet")
        table.write_parquet(folder / "revisions.parquet")
        (folder / "about.json").write_text(json.dumps(about, indent=1))
