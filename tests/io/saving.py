"""All the ways to save rows of a text and a label, for the tests of reading."""

import bz2
import csv
import gzip
import io
import json
import lzma
import zipfile

import pyarrow
import pyarrow.parquet
import xlsxwriter

from obverse.io.options import TableOptions


def delimited(rows, separator=",", **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, delimiter=separator, **dialect).writerows(rows)
    return text.getvalue()


def zipped(**members):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return saved.getvalue()


def workbook(rows):
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            for at, cell in enumerate(row):
                sheet.write_string(number, at, cell)
    return saved.getvalue()


def parquet(rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records(rows)), saved := io.BytesIO())
    return saved.getvalue()


def records(rows):
    return [{"text": text, "label": label} for text, label in rows]


def json_lines(objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


def task(text, *annotations, **data):
    """A task of Label Studio's, with the choices of each annotation."""
    results = ([{"from_name": "verdict", "value": {"choices": chosen}}] for chosen in annotations)
    return {"data": {"text": text, **data}, "annotations": [{"result": one} for one in results]}


def headed(rows, header=("text", "label")):
    return [header, *rows]


NO_HEADER = TableOptions(header=False)
WAYS = {
    "commas": lambda rows: delimited(headed(rows)),
    "semicolons": lambda rows: delimited(headed(rows), ";"),
    "tabs": lambda rows: delimited(headed(rows), "\t"),
    "bars": lambda rows: delimited(headed(rows), "|"),
    "all quoted": lambda rows: delimited(headed(rows), quoting=csv.QUOTE_ALL),
    "unknown names": lambda rows: delimited(headed(rows, ("v1", "v2"))),
    "title": lambda rows: "Our reviews\r\n\r\n" + delimited(headed(rows)),
    "empty columns": lambda rows: delimited((*row, "", "") for row in headed(rows)),
    "joined files": lambda rows: "".join(
        "\ufeff" + delimited(headed(part)) for part in (rows[:3], rows[3:])
    ),
    "no header": lambda rows: (delimited(rows), NO_HEADER),
    "no header, tabs": lambda rows: (delimited([row[::-1] for row in rows], "\t"), NO_HEADER),
    "no header, workbook": lambda rows: (workbook(rows), NO_HEADER),
    "windows-1252": lambda rows: delimited(headed(rows)).encode("cp1252"),
    "utf-16": lambda rows: delimited(headed(rows)).encode("utf-16"),
    "utf-32": lambda rows: delimited(headed(rows)).encode("utf-32"),
    "unmarked utf-16": lambda rows: (
        delimited(headed(rows)).encode("utf-16-be"),
        TableOptions(encoding="utf-16-be"),
    ),
    "gb18030": lambda rows: (
        delimited(headed(rows)).encode("gb18030"),
        TableOptions(encoding="gb18030"),
    ),
    "gzip": lambda rows: gzip.compress(delimited(headed(rows)).encode()),
    "bzip2": lambda rows: bz2.compress(delimited(headed(rows), "\t").encode()),
    "xz": lambda rows: lzma.compress(json_lines(records(rows)).encode(), preset=0),
    "zip": lambda rows: zipped(
        **{"a/rows.csv": delimited(headed(rows)), "a/README": "x", "__MACOSX/a/._rows.csv": "x"}
    ),
    "zipped workbook": lambda rows: zipped(**{"rows.xlsx": workbook(headed(rows))}),
    "workbook": lambda rows: workbook(headed(rows)),
    "parquet": parquet,
    "json lines": lambda rows: json_lines(records(rows)),
    "labels in lists": lambda rows: json_lines(records((t, [y] if y else []) for t, y in rows)),
    "json array": lambda rows: json.dumps(records(rows)),
    "wrapped": lambda rows: json.dumps({"description": "Ours", "rows": records(rows)}),
    "wrapped, indented": lambda rows: json.dumps({"rows": records(rows), "n": [1]}, indent=2),
    "label studio": lambda rows: json.dumps([task(t, *[[y]] * bool(y)) for t, y in rows]),
    "fasttext": lambda rows: "".join(
        f"{'__label__' * bool(y)}{y} {' '.join(t.split())}\n" for t, y in rows
    ),
}


def save(path, saved):
    """Write what a function of `WAYS` gave, and return the `TableOptions` that it needs."""
    content, saved_as = saved if isinstance(saved, tuple) else (saved, None)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return saved_as
