"""Fuzz the readers of users' files: any input must give rows or an `ObverseError`.

`make fuzz` runs this under caps on time and memory. The first argument is the corpus folder, and
the others are libFuzzer's. To try one finding again, pass its file in place of the folder.
"""

import gzip
import io
import json
import sys
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["obverse"]):
    from obverse.errors import ObverseError
    from obverse.io.columns import text_column
    from obverse.io.examples import read_examples
    from obverse.io.options import TableOptions
    from obverse.io.pairs import read_pairs
    from obverse.io.problems import class_problems, pair_problems, row_problems
    from obverse.io.table import open_table

# An input's first byte chooses the file's name and the flags.
SETUPS = [
    ("file.csv", TableOptions()),
    ("file.txt", TableOptions(lines=True)),
    ("file.json", TableOptions()),
    ("file.csv", TableOptions(header=False)),
    ("file.txt", TableOptions(header=False, lines=True)),
    ("file.csv", TableOptions(header=None)),
    ("file.csv", TableOptions(encoding="shift_jis")),
    ("file.csv", TableOptions(encoding="utf-16-le")),
]
# Parquet and the old Excel format go to native libraries at once.
NOT_OURS = (b"PAR1", b"\xd0\xcf\x11\xe0")


def read(path: Path, saved_as: TableOptions) -> None:
    """Read a file as `predict` does, then as a labelled file, then as a pairs file."""
    with open_table(path, "text", saved_as=saved_as) as table:
        rows = [row for _, row in table.rows()]
        assert len(rows) == table.size
        for row in (table.columns, *rows):
            assert len(row) == len(table.columns)
            "".join(row).encode()  # so that it can be written out again
        text_column(table, usual="text")
    examples = read_examples(path, others=True, saved_as=saved_as)
    problems = [*row_problems(examples), *class_problems(examples)]
    left_out = sum(len(p.rows) for p in problems if p.kind in ("empty", "multi_label"))
    # Opened again, since without the hint "text" another row may be the header.
    with open_table(path, saved_as=saved_as) as table:
        assert saved_as.lines or len(examples.texts) + left_out == table.size
    if len(examples.counts) > 1:
        list(pair_problems(read_pairs(path, list(examples.counts), saved_as=saved_as), examples))


def seeds() -> list[bytes]:
    """One small file of each format."""
    table = 'Title\n\ntext,label,revised,,\n"A ""fine""\nday",a,b c,,\nDull é,b#a,d,e,\nSo,b,,,\n'
    records = [{"text": "a b c", "label": ["a"], "revised": "b"}, {"text": "d", "label": -1}]
    result = {"from_name": "x", "value": {"choices": ["a"], "taxonomy": [["a", "b"]]}}
    texts = [
        table,
        'a\t"One fine day\nb\tAll of 5"\na\tThe end\n',
        "v1; v2\nham; \"a b c\"\nspam; Call now\nham; ['a', 'b']\n",
        "__label__a one two\n__label__a __label__b three\n",
        "\n".join(map(json.dumps, records)),
        json.dumps({"rows": records}, indent=1),
        json.dumps([{"data": {"text": "a"}, "annotations": [{"result": [result]}]}]),
    ]
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a/rows.csv", table)
    encoded = [table.encode(name) for name in ("utf-16", "cp1252")]
    return [*map(str.encode, texts), *encoded, gzip.compress(table.encode()), packed.getvalue()]


def main() -> None:
    corpus = Path(sys.argv[1])
    if not corpus.exists():
        corpus.mkdir(parents=True)
        for number, seed in enumerate(seeds()):
            for setup in range(len(SETUPS)):
                (corpus / f"seed-{number}-{setup}").write_bytes(bytes([setup]) + seed)

    with tempfile.TemporaryDirectory(dir=corpus.parent) as folder:

        def try_one(data: bytes) -> None:
            if data and not data[1:].startswith(NOT_OURS):
                name, saved_as = SETUPS[data[0] % len(SETUPS)]
                Path(folder, name).write_bytes(data[1:])
                with suppress(ObverseError):
                    read(Path(folder, name), saved_as)

        atheris.Setup(sys.argv, try_one)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
