"""Fuzz one parser of users' files: any input must give rows or an `ObverseError`.

`make fuzz` runs this for each of `PARSERS`, under caps on time and memory. The arguments are the
parser, its corpus folder, and libFuzzer's own. To try a finding again, pass it as the folder.
"""

import gzip
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import atheris

with atheris.instrument_imports(include=["obverse"]):
    from obverse.errors import ObverseError
    from obverse.io.arrow import MARKS
    from obverse.io.examples import read_examples
    from obverse.io.formulas import escape, is_formula, unescape
    from obverse.io.label_lists import label_cell
    from obverse.io.options import TableOptions
    from obverse.io.pairs import read_pairs
    from obverse.io.problems import class_problems, learnable, pair_problems, row_problems
    from obverse.io.questions import Questions, each_label
    from obverse.io.raw_rows import RawRows
    from obverse.io.table import Table, open_table
    from obverse.io.table_labels import TableLabels
    from obverse.io.text_columns import text_column
    from tests.io.saving import zipped
    from tests.io.tools import EXPORTS

Setup = tuple[str, TableOptions]
"""A file's name, and the flags that it is read with. An input's first byte chooses one."""

USUAL, TAKES_LINES = TableOptions(), TableOptions(lines=True)
MANY_LABELS = TableOptions(multi_label=True)
TABLE = 'Title\n\ntext,label,revised,,\n"A ""fine""\nday",a,b c,,\nDull é,b#a,d,e,\nSo,b,,,\n'
ROWS = [("A fine day", "a"), ("It's 5\", é", "b"), ("So so", ""), ("No more", "a")]
# Parquet, Arrow and the old Excel format go to native libraries at once.
NOT_OURS = (*MARKS, b"\xd0\xcf\x11\xe0")


class Parser(NamedTuple):
    """The setups that lead to a parser, and some small inputs to start from."""

    setups: list[Setup]
    seeds: list[str | bytes]


def exported(*starts: str) -> list[str | bytes]:
    """The tests' exports of `ROWS` that are text, and begin with one of `starts`."""
    every = (export(ROWS) for export in EXPORTS.values())
    return [one for one in every if isinstance(one, str) and one.startswith(starts)]


TASK = {"from_name": "x", "value": {"choices": ["a"], "taxonomy": [["a", "b"]], "rating": 1}}
PARSERS = {
    "delimited": Parser(
        [
            ("file.csv", USUAL),
            ("file.csv", TableOptions(header=False)),
            ("file.csv", TableOptions(header=None)),
            ("file.csv", TableOptions(label_columns="a,b")),
            ("file.csv", MANY_LABELS),
            ("file.csv", TableOptions(multi_label=True, label_separator=" ")),
            ("file.csv", TableOptions(multi_label=True, label_columns="a,b")),
            ("file.csv", TableOptions(encoding="shift_jis")),
            ("file.csv", TableOptions(encoding="utf-16-le")),
        ],
        [
            TABLE,
            'a\t"One fine day\nb\tAll of 5"\na\tThe end\n',
            "v1; v2\nham; \"a b c\"\nspam; '=Call now\nham; ['a', 'b']\n",
            *(TABLE.encode(name) for name in ("utf-16", "cp1252")),
            gzip.compress(TABLE.encode()),
            zipped(**{"a/rows.csv": TABLE}),
            *exported("text", "status", "StartDate", "Summary", '"', "'"),
        ],
    ),
    "json": Parser(
        [("file.json", USUAL), ("file.json", MANY_LABELS)],
        [
            json.dumps({"rows": [{"text": "a b", "label": ["a"], "revised": "b"}]}, indent=1),
            json.dumps([{"data": {"text": "a"}, "annotations": [{"result": [TASK]}]}]),
            *exported("{", "["),
        ],
    ),
    "labels": Parser(
        [
            ("cells", USUAL),
            ("cells", MANY_LABELS),
            ("cells", TableOptions(multi_label=True, label_separator="/")),
            ("cells", TableOptions(multi_label=True, known_labels=("a", "b", "a, c", "C#"))),
        ],
        [
            "a\nb\na|b\n1,0\nTrue\nNA\n'=a\n[1 0]\n['a' 'b']\n[a, b]",
            "a; b\na, c; C#\nb/a\n\n[]\n(1, 2)\n[np.str_('a')]\narray(['a'], dtype=object)",
            '{"a": 1.0, "b": 0}\n{"a": 0}\n[[0, 4, "a"]]\n[{"label": "a", "value": 1}]',
            json.dumps([TASK["value"], {"value": ["a"], "status": ["submitted"]}]),
        ],
    ),
    "arff": Parser(
        [("file.arff", USUAL)],
        [*exported("%"), '@relation r\n@attribute t string\n@data\n"\\ud83d",{2} % a\n{0 a}\n'],
    ),
    "rasa": Parser(
        [("nlu.yml", USUAL)],
        [
            *exported("version"),
            'nlu:\n- &a\n  intent: a\n  examples: |\n    - [b](c) [d]{"e": 1}\n    - f\n- *a\n',
            "## intent:a\n- [b](c) <!-- d -->\n## synonym:e\n- f\n",
        ],
    ),
    "lines": Parser(
        [("file.txt", TAKES_LINES), ("file.txt", TableOptions(header=False, lines=True))],
        ["__label__a , one two\n__label__a,__label__b three\n", "Fine, so\nid,review\n", TABLE],
    ),
}


