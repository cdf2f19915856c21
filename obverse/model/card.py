"""The model card that is saved with a model."""

import json
from dataclasses import asdict
from typing import Any

from obverse.encoding.windows import Windows
from obverse.model.trained import Model
from obverse.spec import names_of

_MANY_LABELS = (
    " It gives a text any number of labels, or none. Each has its own probability and threshold, "
    "and the accuracies below are micro F1s."
)


def _block(value: Any) -> str:
    """Indented JSON, in which no label can be taken for Markdown."""
    return "\n".join(
        f"    {line}" for line in json.dumps(value, indent=2, ensure_ascii=False).split("\n")
    )


def model_card(model: Model) -> str:
    """What `model` is, how it was trained, how to use it and where not to trust it."""
    task = {"labels": model.labels, "text": model.text_column, "label": model.label_column}
    private = names_of("cure") if model.spec.no_examples else []
    left_out = [*names_of("table"), *names_of("machine"), *names_of("drafter"), *private]
    task |= {name: value for name, value in model.spec.changed.items() if name not in left_out}
    precision = model.training.get("precision", "an unrecorded precision")
    facts = dict(model.training)
    if rows := facts.get("production"):
        facts["production"] = {name: rows[name] for name in ("labelled", "held_out_accuracy")}
    limit = "the encoder's token limit"
    if model.windows or not model.encoder:
        limit = f"{(model.windows or Windows()).most_characters:,} characters"
    kinds = {"a frozen sentence encoder": model.encoder, "word counts": model.vocabulary}
    features, sections = " and ".join(kind for kind, used in kinds.items() if used), ""
    if model.encoder:
        sections += (
            "\n## Encoder\n\nIt is not in this folder, and is downloaded once at this revision. "
            f"The training texts were encoded in {precision}. `predict` says which precision it "
            f"uses.\n\n{_block(asdict(model.encoder))}\n"
        )
    if model.vocabulary:
        sections += (
            "\n## Word counts\n\n`vocabulary.json` holds words and pairs of words from the "
            "training rows, the pairs and any production rows, names and numbers among them.\n"
        )
    if model.reader:
        sections += (
            f"\n## Reader\n\nAn NLI model reads each text too.\n\n{_block(asdict(model.reader))}\n"
        )
    return f"""# A text classifier made with Obverse

A logistic regression over {features}.{_MANY_LABELS * model.multi_label}

## Use

    obverse predict THIS_FOLDER FILE

In Python, `obverse.Classifier.load(THIS_FOLDER).predict(texts)`.

## Task

{_block(task)}
{sections}
## Training

{_block(facts)}

## Limits

- Held-out accuracy is measured on rows like the training rows, which share any shortcut in them.
- Probabilities are calibrated on those rows too, and may be too sure on other data.
- Text past {limit} is truncated.
"""
