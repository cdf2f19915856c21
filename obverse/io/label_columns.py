"""Where a table holds its labels: in one column, or in one for each class."""

from collections.abc import Collection

from obverse.errors import ObverseError
from obverse.io import names
from obverse.io.columns import (
    Places,
    choose_column,
    each_place,
    find_column,
    guessable_columns,
    named_column,
    sample_cells,
    shown_names,
)
from obverse.io.exports import export_of
from obverse.io.labels import as_flag, label_key
from obverse.io.messages import Problem
from obverse.io.table import Table


def label_column(
    table: Table, text: Places, given: str | None = None, usual: str | None = None
) -> int:
    """The place of the column of labels.

    Args:
        table: An open table.
        text: The place of the column of texts.
        given: What `--label` says.
        usual: A name to look for first. Failing both, a known name or repeating values decide.
    """
    texts = each_place(text)
    others = guessable_columns(table, texts)
    if given is not None:
        index = named_column(table, given, "--label")
        if index in texts:
            raise ObverseError(f"The column {given!r} cannot be both the text and the label.")
        return index
    if usual and (found := usual_label_column(table, text, usual)) is not None:
        return found
    if not others and len(texts) > 1:
        raise ObverseError(f"--text names every column of {table.name}, so none is the label.")
    if not others:
        raise ObverseError(
            f"No column of {table.name} is the label: it was read as one column of texts "
            f"({table.description}). Put a comma or a tab between each text and its label."
        )
    if answers := _answer_columns(table, text):
        return _only_answer(table, answers)
    filled = [i for i in others if sample_cells(table, i)]
    repeating = (
        [i for i in filled if _repeats(sample_cells(table, i))] if len(others) > 1 else others
    )
    one_hot = ", or name a column of 0 and 1 for each class with --label-columns A,B,C"
    one_hot += "" if table.saved_as.multi_label else " (and --multi-label, if a row has several)"
    other_way = one_hot if len(_flag_columns(table, others)) > 1 else ""
    index = choose_column(table, "label", names.LABEL, others, filled, repeating, other_way)
    # `is_spam` is the label, but `is_original` is just one more fact about the row.
    if set(repeating) - {index} and names.fold(table.columns[index]).startswith("is_"):
        rivals = shown_names([table.columns[at] for at in repeating if at != index])
        message = (
            f"took {table.columns[index]!r} for the label, though it could be any of {rivals}. "
            "Choose another with --label COLUMN"
        )
        table.problems.append(Problem("doubtful_column", table.name, message))
    return index


def usual_label_column(table: Table, text: Places, usual: str) -> int | None:
    """The place of the label where that needs no guess, or None.

    Args:
        table: An open table.
        text: The place of the column of texts.
        usual: The name that the label column has in the training file. In an annotation tool's
            export, the annotators' answers come before a column that is merely called `label`,
            unless `--label` chose that.
    """
    found, answers = find_column(table, usual, may_repeat=True), _answer_columns(table, text)
    if found is None or found in each_place(text):
        return answers[0] if len(answers) == 1 and not export_of(table).is_mixed else None
    is_chosen = usual != "label" or table.saved_as.label is not None
    return found if is_chosen or not answers else _only_answer(table, answers)


def one_hot_columns(table: Table, text: Places, name: str | None, guess: bool) -> list[int] | None:
    """The places of the columns of 0 and 1 that hold the label, if that is how the table has it.

    Args:
        table: An open table. What `--label-columns` says comes first, if it has any such column.
        text: The place of the column of texts.
        name: The label column's name, which for such columns is their names joined by commas.
        guess: Whether to take them unasked, if there is no rival. With one label a row, each row
            must also have a 1 in just one.
    """
    wanted = table.saved_as.label_columns.split(",") if table.saved_as.label_columns else []
    if wanted and (name is None or any(find_column(table, one) is not None for one in wanted)):
        return [named_column(table, one, "--label-columns") for one in wanted]
    if name and find_column(table, name, may_repeat=True) is not None:
        return None
    if name and "," in name:
        places = [at for one in name.split(",") if (at := find_column(table, one)) is not None]
        if len(places) > name.count(","):
            return places
    others = guessable_columns(table, each_place(text))
    if not guess or len(flags := _flag_columns(table, others)) < 2 or _answer_columns(table, text):
        return None
    rivals = (_may_be_label(table, at) for at in others if at not in flags)
    named = any(names.rank(table.columns[at], names.LABEL) == 0 for at in flags)
    filled = (row for row in table.sample if any(row[at].strip() for at in flags))
    ones = {sum(bool(as_flag(row[at])) for at in flags) for row in filled}
    fit = ones == {1} or table.saved_as.multi_label
    return flags if fit and not named and not any(rivals) else None


def has_label_column(table: Table, text: Places) -> bool:
    """Whether a `table` seems to have labels beside its `text`, by a name or by its tool."""
    others = (table.columns[at] for at in guessable_columns(table, each_place(text)))
    named = any(names.rank(name, names.LABEL) is not None for name in others)
    return named or bool(_answer_columns(table, text) or one_hot_columns(table, text, None, True))


def _answer_columns(table: Table, text: Places) -> list[int]:
    """Where an annotation tool's export may have its answers. Nothing for any other table."""
    if not (export := export_of(table)).is_mixed:
        return [at for at in export.answers if at not in each_place(text)]
    return [at for at in guessable_columns(table, each_place(text)) if _may_be_label(table, at)]


def _only_answer(table: Table, answers: list[int]) -> int:
    if len(answers) > 1:
        raise ObverseError(
            f"Which column of {table.name} holds the annotators' answer? It could be any of "
            f"{shown_names([table.columns[at] for at in answers])}. Say with --label COLUMN, or "
            "leave only that one in the file."
        )
    return answers[0]


def _may_be_label(table: Table, index: int) -> bool:
    cells = sample_cells(table, index)
    is_named = names.rank(table.columns[index], names.LABEL) is not None
    return _repeats(cells) or (is_named and bool(cells))


def _flag_columns(table: Table, places: Collection[int]) -> list[int]:
    """Those of the `places` whose cells are 0 or 1, but for the odd mistake."""
    flags = {at: [as_flag(cell[:20]) for cell in sample_cells(table, at)[:50]] for at in places}
    return [at for at in places if flags[at].count(None) < len(flags[at]) / 4]


def _repeats(cells: list[str]) -> bool:
    return 1 < len(set(map(label_key, cells))) <= max(2, len(cells) / 2)
