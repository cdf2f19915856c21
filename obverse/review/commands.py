"""The commands that do outside the page what its decisions say."""

from pathlib import Path

from obverse.evaluation.function_scorer import FunctionScorer
from obverse.report.shell import as_argument, obverse_command, shell_command
from obverse.review.job import ReviewJob
from obverse.spec import TrainSpec, names_of
from obverse.tuning.options import CHOICES

_TO_TUNE = (
    "This fine-tunes it on your decisions, and ends with its own verdict. The figures on this page "
    "are of the quick model that Save writes."
)
_TO_AUGMENT = "Once you have phrases, swaps or pairs, this writes rows to retrain it on."
_AND_LABELS = " Add the labelled rows of {} to them."


def own_model_command(job: ReviewJob, spec: TrainSpec) -> dict[str, str] | None:
    """The `command` that cures a `job`'s base as a `spec` says, and a `note` on what it does.

    None without a base, or for one of Obverse's, which `train` makes anew.
    """
    if not (job.base and isinstance(job.base.scorer, FunctionScorer)):
        return None
    if job.base.scorer.tokenise:  # only a Hugging Face classifier comes with its tokenizer
        flags = spec.without(*names_of(but=CHOICES)).words
        flags += [word for one in job.base.rename for word in ("--rename", one)]
        out = job.folder / f"{Path(job.base.name).resolve().name}-cured"
        words = ["obverse", "cure", as_argument(job.base.name), as_argument(job.file), *flags]
        return {"note": _TO_TUNE, "command": shell_command([*words, "--out", str(out)])}
    taken = spec.without(
        *names_of(but=CHOICES), "tests", "production", "balance_by", "balance", "no_examples"
    )
    note = _TO_AUGMENT + _AND_LABELS.format(" and ".join(spec.production)) * bool(spec.production)
    command = obverse_command("augment", job.file, taken, job.folder / "augmented.csv")
    return {"note": note, "command": command}
