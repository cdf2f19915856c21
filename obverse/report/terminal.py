"""Tables and summaries for the terminal. Users' text is never read as markup."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.io.messages import Problem, counted
from obverse.records import quoted_columns
from obverse.report.excerpts import printable
from obverse.report.grid import Grid, class_grid, percent

if TYPE_CHECKING:
    from obverse.report.training import Training


def _printable(text: str) -> Text:
    return Text(printable(text))


def print_grid(grid: Grid) -> None:
    """Print a `grid` with its title and note."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(grid.header):
        justify: Any = "left" if index < grid.left else "right"
        table.add_column(_printable(name), justify=justify, overflow="fold")
    for row in grid.rows:
        table.add_row(*map(_printable, row))
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 200
    console.print()
    console.print(_printable(grid.title), style="bold")
    console.print(table)
    console.print(_printable(grid.note), end="\n\n" if grid.note else "\n")


def describe_examples(examples: Examples) -> str:
    """One sentence on how the file of these `examples` was read."""
    return (
        f"Read {examples.name} ({examples.description}): {counted(len(examples.texts), 'row')}, "
        f"text in {quoted_columns(examples.text_column)}, label in {examples.label_column!r}."
    )


def print_check(inputs: Inputs, problems: Sequence[Problem]) -> None:
    """Print how `obverse check` read the `inputs`, and their `problems`."""
    for examples in (inputs.training, *inputs.tests):
        print(describe_examples(examples))
    if pairs := inputs.pairs:
        print(
            f"Read {pairs.name}: {counted(len(pairs.both_kinds), 'usable pair')}, "
            f"{len(pairs.usable):,} changing the label and {len(pairs.same_label):,} keeping it."
        )
    training, note = inputs.training, ""
    if training.multi_label:
        sizes = list(map(len, training.labels))
        several = counted(sum(size > 1 for size in sizes), "row")
        note = f"{several} with several labels, and {sizes.count(0):,} with none."
    rows = [[str(label), f"{count:,}"] for label, count in training.counts.items()]
    print_grid(Grid("Labels", ["label", "rows"], rows, note=note))
    print(
        *(f"- {problem}" for problem in problems) if problems else ["No problems found."], sep="\n"
    )


def print_training(training: "Training") -> None:
    """Print the held-out scores and the verdict of a `training` run."""
    print(f"Trained on {training.summary}")
    for grid in filter(None, (training.classes, training.class_gains, training.comparison)):
        print_grid(grid)
    print(*training.verdict, sep="\n", end="\n\n")


def score_lines(scores: dict[str, Any]) -> list[str]:
    """The `scores` that `obverse evaluate` found, in a sentence or two."""
    low, high = map(percent, scores["interval"])
    rows = counted(scores["rows"], "row")
    lines = [f"Accuracy: {percent(scores['accuracy'])}% on {rows} (95% interval {low} to {high})."]
    if scores["multi_label"]:
        macro, micro = percent(scores["macro_f1"]), percent(scores["micro_f1"])
        lines = [
            f"Macro F1: {macro}. Micro F1: {micro}.",
            f"{lines[0]} That needs all of a row's labels right.",
        ]
    if scores.get("answered"):
        answered, right = percent(scores["answered"]), percent(scores["accuracy_when_answered"])
        lines.append(f"It answers {answered}% of them, and {right}% of those rightly.")
    elif "answered" in scores:
        lines.append("It abstains on every one of them.")
    return lines


def score_grids(scores: dict[str, Any]) -> list[Grid]:
    """The `scores` of each class, and of any groups."""
    grids = [class_grid("By class", scores)]
    if "groups" in scores:
        key, name = ("f1", "F1") if scores["multi_label"] else ("accuracy", "accuracy")
        cells = [
            [cell["group"], str(cell["label"]), f"{cell['rows']:,}", percent(cell[key])]
            for cell in scores["groups"]
        ]
        worst = percent(scores["worst_group"])
        note = f"Worst group: {f'a micro F1 of {worst}' if scores['multi_label'] else f'{worst}%'}."
        grids.append(Grid("By group", ["group", "label", "rows", name], cells, 2, note))
    return grids


def print_scores(scores: dict[str, Any]) -> None:
    """Print the `scores` that `obverse evaluate` found."""
    print(*score_lines(scores), sep="\n")
    for grid in score_grids(scores):
        print_grid(grid)