def read(path: Path, saved_as: TableOptions) -> None:
    """Read a file as `predict` does, then as a labelled file, then as a pairs file."""
    with open_table(path, "text", saved_as=saved_as) as table:
        rows = [row for _, row in table.rows()]
        assert len(rows) == table.size
        for row in (table.columns, *rows):
            assert len(row) == len(table.columns)
            "".join(row).encode()  # so that it can be written out again
        text_column(table, usual="text")
    examples = learnable(read_examples(path, others=True, saved_as=saved_as))
    problems = [*row_problems(examples), *class_problems(examples)]
    counted = "empty", "multi_label", "not_accepted", "merged_rows"
    left_out = sum(len(problem.rows) for problem in problems if problem.kind in counted)
    # Opened again, since without the hint "text" another row may be the header.
    with open_table(path, saved_as=saved_as) as table:
        assert saved_as.lines or len(examples.texts) + left_out == table.size
    if len(examples.counts) > 1:
        list(pair_problems(read_pairs(path, examples.questions, saved_as=saved_as), examples))


def read_cells(content: bytes, saved_as: TableOptions) -> None:
    """Read each line of `content` as a label. No file is written, so that many more are tried."""
    cells = content.decode(errors="replace").split("\n")
    assert [unescape(escape(cell)) for cell in cells] == cells
    assert not any(is_formula(escape(cell)) for cell in cells)
    found, classes = labels_of(cells, saved_as)
    assert {label for row in found if row != "" for label in each_label(row)} == set(classes)
    if saved_as.multi_label and not saved_as.known_labels:
        found = [row for row in found if row != ""]
        written = [label_cell(row, saved_as.label_separator) for row in found]
        assert labels_of(written, saved_as.for_task(Questions(classes, True)))[0] == found


def labels_of(cells: list[str], saved_as: TableOptions) -> tuple[list[Any], list[str]]:
    """The label of each of a column's `cells`, and its classes."""
    rows = [["Some text", cell] for cell in cells]
    source = RawRows("", lambda: iter(rows), ["text", "label"])
    labels = TableLabels(Table("cells", source, saved_as=saved_as), 1)
    return list(map(labels.of, rows)), labels.classes


def main() -> None:
    parser, corpus = PARSERS[sys.argv.pop(1)], Path(sys.argv[1])
    if not corpus.exists():
        corpus.mkdir(parents=True)
        for number, seed in enumerate(parser.seeds):
            content = seed.encode() if isinstance(seed, str) else seed
            for setup in range(len(parser.setups)):
                (corpus / f"seed-{number}-{setup}").write_bytes(bytes([setup]) + content)

    with tempfile.TemporaryDirectory(dir=corpus.parent) as folder:

        def try_one(data: bytes) -> None:
            if data and not data[1:].startswith(NOT_OURS):
                name, saved_as = parser.setups[data[0] % len(parser.setups)]
                with suppress(ObverseError):
                    if name == "cells":
                        return read_cells(data[1:], saved_as)
                    Path(folder, name).write_bytes(data[1:])
                    read(Path(folder, name), saved_as)
            return None

        atheris.Setup(sys.argv, try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
