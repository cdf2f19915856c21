"""Which column holds the text, and which the label."""

import re
from collections.abc import Callable, Collection, Sequence

from obverse.errors import ObverseError
from obverse.io import names
from obverse.io.exports import FlatLabelStudio, export_of
from obverse.io.header import no_header_hint
from obverse.io.labels import as_flag, label_key
from obverse.io.messages import Problem
from obverse.io.records import LABEL_STUDIO
from obverse.io.table import Table

Places = int | tuple[int, int]
"""The place of the text among a table's columns, or the places of its two fields."""


_PATH = re.compile(r"(/data/|\w+://)\S*\.\w{2,4}(\?\S*)?|/data/(upload|local-files)/.*")


def each_place(places: Places) -> tuple[int, ...]:
    """The one or two `places` as a tuple."""
    return (places,) if isinstance(places, int) else places


def find_column(table: Table, name: str, may_repeat: bool = False) -> int | None:
    """The place of the column of this name, or None.

    Args:
        table: An open table.
        name: Matched exactly, or failing that without regard to case, spaces and underscores.
        may_repeat: Whether to take the first of several columns of one name, and not refuse them.
    """
    spellings: tuple[Callable[[str], object], ...] = (str.strip, names.fold, names.words_of)
    for spell in spellings:
        wanted = spell(name)
        found = [i for i, column in enumerate(table.columns) if spell(column) == wanted]
        if len({names.fold(table.columns[i]) if may_repeat else i for i in found}) > 1:
            raise ObverseError(
                f"{table.name} has {len(found)} columns called {name!r}. Rename one."
            )
        if found:
            return found[0]
    return None


def named_column(table: Table, name: str, flag: str) -> int:
    """The place of the column that a flag names. It is an error if there is none.

    Args:
        table: An open table.
        name: The column's name.
        flag: The flag that gave the name, for the error.
    """
    index = find_column(table, name, may_repeat=flag == "--label")
    if index is None:
        raise ObverseError(
            f"{table.name} has no column {name!r} ({flag}). It has {_shown(table.columns)}."
            f"{header_hint(table)}"
        )
    return index


def text_column(table: Table, given: str | None = None, usual: str | None = None) -> int:
    """The place of the column of texts. Doubts about the choice go to `table.problems`.

    Args:
        table: An open table.
        given: What `--text` says.
        usual: A name to look for first. Failing both, the columns' names and cells decide.
    """
    if table.lines:
        return 0
    if given is not None:
        return named_column(table, given, "--text")
    index = _likely_text_column(table, usual)
    _check_not_paths(table, index)
    return index


def _likely_text_column(table: Table, usual: str | None) -> int:
    found = find_column(table, usual) if usual else None
    # A number is the place of the text in the training file, and this file may differ.
    if found is not None and not (table.columns[found].isdigit() and _is_code(table, found)):
        return found
    recurring = _recurring_names(table)
    if _is_data(table, recurring):
        raise _no_header(table)
    every = _users_columns(table, export_of(table).answers)
    cells = {i: _cells(table, i) for i in every}
    prose = [i for i in every if _is_prose(cells[i])] or every[: len(every) == 1]
    if table.numbered and len(prose) > 1:
        return _longest(table, {i: sum(map(len, cells[i])) for i in prose})
    lettered = [i for i in every if i in prose or any(map(str.isalpha, "".join(cells[i])))]
    if table.numbered and not prose:
        prose = [i for i in lettered if not _is_code(table, i)]
    empty = [i for i in every if not cells[i]]
    index = _choose(table, "text", names.TEXT, every, lettered + ([] if prose else empty), prose)
    _check_header(table, index, bool(recurring))
    return index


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
    others = _users_columns(table, texts)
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
        if len(answers) > 1:
            raise ObverseError(
                f"Which column of {table.name} holds the annotators' answer to train or test on? "
                f"It could be any of {_shown([table.columns[i] for i in answers])}. Say with "
                "--label COLUMN."
            )
        return answers[0]
    filled = [i for i in others if _cells(table, i)]
    repeating = [i for i in filled if _repeats(_cells(table, i))] if len(others) > 1 else others
    index = _choose(table, "label", names.LABEL, others, filled, repeating)
    # `is_spam` is the label, but `is_original` is just one more fact about the row.
    if len(set(repeating) - {index}) and names.fold(table.columns[index]).startswith("is_"):
        _doubt(table, index, repeating)
    return index


