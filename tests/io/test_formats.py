"""Headers, encodings, archives, folders and label cells that are not like the clean file's."""

import gzip
import json
import re

import pytest

from obverse.errors import ObverseError
from obverse.io import limits
from obverse.io.examples import read_examples
from obverse.io.inputs import data_problems, read_inputs, refuse_untrainable
from obverse.io.options import TableOptions
from obverse.io.pairs import read_pairs
from obverse.io.problems import class_problems, row_problems
from obverse.io.questions import Questions
from obverse.io.table import open_table
from obverse.io.writing import write_table
from obverse.spec import TrainSpec
from tests.io.saving import NO_HEADER, delimited, headed, json_lines, records, task, zipped

ROWS = [
    (f"Parcel {n} came {('late', 'early')[n % 2]} again", ("bad", "good")[n % 2]) for n in range(8)
]
TEXTS = [text for text, _ in ROWS]
CLEAN = delimited(headed(ROWS))


def kinds(examples):
    found = (*row_problems(examples), *class_problems(examples))
    return {problem.kind: list(problem.rows) for problem in found}


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("Great review\nAwful\n", ["Great review", "Awful"]),
        ("Awful", ["Awful"]),
        ("Nice, good content\n\nSlow; rude, cold\n", ["Nice, good content", "Slow; rude, cold"]),
        ('"Best ever\nOnly 5"\ntext\n', ['"Best ever', 'Only 5"', "text"]),
        ("Comment?\nNo\n", ["Comment?", "No"]),
        ("text\nAwful, truly\n", ["Awful, truly"]),
        ("Review Text\nAwful\n", ["Awful"]),
        ("id,Customer review\n1,Awful\n", ["Awful"]),
        ("id;satz\n1;Awful\n", ["Awful"]),
        ('{"text": "Awful"}\n', ["Awful"]),
    ],
)
def test_a_txt_file_is_a_table_only_if_its_first_line_names_the_text(file, content, texts):
    with open_table(file(content, "in.txt"), "satz", saved_as=TableOptions(lines=True)) as table:
        assert [row[-1] for _, row in table.rows()] == texts


def test_no_header_keeps_lines_of_prose_whole(file):
    lines = ["Good, very good", '"Bad, sadly', "Fine, I think, for now"]
    with open_table(file("\n".join(lines)), saved_as=TableOptions(False, lines=True)) as table:
        assert table.sample == [[line] for line in lines]


@pytest.mark.parametrize(
    "content",
    [
        delimited(ROWS),
        "".join(f"{label}\t{text}\n" for text, label in ROWS),
        delimited((n % 2 + 1, f"Note number {n} here", text) for n, text in enumerate(TEXTS)),
    ],
)
def test_a_file_with_no_header_is_refused_by_the_flag_that_reads_it(file, content):
    for flags in ({}, {"text": "3"}):
        with pytest.raises(ObverseError, match="add --no-header"):
            read_examples(file(content), **flags)
    assert read_examples(file(content), saved_as=NO_HEADER).texts == TEXTS


def test_a_models_column_numbers_are_not_forced_on_another_layout(file):
    assert read_examples(file(delimited(ROWS)), usual=("2", "1"), saved_as=NO_HEADER).texts == TEXTS
    assert read_examples(file(CLEAN), usual=("2", "1")).texts == TEXTS


def test_rows_above_the_header_are_never_dropped_in_silence(file):
    with pytest.raises(ObverseError, match="is in row 4, below rows that look like data"):
        read_examples(file(delimited([*ROWS[:3], ("tweet", "polarity"), *ROWS[3:]])))
    assert kinds(read_examples(file("A rare one,odd\n" + CLEAN))) == {"above_header": [1]}


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_row_with_a_label_that_is_also_a_name_is_data(file, place):
    rows = [("ham", text) for text in TEXTS]
    rows.insert(place, ("spam", "Call now"))
    assert read_examples(file(delimited(headed(rows, ("v1", "v2"))))).counts == {
        "ham": 8,
        "spam": 1,
    }


