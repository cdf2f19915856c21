"""The argument MODEL of the commands that take any classifier, and the flags that go with it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from obverse.cli.choices import assignments
from obverse.errors import ObverseError, warn
from obverse.io.options import TableOptions
from obverse.io.paths import is_part_of, refuse_destroying
from obverse.records import Record, fields_of
from obverse.spec import TrainSpec

if TYPE_CHECKING:
    from obverse.evaluation.scorer import Scorer
    from obverse.io.pairs import Pairs
    from obverse.io.questions import Questions

AnyModel = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="An Obverse folder, a Hugging Face classifier's name or folder, an MLflow model's "
        "URI, a scoring server's URL, or module:function.",
    ),
]
Rename = Annotated[
    list[str] | None,
    Option(
        "--rename", metavar="OLD=NEW", help="Give a model's label the file's name. May be repeated."
    ),
]
BatchSize = Annotated[
    int, Option("--batch-size", min=1, metavar="N", help="The texts in one call of another model.")
]
Timeout = Annotated[
    float,
    Option("--timeout", metavar="SECONDS", help="How long a function or server may take a call."),
]


class GivenModel:
    """Loads MODEL. It is first called once the file is read, since some need the file's labels.

    Args:
        name: The argument MODEL.
        rename: Each `OLD=NEW` of the flag `--rename`.
        batch_size: The most texts in one call.
        timeout: The seconds that one call may take.
        spec: Says where the model runs, in which precision, and on how many text fields.

    Attributes:
        columns: The text and label columns to look for first.
    """

    def __init__(
        self, name: str, rename: list[str] | None, batch_size: int, timeout: float, spec: TrainSpec
    ) -> None:
        from obverse.api.scorers import load_scorer
        from obverse.model.trained import Model

        self._rename = assignments(rename or [], "--rename", "OLD=NEW")
        self._labels: list[Any] = []
        self._spec = spec
        self._scorer = load_scorer(
            name,
            labels=self._labels,
            batch_size=batch_size,
            timeout=timeout,
            device=spec.device,
            precision=spec.precision,
            fields=len(fields_of(spec.text_column or "")),
            multi_label=spec.multi_label,
        )
        own = self._scorer if isinstance(self._scorer, Model) else None
        self.columns = own.columns if own else (None, None)

    @property
    def saved_as(self) -> TableOptions:
        """How to read a labelled file. A model may itself say that a row has many labels."""
        return self.saved_for([self])

    @staticmethod
    def saved_for(models: Sequence["GivenModel"]) -> TableOptions:
        """How to read a file for all the `models`. If one gives many labels a row, functions do."""
        from obverse.io.labels import label_key
        from obverse.io.questions import Questions
        from obverse.model.trained import Model, spec_of

        scorers, saved_as = [one._scorer for one in models], TableOptions.of(models[0]._spec)
        if not any(getattr(scorer, "multi_label", False) for scorer in scorers):
            return saved_as.for_task(Questions([]))
        for one in models:
            if not getattr(one._scorer, "numbered", False):  # a Hugging Face head says for itself
                one.expect(multi_label=True)
        # Any other model is first called once the file is read, so its labels are not known yet.
        new = {label_key(old): name for old, name in models[0]._rename.items()}
        are_known = all(isinstance(scorer, Model) for scorer in scorers)
        labels = (new.get(label_key(y), y) for one in scorers if are_known for y in one.labels)
        separator = next(filter(None, (spec_of(one).label_separator for one in scorers)), None)
        return saved_as.for_task(Questions(list(dict.fromkeys(labels)), True), separator)

    def expect(self, **calls: Any) -> None:
        """Change the `calls` of a model that does not say what it reads or gives."""
        from obverse.evaluation.function_scorer import FunctionScorer

        if isinstance(self._scorer, FunctionScorer):
            self._scorer.calls = replace(self._scorer.calls, **calls)

    def scorer(self, labels: Iterable[Any]) -> "Scorer":
        """The classifier, for a file that has these `labels`."""
        return self.together([self], list(labels))[0]

    @staticmethod
    def together(models: Sequence["GivenModel"], labels: Sequence[Any]) -> list["Scorer"]:
        """The `models`, for files with these `labels`. Each takes the `--rename`s that fit it."""
        from obverse.io.labels import label_key
        from obverse.workflow.scorers import renamed

        rename = models[0]._rename
        old = {new: old for old, new in rename.items()}
        for one in models:
            one._labels[:] = [old.get(label, label) for label in labels]
        own = [set(map(label_key, one._scorer.labels)) if rename else set() for one in models]
        unknown = rename.keys() - {
            name for name in rename for keys in own if label_key(name) in keys
        }
        return [
            renamed(
                one._scorer,
                {k: v for k, v in rename.items() if label_key(k) in keys or k in unknown},
            )
            for one, keys in zip(models, own, strict=True)
        ]


def given_pairs(
    spec: TrainSpec, questions: "Questions", columns: tuple[Record, str]
) -> "Pairs | None":
    """The pairs that `--pairs` names, if any. Warns of every row that is left out.

    Args:
        spec: Names the pairs file, and says how it was saved.
        questions: They have the labels, in the order of their indices.
        columns: The text and label columns of the command's other file.
    """
    if not spec.pairs:
        return None
    from obverse.io.examples import Examples
    from obverse.io.pairs import read_pairs
    from obverse.io.problems import reading_problems

    pairs = read_pairs(spec.pairs, questions, columns, TableOptions.of(spec))
    for problem in reading_problems(Examples(pairs.name), pairs):
        warn(problem)
    if pairs.assumed:
        warn(
            f"{pairs.name}: assumed that the pairs with no `revised_label` change the label. For a "
            "pair that keeps its label, repeat that label in a column `revised_label`."
        )
    return pairs


def pairs_to_test(
    spec: TrainSpec, questions: "Questions", columns: tuple[Record, str]
) -> "Pairs | None":
    """What `given_pairs` gives for a `spec`, `questions` and `columns`, which must hold one."""
    pairs = given_pairs(spec, questions, columns)
    if spec.pairs and not (pairs and pairs.both_kinds):
        raise ObverseError(f"{spec.pairs} has no usable pair to test.")
    return pairs


def guard_report(out: Path | None, flag: str, model: str, inputs: Iterable[Any]) -> None:
    """Refuse a report that would destroy an input or the model, before any work is done.

    Args:
        out: The report's path, if one was asked for.
        flag: The flag that gave it.
        model: The argument MODEL.
        inputs: The files that the command reads.
    """
    if out is None:
        return
    from obverse.model.folder import DESCRIPTION, check_output

    if out.is_dir():
        raise ObverseError(f"{flag} must be a file, and {out} is a folder.")
    module = model.partition(":")[0].removesuffix(".py").replace(".", "/")
    try:
        refuse_destroying(out, inputs)
        if Path(model, DESCRIPTION).is_file():
            check_output(out, Path(model))
        elif is_part_of(out, model) or is_part_of(out, f"{module}.py"):
            raise ObverseError(f"--out would overwrite the input, {model}. Choose another name.")
    except ObverseError as error:
        raise ObverseError(str(error).replace("--out", flag, 1)) from None


def write_report(out: Path, content: bytes) -> None:
    """Write the `content` to the file `out`, whole or not at all."""
    from obverse.atomic import atomic, writing

    if out.exists() and not out.is_file():  # a device or a pipe, which must not be replaced
        with writing(out):
            out.write_bytes(content)
        return
    with atomic(out) as draft:
        draft.write_bytes(content)