def usual_label_column(table: Table, text: Places, usual: str) -> int | None:
    """The place of the label where that needs no guess, or None.

    Args:
        table: An open table.
        text: The place of the column of texts.
        usual: The name that the label column has in the training file. In an annotation tool's
            export, the annotators' answers come before a column that is merely called `label`.
    """
    found, answers = find_column(table, usual, may_repeat=True), _answer_columns(table, text)
    if (
        found is None
        or found in each_place(text)
        or (usual == "label" and found not in (answers or [found]))
    ):
        return answers[0] if len(answers) == 1 and not export_of(table).is_mixed else None
    if usual == "label" and len(answers) > 1 and export_of(table).is_mixed:
        _doubt(table, found, answers)
    return found


def one_hot_columns(table: Table, text: Places, name: str | None, guess: bool) -> list[int] | None:
    """The places of the columns of 0 and 1 that hold the label, if that is how the table has it.

    Args:
        table: An open table. What `--label-columns` says comes first, if it has any such column.
        text: The place of the column of texts.
        name: The label column's name, which for such columns is their names joined by commas.
        guess: Whether to take them unasked, if each row has a 1 in just one and there is no rival.
    """
    wanted = table.label_columns.split(",") if table.label_columns else []
    if wanted and (name is None or any(find_column(table, one) is not None for one in wanted)):
        return [named_column(table, one, "--label-columns") for one in wanted]
    if name and find_column(table, name, may_repeat=True) is not None:
        return None
    if name and "," in name:
        places = [at for one in name.split(",") if (at := find_column(table, one)) is not None]
        if len(places) > name.count(","):
            return places
    others = _users_columns(table, each_place(text))
    if not guess or len(flags := _flag_columns(table, others)) < 2 or _answer_columns(table, text):
        return None
    rivals = (_may_be_label(table, at) for at in others if at not in flags)
    named = any(names.rank(table.columns[at], names.LABEL) == 0 for at in flags)
    filled = (row for row in table.sample if any(row[at].strip() for at in flags))
    ones = {sum(bool(as_flag(row[at])) for at in flags) for row in filled}
    return flags if ones == {1} and not named and not any(rivals) else None


def has_label_column(table: Table, text: Places) -> bool:
    """Whether a `table` seems to have labels beside its `text`, by a name or by its tool."""
    others = (table.columns[at] for at in _users_columns(table, each_place(text)))
    named = any(names.rank(name, names.LABEL) is not None for name in others)
    return named or bool(_answer_columns(table, text) or one_hot_columns(table, text, None, True))


def header_hint(table: Table) -> str:
    """A sentence that names `--no-header`, or nothing if the `table`'s header is not in doubt."""
    return no_header_hint(table.columns) if table.header_row else ""


def _users_columns(table: Table, taken: Collection[int]) -> list[int]:
    """The columns that may be guessed: the first of each name, and none of a tool's own."""
    unfit, first = {*taken, *table.spilled, *export_of(table).own}, {}
    for at, name in enumerate(table.columns):
        if at not in unfit:
            first.setdefault(names.fold(name) or at, at)
    return list(first.values())


def _answer_columns(table: Table, text: Places) -> list[int]:
    """Where an annotation tool's export may have its answers. Nothing for any other table."""
    if not (export := export_of(table)).is_mixed:
        return [at for at in export.answers if at not in each_place(text)]
    return [at for at in _users_columns(table, each_place(text)) if _may_be_label(table, at)]


def _may_be_label(table: Table, index: int) -> bool:
    cells = _cells(table, index)
    return _repeats(cells) or bool(
        cells and names.rank(table.columns[index], names.LABEL) is not None
    )


def _flag_columns(table: Table, places: Collection[int]) -> list[int]:
    """Those of the `places` whose cells are 0 or 1, but for the odd mistake."""
    flags = {at: [as_flag(cell[:20]) for cell in _cells(table, at)[:50]] for at in places}
    return [at for at in places if flags[at].count(None) < len(flags[at]) / 4]


def _doubt(table: Table, taken: int, possible: Collection[int]) -> None:
    rivals = [table.columns[at] for at in possible if at != taken]
    message = (
        f"took {table.columns[taken]!r} for the label, though it could be any of {_shown(rivals)}. "
        "Choose another with --label COLUMN"
    )
    if (problem := Problem("doubtful_column", table.name, message)) not in table.problems:
        table.problems.append(problem)


def _check_not_paths(table: Table, index: int) -> None:
    """Label Studio exports the address of each file that was uploaded, and not what is in it."""
    is_theirs = table.description.startswith(LABEL_STUDIO) or isinstance(
        export_of(table), FlatLabelStudio
    )
    if is_theirs and (cells := _cells(table, index)) and all(map(_PATH.fullmatch, cells)):
        name = table.columns[index]
        raise ObverseError(
            f"The column {name!r} of {table.name} holds paths of files, such as {cells[0][:80]!r}, "
            f"and not their texts. Put each file's text in its place. To classify the paths "
            f"themselves, add --text {name}."
        )


