"""Curing a Hugging Face classifier: the work of `obverse cure` and of the `cure` stage."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from obverse.cures.registry import cures_of
from obverse.errors import ObverseError
from obverse.evaluation.calls import Calls
from obverse.evaluation.function_scorer import Classify, FunctionScorer
from obverse.evaluation.huggingface_model import (
    HuggingFaceClassifier,
    is_huggingface,
    load_classifier,
)
from obverse.evaluation.huggingface_scorer import huggingface_function
from obverse.evaluation.predictions import classes_in_file
from obverse.evaluation.scorer import Scorer
from obverse.hardware import Device, choose_device
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs, data_problems, refuse_untrainable
from obverse.io.labels import label_key
from obverse.io.phrases import with_listed_phrases
from obverse.io.questions import Questions
from obverse.proof.cured import judge_cure
from obverse.proof.gate import FEWEST_ROWS, Comparison
from obverse.proof.options import Expectations
from obverse.records import fields_of
from obverse.spec import TrainSpec
from obverse.tuning.all_layers import tune_all_layers
from obverse.tuning.card import cure_card, cure_record
from obverse.tuning.folder import check_destination, save_cured, stored_dtype
from obverse.tuning.last_layer import LastLayer
from obverse.tuning.lessons import lessons_of
from obverse.tuning.loss import targets_of
from obverse.tuning.options import Tuning
from obverse.tuning.split import Split, split
from obverse.workflow.scorers import renamed

_TEXTS_A_CALL = 512
_WAY_ROUND = (
    "A model to cure must give labels, have safetensors weights and need no code of its own. Any "
    "other classifier can be trained anew on what `obverse augment` writes."
)
_SEEN = (
    "if the old model was trained on {}, both models have seen its held-out part. --test gives a "
    "fairer verdict"
)


@dataclass(frozen=True)
class Curing:
    """One run of the cure.

    Attributes:
        base: The name or the folder of the Hugging Face classifier.
        out: The folder to write.
        tuning: How far to fine-tune.
        expected: What the cured model must do to pass.
        rename: For some of the model's labels, what the file calls them. The model keeps its own.
        checkpoint: The file to resume from. By default, a hidden one beside `out`.
    """

    base: str
    out: Path
    tuning: Tuning = field(default_factory=Tuning)
    expected: Expectations = field(default_factory=Expectations)
    rename: Mapping[str, str] = field(default_factory=dict)
    checkpoint: Path | None = None


def load_curable(job: Curing) -> HuggingFaceClassifier:
    """The classifier of a `job`. It is refused if it cannot be cured, or not be saved there."""
    check_destination(job.out, [job.base])
    if not is_huggingface(job.base):
        raise ObverseError(
            f"{job.base} is not a Hugging Face classifier's name or folder. To cure one of "
            "Obverse's models, give the same flags to `obverse train`. For any other, train on the "
            "rows that `obverse augment` writes."
        )
    classifier = load_classifier(job.base, way_out=_WAY_ROUND)
    # An adapter's base model is an input too, and so is the cache of a model that has a name.
    check_destination(job.out, [classifier.folder, classifier.model.name_or_path])
    if not classifier.pads:
        raise ObverseError(
            f"The model {job.base} has no padding token, so it cannot be trained in batches. Set "
            "`pad_token` in its tokenizer and `pad_token_id` in its config, and save both again."
        )
    if getattr(classifier.model.config, "quantization_config", None):
        raise ObverseError(
            f"The model {job.base} is quantised, so it cannot be fine-tuned. Cure the model that "
            "it was made from, and quantise the result."
        )
    return classifier


def cure_classifier(
    job: Curing,
    classifier: HuggingFaceClassifier,
    inputs: Inputs,
    spec: TrainSpec,
    warn: Callable[[Any], None],
) -> Comparison:
    """Cure a classifier, compare it with what it was, and save it whatever the verdict.

    Args:
        job: The model, where it goes, and how it is tuned and judged.
        classifier: That model, from `load_curable`. It is changed.
        inputs: The rows, and any pairs, production rows and test files.
        spec: The cures.
        warn: Receives each problem in the data.
    """
    _refuse_other_task(classifier, inputs.training)
    spec = with_listed_phrases(spec)
    parts = _checked_split(inputs, spec, job.tuning, warn)
    classifier.model.to(choose_device(spec.device))
    tokenise = huggingface_function(classifier, spec.device)[1]
    fields = len(fields_of(inputs.training.text_column))
    calls = Calls(_TEXTS_A_CALL, None, fields, classifier.multi_label)
    last = LastLayer(classifier, spec.device) if job.tuning.layers == "last" else None

    def as_it_is() -> Scorer:
        function = last.function() if last else _snapshot(classifier, spec.device)
        return FunctionScorer(function, job.base, calls, True, tokenise)

    old, rows, out = as_it_is(), inputs.training, job.out.resolve()
    names = _names_in_file(old, job.rename, rows)
    questions = Questions([names.get(y, y) for y in old.labels], classifier.multi_label)
    epochs = lessons_of(spec, parts.taught, job.tuning.passes)
    every = [lesson for lessons in epochs for lesson in lessons]
    targets = targets_of(every, old, questions)
    checkpoint = job.checkpoint or out.with_name(f".{out.name}.checkpoint")
    if last:
        last.refit(every, targets, len(epochs))
    else:
        by_epoch = targets.split(list(map(len, epochs)))
        rate = job.tuning.learning_rate
        tune_all_layers(classifier, epochs, by_epoch, rate, spec.seed, checkpoint)
    _round(classifier.model, stored_dtype(classifier))

    before, after = renamed(old, names), renamed(as_it_is(), names)
    found = judge_cure(before, after, parts, job.expected, spec, TrainSpec())
    if not inputs.tests:
        found = replace(found, notes=[*found.notes, _SEEN.format(rows.name)])
    record = cure_record(job.base, spec, job.tuning, parts.taught)
    record |= {"rename": names, "verdict": _summary(found, inputs, spec)}
    save_cured(classifier, job.out, cure_card(record), record)
    if not last:
        checkpoint.unlink(missing_ok=True)
    return found


def _checked_split(
    inputs: Inputs, spec: TrainSpec, tuning: Tuning, warn: Callable[[Any], None]
) -> Split:
    cures = cures_of(spec, inputs)
    problems = [*data_problems(inputs), *(one for cure in cures for one in cure.problems())]
    refuse_untrainable(problems)
    for problem in problems:
        if problem.kind not in ("rare_class", "emptied_text"):  # which speak of `train`'s models
            warn(problem)
    parts = split(inputs, spec, tuning.max_rows)
    if not cures_of(spec, parts.taught):
        raise ObverseError(
            "There is nothing to cure the model of. Give --ignore, --ignore-pattern, --strip, "
            "--swap, --balance-by, --pairs, or --production with some labelled rows. "
            "`obverse audit` says which."
        )
    judged = [len(part.texts) for part in (*parts.own, *parts.wanted)]
    if sum(judged) < FEWEST_ROWS or not all(judged):
        raise ObverseError(
            f"The verdict needs {FEWEST_ROWS} rows that the cure does not train on, and there are "
            f"{sum(judged)}. Give more rows, or a --test file with that many."
        )
    return parts


def _refuse_other_task(classifier: HuggingFaceClassifier, rows: Examples) -> None:
    if rows.multi_label and not classifier.multi_label:
        raise ObverseError(
            f"The model gives each text one label, and {rows.name} was read with many a row. If "
            "the model has a sigmoid for each label, set `problem_type` in its config.json to "
            "`multi_label_classification`."
        )
    if classifier.multi_label and not rows.multi_label:
        raise ObverseError(
            f"The model gives a text any number of labels, and {rows.name} was read with one a "
            "row. Set `multi_label` in the study."
        )


def _names_in_file(model: Scorer, rename: Mapping[str, str], rows: Examples) -> dict[str, str]:
    """What the `rows` call those of a `model`'s labels that they number, or that are renamed."""
    names = classes_in_file(renamed(model, rename), rows.counts, rows.name)
    if rename:  # which sorts the labels
        new = {label_key(old): name for old, name in rename.items()}
        names = [new.get(label_key(own), own) for own in model.labels]
    present = set(map(label_key, rows.counts))
    absent = [name for name in names if label_key(name) not in present]
    if absent and not rows.multi_label:
        raise ObverseError(
            f"{rows.name} has no row of the model's labels {absent[:10]}, so the cure would make "
            "the model forget them. Add some rows of each."
        )
    return {own: name for own, name in zip(model.labels, names, strict=True) if own != name}


