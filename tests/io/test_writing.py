import csv
import random

import openpyxl
import polars
import pytest

from obverse.errors import ObverseError
from obverse.io.pairs import read_pairs
from obverse.io.questions import Questions
from obverse.io.table import open_table
from obverse.io.writing import CsvStyle, write_table
from obverse.pipeline.results import merge_results

ROWS = [["=1+1", 0.25], ['a "quote", a\nbreak 🙂', None], ["007", 0.5]]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet"])
def test_what_is_written_reads_back(tmp_path, suffix):
    write_table(["text", "p"], 1, iter(ROWS), tmp_path / f"out.{suffix}")
    with open_table(tmp_path / f"out.{suffix}") as table:
        assert table.columns == ["text", "p"]
        assert table.sample == [[text, str(p or "")] for text, p in ROWS]


def test_a_workbook_has_string_cells_and_no_formula(tmp_path):
    write_table(["text", "p"], 1, ROWS, tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [sheet[cell].data_type for cell in ("A2", "A4", "B2")] == ["s", "s", "n"]


def test_a_cell_too_long_for_a_workbook_is_not_cut_in_silence(tmp_path):
    with pytest.raises(ObverseError, match="Row 2 does not fit"):
        write_table(["text"], 0, [["x" * 40_000]], tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def cells_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))


def test_formulas_are_escaped_and_numbers_are_not(tmp_path):
    run = ["=a", " +a", "-a", "@a", "\ta", "=1", "@1", "-1+1", "＝a", "'=a"]
    kept = ["-1", "+1.5", "-1e-05", "-2,5", "-5%", "a=b", "'tis", "'-1"]
    write_table(["=h"], 0, [[cell] for cell in [*run, *kept, -0.5]], out := tmp_path / "out.csv")
    assert cells_of(out) == [[c] for c in ["'=h", *(f"'{c}" for c in run), *kept, "-0.5"]]


def test_raw_cells_stay_as_they_are_and_read_back(tmp_path):
    rows = [["=a", "x"], ["'=a", "y"]]
    write_table(["text", "label"], 0, rows, out := tmp_path / "out.csv", CsvStyle(raw=True))
    with open_table(out) as table:
        assert table.sample == cells_of(out)[1:] == rows


@pytest.mark.parametrize("seed", range(40))
def test_any_cell_is_safe_and_reads_back_unchanged(tmp_path, seed):
    rng, out = random.Random(seed), tmp_path / f"out.{('csv', 'tsv')[seed % 2]}"
    pieces = [*"'''==+-@ \t\r\n,.1ea\\\"", "1e5"]
    rows = [["".join(rng.choices(pieces, k=rng.randrange(6))), "a", "b"] for _ in range(30)]
    write_table(["text", "label", "@note"], 0, rows, out)
    for cell in (cell for row in cells_of(out) for cell in row):
        if cell.lstrip().startswith(tuple("=+-@")):
            float(cell.replace(",", "."))
    with open_table(out) as table:
        assert (table.columns, table.sample) == (["text", "label", "@note"], rows)


def test_a_pairs_file_is_unescaped_even_after_a_row_was_typed_into_it(tmp_path):
    (tmp_path / "f").write_text("text,label,revised\n'@a good,x,'@a bad\n@b good,x,@b bad\n")
    assert [pair.text for pair in read_pairs(tmp_path / "f", Questions("xy")).usable] == [
        "@a good",
        "@b good",
    ]


def test_a_table_of_results_is_safe_and_merges_with_itself(tmp_path):
    table = polars.DataFrame({"metric": ["=a", "b"], "mean": [-1.5, 2.0]})
    for _ in range(2):
        merge_results(table, "quick", out := tmp_path / "study.csv")
    assert cells_of(out)[1:] == [["quick", "'=a", "-1.5"], ["quick", "b", "2.0"]]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl", "parquet"])
@pytest.mark.parametrize("rows", [1, 5000])
def test_a_full_disk_gives_an_error_that_names_the_file(tmp_path, suffix, rows):
    resource = pytest.importorskip("resource")
    (out := tmp_path / f"out.{suffix}").write_text("old")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, before[1]))
        with pytest.raises(OSError, match=f"Cannot write .*out.{suffix}"):
            write_table(["text"], 0, ([f"Text {row} of some"] for row in range(rows)), out)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_labelled_file_too_large_to_hold_gives_the_same_rows(tmp_path, monkeypatch):
    rows = [[f"={n}", "a"] for n in range(9)]
    write_table(["text", "label"], 0, rows, out := tmp_path / "out.csv")
    for room in (10**6, 500):
        monkeypatch.setattr("obverse.io.table._BYTES_HELD", room)
        with open_table(out, most_rows=9) as table:
            assert list(table.rows()) == list(table.rows()) == list(enumerate(rows, 2))