def _choose(
    table: Table,
    role: str,
    known: Sequence[set[str]],
    every: Collection[int],
    possible: Collection[int],
    plausible: Collection[int],
) -> int:
    """By the surest name among the possible columns, and failing that by what the cells hold."""
    ranks = {i: names.rank(table.columns[i], known) for i in every}
    named = {
        i: rank for i, rank in ranks.items() if rank == 0 or (rank is not None and i in possible)
    }
    # A name is enough if it is the very word, or if the cells agree with it. Where name and cells
    # point to different columns, the user is asked.
    agreed = {i: rank for i, rank in named.items() if rank == 0 or i in plausible}
    best = [i for i, rank in (agreed or named).items() if rank == min((agreed or named).values())]
    candidates = best if agreed else [*best, *plausible]
    if len(candidates) == 1:
        return candidates[0]
    listed = [table.columns[i] for i in candidates]
    found = f"It could be any of {_shown(listed)}"
    found = found if listed else f"Its columns are {_shown(table.columns)}"
    is_one_hot = role == "label" and len(_flag_columns(table, every)) > 1
    other_way = (
        ", or name a column of 0 and 1 for each class with --label-columns A,B,C" * is_one_hot
    )
    raise ObverseError(
        f"Which column of {table.name} is the {role}? {found}. Say with --{role} COLUMN{other_way}."
        f"{header_hint(table)}"
    )


def _longest(table: Table, sizes: dict[int, int]) -> int:
    """With no names to go by, the longest of several columns of prose is the text."""
    index = max(sizes, key=lambda at: sizes[at])
    message = (
        f"the columns {[table.columns[at] for at in sizes]} all hold text, and only the longest, "
        f"{table.columns[index]!r}, was read. Choose another with --text COLUMN"
    )
    table.problems.append(Problem("doubtful_column", table.name, message))
    return index


def _shown(columns: Sequence[str]) -> list[str]:
    """Names for a message. A row of data that was taken for the header can be very long."""
    return [name if len(name) <= 60 else f"{name[:57]}..." for name in columns[:50]]


def _cells(table: Table, index: int) -> list[str]:
    return [row[index].strip() for row in table.sample if row[index].strip()]


def _is_prose(cells: list[str], words: float = 2.5) -> bool:
    """Several words a cell, where ideographs count as words."""
    counts = (
        len(cell[:1000].split()) + sum(c >= "\u3040" and c.isalpha() for c in cell[:50])
        for cell in cells
    )
    return bool(cells) and sum(counts) >= words * len(cells)


def _repeats(cells: list[str]) -> bool:
    return 1 < len(set(map(label_key, cells))) <= max(2, len(cells) / 2)


def _is_code(table: Table, index: int) -> bool:
    """Whether a column holds numbers or short labels, and so not texts."""
    cells = _cells(table, index)
    labels = len(set(cells)) <= len(cells) / 2 and not _is_prose(cells)
    return labels or not any(map(str.isalpha, "".join(cells)))


def _recurring_names(table: Table) -> list[str]:
    """The header's cells that are also values of their columns, as a label is."""
    return [
        name
        for at, name in enumerate(table.columns if table.header_row else ())
        if name and label_key(name[:100]) in {label_key(cell[:100]) for cell in _cells(table, at)}
    ]


def _is_data(table: Table, recurring: list[str]) -> bool:
    """Whether the header holds a label, and nothing beside it that is surely a name."""
    rest = [name for name in table.columns if name not in recurring]
    if not recurring or names.recognised(rest, ()) > 1:
        return False
    # `sms,spam` and `SMS body,spam` are headers, but `spam,Call now` is not.
    phrase = any(" " in name for name in rest) and not names.recognised(rest, ())
    return phrase or not names.recognised(recurring, ())


def _check_header(table: Table, text: int, recurs: bool) -> None:
    """Refuse a header that is plainly a text, and warn of one that may be."""
    name, alone = table.columns[text], len(table.columns) == 1
    rank = names.rank(name, names.TEXT)
    if not table.header_row or rank in (0, 1):
        return
    if rank is None and _is_prose([name], 2 if alone else 4):
        raise _no_header(table)
    numbers = any(column.isdigit() for column in table.columns)
    unknown = names.recognised(table.columns, ()) < 2
    if recurs or (unknown and (" " in name or alone or numbers)):
        message = f"took {_shown(table.columns)} for the header. If it is data, add --no-header"
        table.problems.append(Problem("doubtful_header", table.name, message, [table.header_row]))


def _no_header(table: Table) -> ObverseError:
    return ObverseError(
        f"{table.name} seems to have no header: its first row reads {_shown(table.columns)}. If "
        "that is data, add --no-header. If it is the header, name its columns with --text and "
        "--label."
    )
