import openpyxl
import pytest

from obverse.errors import ObverseError
from obverse.io.table import open_table
from obverse.io.writing import spreadsheet_safe, write_table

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


def test_only_formulas_are_made_safe():
    cells = ["=a", " +a", "-a", "@a", "\ta", "-1", "a=b", 0.5]
    expected = ["'=a", "' +a", "'-a", "'@a", "'\ta", "-1", "a=b", 0.5]
    assert list(map(spreadsheet_safe, cells)) == expected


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