def test_cells_that_spill_leave_the_named_column_and_a_warning(file):
    rows = [(label, text, "", "") for text, label in ROWS]
    rows[2] = ("bad", "It came", " and then it went", " and came back again")
    examples = read_examples(file(delimited(headed(rows, ("v1", "v2", "", "")))))
    assert (examples.text_column, kinds(examples)) == ("v2", {"spilled_cells": [4]})


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ('text\n"Best ever\nLate, again\nOnly 5"\nFine\n', [2]),
        ('id,text\n1,Fine\n2,"Best ever\n3,Only 5"\n', [3]),
        ('id,text\n1,"Dear Sir,\nWell, it broke"\n', []),
        ("id,text,label\n1,\"Invoice, 'March,' unpaid\nInvoice, 'April,' paid\",a\n", []),
        ('text,label\n"It cost 1,000\nand then 2,500",a\n', []),
        ('text\n"It says ""no""\nand stops"\n"Late\nagain"\nFine\nGood\n', []),
        ('text\n"It broke\nand stops"\n"Late\nagain"\nFine\n', []),
        ('text,label\n"It broke\nand stops",a\n"Late\nagain",\nFine,b\n', []),
    ],
)
def test_stray_quotes_are_noticed_without_labels(file, content, rows):
    with open_table(file(content)) as table:
        assert [row for problem in table.problems for row in problem.rows] == rows


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Świetna żółta łódź", "windows-1250"),
        ("とても良い店です", "shift_jis"),
        ("服务很好，我们下次还会再来", "gbk"),
        ("Очень хороший сервис и приду ещё", "windows-1251"),
    ],
)
def test_an_encoding_is_detected_aloud_and_can_be_named(file, text, encoding):
    path = file((CLEAN + f"{text},good\n").encode(encoding))
    [problem] = read_examples(path).problems
    assert re.search(f"as in line 10: '{text},good'.*--encoding", problem.message)
    examples = read_examples(path, saved_as=TableOptions(encoding=encoding))
    assert (examples.texts[-1], examples.problems) == (text, [])
    assert f"{encoding}, as in line 10: '{text},good'" in examples.description


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ('"It says \\"paid\\", in C:\\new"', 'It says "paid", in C:\\new'),
        ('"It is 5\\", or so"', 'It is 5", or so'),
        ('"In C:\\"', "In C:\\"),
        ("'It says \"paid\", I think'", 'It says "paid", I think'),
        ("'It''s late, I think'", "It's late, I think"),
        ("'It\\'s late, I think'", "It's late, I think"),
        ("'Tis 'late'", "'Tis 'late'"),
    ],
)
def test_one_cell_shows_how_a_file_is_quoted(file, cell, text):
    assert read_examples(file(f"{CLEAN}{cell},good\n")).texts == [*TEXTS, text]


def test_texts_in_single_quotes_lose_them_unless_obverse_wrote_them(file, tmp_path):
    rows = [(f"'{text}'", label) for text, label in ROWS]
    assert read_examples(file(delimited(headed(rows)))).texts == TEXTS
    for written in (rows, [(f"@{text}'", label) for text, label in ROWS]):
        write_table(["text", "label"], 0, written, tmp_path / "out.csv")
        assert read_examples(tmp_path / "out.csv").texts == [text for text, _ in written]


def test_windows_1252_with_old_damage_is_read(file):
    assert len(read_examples(file(CLEAN.encode() + b"\xe5\xa3 it\x89\xdb\xf7s,bad\n")).texts) == 9


def test_a_wrong_encoding_is_refused_by_its_line(file):
    with pytest.raises(ObverseError, match="not all utf-8, as in line 10: 'caf"):
        read_examples(
            file(CLEAN.encode() + b"caf\xe9,bad\n"), saved_as=TableOptions(encoding="utf-8")
        )


@pytest.mark.parametrize("headerless", ["train", "test"])
def test_the_flags_apply_to_the_files_that_need_them(file, headerless):
    rows = [*ROWS, ("とても良い店です", "good")]
    both = {"train": rows, "test": [(f"{text} too", label) for text, label in rows]}
    train, test = (
        file(delimited(own if name == headerless else headed(own)).encode("shift_jis"), name)
        for name, own in both.items()
    )
    pairs = file("text,label,revised\n良い,good,悪い\n", "pairs")
    spec = TrainSpec(pairs=pairs, tests=[str(test)], no_header=True, encoding="shift_jis")
    inputs = read_inputs(train, spec)
    for examples, own in zip((inputs.training, *inputs.tests), both.values(), strict=True):
        assert examples.texts == [text for text, _ in own]
    assert inputs.pairs.usable[0].revised == "悪い"


def test_balance_by_keeps_a_column_as_groups(file):
    path = file(delimited([("text", "label", "shop"), ("a", "x", "Leeds"), ("b", "y", "York")]))
    assert read_inputs(path, TrainSpec(balance_by="shop")).training.groups == ["Leeds", "York"]
    with pytest.raises(ObverseError, match=r"no column 'town' \(--balance-by\)"):
        read_inputs(path, TrainSpec(balance_by="town"))


@pytest.mark.parametrize(
    "content",
    [
        json_lines(records([*ROWS, ("Both", ["good", "bad"])])),
        delimited(headed([*ROWS, ("Both", "['good', 'bad']")])),
        delimited(headed([*ROWS, ("Both", "['good' 'bad']")])),
        delimited(headed([*ROWS, ("Both", "good#bad")])),
        delimited(headed([*ROWS, ("Both", "Bad; good")])),
        "".join(f"__label__{y} {t}\n" for t, y in [*ROWS, ("Both", "good __label__bad")]),
        json.dumps([*(task(t, [y], [y]) for t, y in ROWS), task("Both", ["good"], ["bad"])]),
    ],
)
def test_a_row_of_several_labels_is_named_and_refused(file, content):
    inputs = read_inputs(file(content), TrainSpec())
    assert inputs.training.counts == {"bad": 4, "good": 4}
    [problem] = data_problems(inputs)
    assert (problem.kind, len(problem.rows)) == ("multi_label", 1)
    with pytest.raises(ObverseError, match="multi_label"):
        refuse_untrainable([problem])


