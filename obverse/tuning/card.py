"""What is saved with a cured model about its cure. It holds none of the user's rows."""

import json
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Any

from obverse.io.inputs import Inputs
from obverse.records import fields_of
from obverse.spec import TrainSpec, names_of
from obverse.tuning.options import Tuning
from obverse.version import __version__


def cure_record(base: str, spec: TrainSpec, tuning: Tuning, taught: Inputs) -> dict[str, Any]:
    """What was done to a model.

    Args:
        base: The model's name on Hugging Face, or its folder.
        spec: The cures. With `no_examples`, phrases, patterns and terms are only counted.
        tuning: How it was tuned.
        taught: What it was trained on.
    """
    named = (*names_of("cure", but=names_of("table")), "balance")
    cures = {name: getattr(spec, name) for name in named if name in spec.changed}
    if spec.no_examples:
        cures = {name: len(given) for name, given in cures.items()}
    counts = {
        "rows": len(taught.training.texts),
        "pairs": len(taught.every_pair),
        "production": len(taught.production.labelled) if taught.production else 0,
        "balanced_groups": len(set(taught.training.groups)),
    }
    return {
        "obverse": __version__,
        "base": Path(base).resolve().name if Path(base).exists() else base,
        "text_columns": fields_of(taught.training.text_column),
        "cures": cures,
        "trained_on": counts,
        "tuning": asdict(tuning) | {"epochs": tuning.passes, "seed": spec.seed},
    }


def cure_card(record: dict[str, Any]) -> str:
    """The model card for a `record` of `cure_record`, to which a `verdict` was added."""

    def block(*keys: str) -> str:
        """Indented JSON, in which no phrase can be taken for Markdown."""
        text = json.dumps({key: record[key] for key in keys}, indent=2, ensure_ascii=False)
        return textwrap.indent(text, "    ")

    tuned = {"last": "Its last layer was refitted", "all": "All its layers were fine-tuned"}
    outcome = "may" if record["verdict"]["passed"] else "**may not**"
    return f"""---
library_name: transformers
pipeline_tag: text-classification
tags: [obverse]
---

# A text classifier cured with Obverse

It has the architecture, the tokenizer and the labels of its base model, whose licence and limits
apply to it too. {tuned[record["tuning"]["layers"]]}, to unlearn a shortcut.

## Use

It needs no code of Obverse's, and the texts need no cleaning.

    from transformers import pipeline

    classify = pipeline("text-classification", THIS_FOLDER, truncation=True)

## What was done

{block("base", "cures", "trained_on", "tuning", "obverse")}

## Verdict

On rows that the cure did not train on, `obverse compare` found that this model {outcome} replace
its base. The figures are from 0 to 1.

{block("verdict")}

## Limits

- The model learned to disregard the shortcut, and does not do so exactly. `obverse test` counts
  the answers that it still changes.
- It was guarded against forgetting only on rows like those that it was cured with.
- If the base model was trained on the held-out rows, both models' figures on them are too high.
"""