def _snapshot(classifier: HuggingFaceClassifier, device: Device) -> Classify:
    """The `classifier` as it is now. Later training does not change its answers."""
    return huggingface_function(replace(classifier, model=deepcopy(classifier.model)), device)[0]


@torch.no_grad()
def _round(model: torch.nn.Module, dtype: torch.dtype) -> None:
    """Round the weights as saving will, so that the verdict is on the model that is saved."""
    for weight in model.parameters():
        weight.copy_(weight.to(dtype))


def _summary(found: Comparison, inputs: Inputs, spec: TrainSpec) -> dict[str, Any]:
    """The verdict as it is saved: with no row, and with no folder in a file's name."""

    def shortened(text: str) -> str:
        for file in sorted(inputs.files, key=len, reverse=True):
            text = text.replace(file, Path(file).name)
        return text

    accuracy = [
        {
            "on": shortened(file.name) + ", with the shortcut moved" * (changes is file.moved),
            "rows": changes.overall.rows,
            "measure": changes.measure,
            "old": round(changes.overall.old, 4),
            "new": round(changes.overall.new, 4),
        }
        for file in found.files
        for changes in filter(None, (file.as_given, file.moved))
    ]
    reasons = [] if spec.no_examples else list(map(shortened, found.reasons))  # they quote phrases
    return {"passed": found.passed, "reasons": reasons, "accuracy": accuracy}