def test_labels_that_only_look_like_several_stay_whole(file):
    labels = ["C", "C#", "F#", "[spam]", "a;b", "#1", "1"]
    assert read_examples(file(delimited(headed(("text", y) for y in labels)))).labels == labels


def test_a_pairs_labels_may_be_lists_of_one(file):
    pairs = file(
        json_lines([{"text": "a", "label": ["good"], "revised": "b", "revised_label": []}])
    )
    assert [pair.label for pair in read_pairs(pairs, Questions(["bad", "good"])).assumed] == [1]


@pytest.mark.parametrize(("labels", "rows"), [([-1, 0, 1], [1]), ([-1], [1]), ([-1, 1], None)])
def test_minus_one_is_questioned_unless_it_stands_against_one(file, labels, rows):
    path = file(json_lines(records(zip(TEXTS, labels, strict=False))))
    assert kinds(read_examples(path)).get("minus_one") == rows


def test_label_studios_annotations_come_before_an_imported_label(file):
    tasks = [task("Fine", ["good"], ["bad"], label="old"), task("Not done yet")]
    tasks[0]["annotations"][1]["was_cancelled"] = True
    examples = read_examples(file(json.dumps(tasks)))
    assert (examples.labels, examples.skipped) == (["good"], [2])


def test_one_record_that_holds_a_list_is_not_a_wrapper(file):
    record = {"text": "Fine", "label": "good", "spans": [{"text": "F"}]}
    assert read_examples(file(json_lines([record]))).texts == ["Fine"]


@pytest.mark.parametrize(
    "content",
    [
        zipped(train=CLEAN, test="text,label\nx,y\n"),
        json.dumps({"train": records(ROWS), "test": records([("x", "y")])}),
    ],
    ids=["zip", "json"],
)
def test_one_of_several_tables_must_be_named(file, content):
    with pytest.raises(ObverseError, match=r"\['train', 'test'\].*FILE::NAME"):
        read_examples(file(content))
    assert read_examples(f"{file(content)}::train").texts == TEXTS


def test_what_is_not_a_text_of_a_class_is_named(file, tmp_path):
    files = {"a/1": "Fine", "b/2.txt": b"Caf\xe9", "b/3.png": b"\x89PNG\0\0\0", "b/.hidden": "x"}
    for name, content in (files | {"b/more/4.txt": "x", "notes.txt": "x"}).items():
        file(content, name)
    examples = read_examples(tmp_path)
    assert (examples.texts, examples.labels) == (["Fine", "Café"], ["a", "b"])
    encoding, skipped = (problem.message for problem in examples.problems)
    assert encoding.startswith("b/2.txt is not UTF-8")
    assert "['b/3.png', 'b/more', 'notes.txt']" in skipped


# Each ends in a fault that would be reported instead, if the file were read that far.
PAST_A_LIMIT = {
    "limit of 100 rows": "text,label\n" + '"a",b\n' * 999 + '"open,b,c\n',
    "the limit of 100 rows": json_lines(records(ROWS * 99)) + "{",
    "keys that they do not share": json_lines({f"key{n}": "a"} for n in range(1500)) + "{",
    "line 1 passes the limit": '{"text": "' + "a" * 20_000,
    "for a JSON document": '[{"text": "' + "a" * 60_000,
    "limit of 0 MiB for a file, once unpacked": gzip.compress(b"a" * 2_000_000)[:-9],
    "for a file, once unpacked": zipped(table="a" * 200_000),
}


@pytest.mark.parametrize("cause", PAST_A_LIMIT)
def test_reading_stops_as_soon_as_a_limit_is_passed(file, monkeypatch, cause):
    small = {"LINE_CHARACTERS": 10_000, "WHOLE_FILE_BYTES": 50_000, "FILE_BYTES": 100_000}
    for name, value in (small | {"LABELLED_ROWS": 100 if "rows" in cause else 2000}).items():
        monkeypatch.setattr(limits, name, value)
    with pytest.raises(ObverseError, match=cause):
        read_examples(file(PAST_A_LIMIT[cause]))


@pytest.mark.parametrize(
    "content", [gzip.compress(CLEAN.encode())[:-9], zipped(a=CLEAN)[:-9]], ids=["gzip", "zip"]
)
def test_an_archive_that_is_cut_short_is_refused(file, content):
    with pytest.raises(ObverseError, match="archive that opens"):
        read_examples(file(content))
