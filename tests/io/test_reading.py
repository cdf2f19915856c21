"""Files as people save them read like the clean file, or are refused with the cause."""

import csv
import io
import json
import re

import openpyxl
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.examples import read_examples
from obverse.io.table import open_table

ROWS = [
    ('A café, and "the best" in town', "positive"),
    ("Two lines;\nboth dull", "negative"),
    ("NA", "positive"),
    ("null", "negative"),
    ("42", "positive"),
    ("=great <b>stuff</b> – €5", "negative"),
]


def delimited(rows=ROWS, header=("text", "label"), **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(saved)
    return saved.getvalue()


def parquet(frame):
    frame.write_parquet(saved := io.BytesIO())
    return saved.getvalue()


@pytest.fixture
def read(tmp_path):
    def save_and_read(content, suffix="", **flags):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_examples(f"{tmp_path / 'file'}{suffix}", **flags)

    return save_and_read


RECORDS = [{"text": text, "label": label} for text, label in ROWS]
TYPED = [(42 if text == "42" else text, label) for text, label in ROWS]
FORMS = {
    "commas": delimited(),
    "semicolons": delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "bars": delimited(delimiter="|"),
    "all quoted": delimited(quoting=csv.QUOTE_ALL),
    "crlf": delimited().replace("\n", "\r\n"),
    "byte order mark": delimited(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "windows-1252": delimited(delimiter=";").encode("cp1252"),
    "utf-16": delimited(delimiter="\t").encode("utf-16"),
    "title": "Customer reviews\n\n" + delimited(),
    "title with a comma": "Exported on March 3, 2026\n" + delimited(),
    "title of two cells": "Customer reviews,March\n" + delimited(header=("Review", "Type")),
    "spaces after commas": "text, label\n"
    + delimited(quoting=csv.QUOTE_ALL).partition("\n")[2].replace('","', '", "'),
    "padded title": "Survey;\n;\n" + delimited(delimiter=";"),
    "excel's sep line": "sep=;\n" + delimited(delimiter=";"),
    "no-break spaces and padding": delimited([(t.replace(" ", "\xa0") + "\0", y) for t, y in ROWS]),
    "empty rows": delimited([(), *ROWS[:2], ("", ""), (" ",), *ROWS[2:], ()]),
    "empty columns": delimited([("", *row, "", "") for row in ROWS], ("", "text", "label", "", "")),
    "index column": delimited([(i, *row) for i, row in enumerate(ROWS)], ("", "text", "label")),
    "joined files": delimited(ROWS[:3]) + delimited(ROWS[3:]),
    "header case": delimited(header=(" TEXT", "Label ")),
    "json lines": "\n\n".join(map(json.dumps, RECORDS)),
    "json array": json.dumps(RECORDS, indent=1),
    "parquet": parquet(pl.DataFrame(RECORDS)),
    "workbook": workbook(Notes=[["Read me"]], Data=[["Q3"], [], ["text", "label"], *TYPED]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_like_the_clean_file(read, form):
    examples = read(FORMS[form])
    assert list(zip(examples.texts, examples.labels, strict=True)) == ROWS
    assert not examples.skipped


@pytest.mark.parametrize("last", ["fine", 'a 5"', 'say "no" twice'])
def test_no_row_of_an_unquoted_tsv_swallows_the_next(read, last):
    texts = ['"Opens a quote', "in between", last]
    content = "text\tlabel\n" + "".join(f"{text}\ta\n" for text in texts)
    assert read(content).texts == read(content + "no label yet").texts == texts


def test_an_accent_far_into_a_windows_file_is_read(read):
    assert (
        read(("text,label\n" + "plain words,a\n" * 90_000 + "café,b\n").encode("cp1252")).texts[-1]
        == "café"
    )


@pytest.mark.parametrize(
    "header",
    [("Review", "Liked"), ("tweet_text", "Sentiment"), ("reviewText", "stars"), ("was", "wie")],
)
def test_the_columns_are_picked_among_many(read, header):
    others = ("review_id", "user", "date", "sentiment_confidence", "retweet_count")
    rows = [
        (i, f"u{i}", f"2026-01-{i}", i / 7, i, f"some words here {i}", i % 2) for i in range(1, 9)
    ]
    examples = read(delimited(rows, (*others, *header)))
    assert (examples.text_column, examples.label_column) == header


def test_an_ambiguous_column_names_the_candidates_and_the_flag(read):
    content = delimited(
        [("a b c", "pos", 5), ("d e f", "neg", 1)] * 2, ("text", "Sentiment", "Rating")
    )
    with pytest.raises(ObverseError, match=r"\['Sentiment', 'Rating'\].*--label"):
        read(content)
    assert read(content, label="rating").counts == {"1": 2, "5": 2}


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        (("satz", "art"), [("is it open today", "question"), ("it was open today", "comment")]),
        (("satz", "art"), [("Great post", "spam"), ("one two three four five six", "spam")]),
        (("text", "cabin"), [("Seat broken", "Economy"), ("No comment", "Business class")]),
    ],
)
def test_a_row_that_looks_like_names_does_not_move_the_header(read, header, rows):
    examples = read(delimited(rows, header))
    assert list(zip(examples.texts, examples.labels, strict=True)) == rows


def test_a_label_spelled_out_is_not_the_text(read):
    rows = [("The film was a joy", 1, "positive"), ("The film was a bore", 0, "negative")]
    assert read(delimited(rows, ("sentence", "label", "label_text"))).text_column == "sentence"


def test_a_hidden_sheet_is_passed_over(read):
    book = openpyxl.load_workbook(
        io.BytesIO(workbook(A=[["text", "type"], ["a", 1]], B=[["text", "label"], ["b", 2]]))
    )
    book["B"].sheet_state = "hidden"
    book.save(saved := io.BytesIO())
    assert read(saved.getvalue()).texts == ["a"]


@pytest.mark.parametrize(
    ("labels", "counts"),
    [
        (["Positive", " positive ", "Positive", "POSITIVE.", "NEG"], {"NEG": 1, "Positive": 4}),
        (["1", "1.0", "1", "1.0E+00", "0.0", "1.5"], {"0.0": 1, "1": 4, "1.5": 1}),
        (["TRUE", "true", "TRUE", "FALSE"], {"FALSE": 1, "TRUE": 3}),
        (["★★", "★", "★★"], {"★": 1, "★★": 2}),
    ],
)
def test_spellings_of_a_label_make_one_class(read, labels, counts):
    assert read(delimited([("some text", label) for label in labels])).counts == counts


@pytest.mark.parametrize(
    ("content", "skipped"),
    [
        ("text,label\nfine,1\n\n,0\nno label,\n", [4, 5]),
        (
            parquet(
                pl.DataFrame(
                    {"text": ["fine", None, "x"], "label": [1, 0, float("nan")]}, strict=False
                )
            ),
            [2, 3],
        ),
        ('{"text": "fine", "label": 1}\n{"text": null, "label": 0}\n{"text": "x"}', [2, 3]),
    ],
    ids=["csv", "parquet", "json"],
)
def test_an_empty_text_or_label_is_skipped_with_its_row_number(read, content, skipped):
    examples = read(content)
    assert (examples.texts, examples.labels, examples.skipped) == (["fine"], ["1"], skipped)


def test_a_sheet_can_be_named(read):
    content = workbook(A=[["text", "label"], ["a", 1]], B=[["text", "label"], ["b", 2]])
    with pytest.raises(ObverseError, match="FILE::SHEET"):
        read(content)
    assert read(content, "::B").texts == ["b"]


REFUSED = {
    "it is empty": "\n \n",
    "no rows": "text,label\n",
    "row 3 has more cells": "text,label\nfine,a\nwell, well,b\n",
    "at line 2, a quote is not closed": 'text,label\n"open, and,a\nnext,b\n',
    "no header": "What a fine old film,pos\nIt was very dull,neg\nAnother good one,pos\n",
    "line 2 is not valid JSON": '{"text": "a", "label": 1}\n{"text": \n',
    "not a CSV, TSV, Excel": b"\x89PNG\r\n\x1a\n\0\0",
    "damaged Parquet": b"PAR1 and no more",
    "not a workbook": b"PK\x03\x04 and no more",
    "1,000,000 characters": "text,label\n" + "x" * (limits.CELL_CHARACTERS + 9) + ",a\n",
    "the limit is 1,000": delimited([("t", i) for i in range(limits.CLASSES + 1)]),
    "not doubled": '"text","label"\n"He said "wow" twice","pos"\n',
    "not one a column": '{"text": {"0": "good"}, "label": {"0": 1}}',
    "['Stars', 'Verified']": "Review,Stars,Verified\na b c,1,y\nd e f,2,n\ng h i,3,y\n",
    "No row of": "Review,Liked\n,1\n,0\n",
    "is the label": "text\nonly texts here\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_the_cause(read, cause):
    with pytest.raises(ObverseError, match=re.escape(cause)):
        read(REFUSED[cause])


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(ObverseError, match="limit of 4,096 MiB"):
        read_examples(tmp_path / "huge.csv")


@pytest.mark.parametrize("title", ["", "My reviews\n"])
def test_one_column_keeps_its_commas(tmp_path, title):
    (tmp_path / "file").write_text(title + 'text\nGood, really\nBad, sadly\n\n""\nSo-so; fine\n')
    with open_table(tmp_path / "file") as table:
        assert table.sample == [["Good, really"], ["Bad, sadly"], [""], ["So-so; fine"]]


@given(
    st.lists(st.text(" ,;|\"'\n\raé🙂", max_size=12), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_cell_survives_a_round_trip(tmp_path_factory, cells, separator, encoding):
    path, rows = tmp_path_factory.mktemp("trip") / "file", [[cell, "a"] for cell in cells]
    path.write_bytes(delimited(rows, delimiter=separator, lineterminator="\r\n").encode(encoding))
    with open_table(path) as table:
        assert table.sample == rows
