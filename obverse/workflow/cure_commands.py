"""The commands that an audit prints, to cure what it has found."""

from itertools import count
from os.path import abspath
from pathlib import Path

from obverse.audit.findings import Audit
from obverse.evaluation.function_scorer import FunctionScorer
from obverse.io.examples import Examples
from obverse.io.paths import split_sheet
from obverse.model.heads import PLAIN_METHODS
from obverse.model.trained import Model, spec_of
from obverse.records import fields_of
from obverse.report.shell import as_argument, obverse_command, shell_command
from obverse.workflow.auditing import AuditOptions


def cure_commands(
    found: Audit, model: str, rename: list[str], file: str, rows: Examples, options: AuditOptions
) -> dict[str, str]:
    """The commands by the sentence that introduces each, the chief last. None overwrites a file.

    They keep each choice that the model was trained with, if it still applies.

    Args:
        found: The audit.
        model: The audited model, as the user named it.
        rename: Each `OLD=NEW` that gave one of its labels another name.
        file: The audited file, as the user named it.
        rows: Its rows.
        options: The audit's own choices.
    """
    production = found.production
    has_news = production and (production.to_label or production.labelled > production.trained_on)
    if not found.cure and not has_news:
        return {}
    asked, trained = options.spec, spec_of(found.scorer)
    is_named = asked.text or asked.label or rows.columns != ("text", "label")
    spec = trained.without("device", "precision").but(
        text=fields_of(rows.text_column) if is_named else None,
        label=rows.label_column if is_named else None,
        label_columns=None,  # `label` names them too
        placeholder_labels=asked.changed.get("placeholder_labels", trained.placeholder_labels),
        multi_label=rows.multi_label,
        label_separator=asked.label_separator or trained.label_separator,
        no_header=asked.no_header,
        encoding=asked.encoding,
        pairs=asked.pairs or next(iter(_still_there([trained.pairs or ""])), None),
        tests=_still_there(trained.tests),
        balance_by=trained.balance_by if trained.balance_by in rows.others else None,
        **{
            name: [*dict.fromkeys(getattr(trained, name) + new)] for name, new in found.cure.items()
        },
    )
    # A baseline would not ignore the phrases, and the other methods need pairs.
    if spec.method in PLAIN_METHODS or not (spec.pairs or spec.auto_pairs):
        spec = spec.without("method", "strength")
    files = list(dict.fromkeys([*_still_there(trained.production), *asked.production]))
    aims = ["ignores them"] * bool(found.cure) + ["suits production"] * bool(has_news)
    aim = " and ".join(aims) + ", once those rows are labelled" * bool(
        production and production.to_label
    )
    commands, out = {}, "cured-model"
    # Only a Hugging Face classifier comes with its tokenizer.
    if isinstance(found.scorer, FunctionScorer) and found.scorer.tokenise:
        words = ["obverse", "cure", model, as_argument(file), *spec.but(production=files).words]
        words += [word for one in rename for word in ("--rename", one)]
        cure = shell_command([*words, "--out", _unused(f"{_name(model)}-cured")])
        return {f"To fine-tune this model so that it {aim}:": cure}
    if not isinstance(found.scorer, Model):
        if found.cure:
            augment = obverse_command("augment", file, spec, _unused("augmented", ".csv"))
            commands["To write rows to retrain your own model on:"] = augment
        spec = spec.but(encoder=found.encoder or spec.encoder)
    elif options.folder:
        out = f"{_name(options.folder)}-cured"
    spec = spec.but(describe=trained.describe | asked.describe, production=files)
    train = obverse_command("train", file, spec, _unused(out))
    return commands | {f"To train a model that {aim}:": train}


def _name(folder: str | Path) -> str:
    """The name of a `folder` such as `.`, and of a link its own."""
    return Path(abspath(folder)).name  # noqa: PTH100


def _still_there(tables: list[str]) -> list[str]:
    return [table for table in tables if table and split_sheet(table)[0].is_file()]


def _unused(stem: str, suffix: str = "") -> str:
    names = (f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return next(name for name in names if not Path(name).exists())
