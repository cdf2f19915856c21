"""What the commands do with files that are not a clean table, and what they say about them."""

import json

import pytest

from obverse.encoding.catalogue import MULTILINGUAL_ENCODER
from obverse.io.examples import read_examples
from obverse.model.folder import load_model
from obverse.research.kinds import Settings
from tests.samples import REVIEWS, TINY_BERT, parse_csv, read_csv, write_csv

ROWS = [list(row.values()) for row in read_csv(REVIEWS)]
UNREADABLE = [("这碗汤又咸又凉", "negative"), ("😀😍🥳", "positive")]


@pytest.mark.parametrize("lines", [["Awful"], ["Great review", "Cold soup, rude staff", '"Fine']])
def test_predict_takes_each_line_for_a_text(cli, model_folder, tmp_path, lines):
    (file := tmp_path / "lines.txt").write_text("\n".join(lines))
    piped, named = (
        cli("predict", model_folder, stdin=file.read_bytes()),
        cli("predict", model_folder, file),
    )
    assert piped.out == named.out
    assert [row["text"] for row in parse_csv(named.out) if row["prediction"]] == lines
    assert f"precision {load_model(model_folder).load_encoder().precision}" in named.err


def test_predict_warns_of_stray_quotes_and_of_a_guessed_encoding(cli, model_folder):
    said = cli("predict", model_folder, stdin=b'text\n"Best caf\xe9\nOnly 5"\nFine\n').err
    assert "seems to have joined rows (row 2)" in said
    assert ", as in line 2: '\"Best café'" in said


def test_a_file_with_no_header_in_another_encoding_goes_through_the_commands(cli, tmp_path):
    file, model = tmp_path / "rows.tsv", tmp_path / "model"
    file.write_bytes("".join(f"{y}\t{text}\n" for text, y in ROWS).encode("utf-16-le"))
    flags = "--no-header", "--encoding", "utf-16-le"
    assert cli("train", file, "--out", model, *flags).code == 0
    assert json.loads(cli("evaluate", model, file, "--json", *flags).out)["rows"] == len(ROWS)
    assert len(parse_csv(cli("predict", model, file, *flags).out)) == len(ROWS)
    assert len(parse_csv(cli("predict", model, REVIEWS).out)) == len(ROWS)
    assert cli("init", tmp_path / "project", "--data", file, *flags).code == 0
    [study] = Settings.load(tmp_path / "project" / "params.yaml").studies.files.values()
    assert (study.no_header, study.encoding) == (True, "utf-16-le")


def test_multi_label_data_is_checked_but_not_trained_on(cli, tmp_path):
    rows = [(text, '["a", "b"]') for text, _ in ROWS]
    file = write_csv(tmp_path / "rows.csv", [("text", "label"), *rows])
    checked, trained = cli("check", file, "--json"), cli("train", file, "--out", tmp_path / "m")
    assert (checked.code, json.loads(checked.out)["problems"][0]["kind"]) == (0, "multi_label")
    assert (trained.code, "multi_label" in trained.err) == (2, True)


def test_unreadable_texts_are_named_and_stay_unflipped(cli, model_folder, tmp_path):
    file = write_csv(tmp_path / "rows.csv", [("text", "label"), *UNREADABLE, *ROWS[:2]])
    [problem] = json.loads(cli("check", file, "--json").out)["problems"]
    assert (problem["kind"], problem["rows"]) == ("unreadable_text", [2, 3])
    assert MULTILINGUAL_ENCODER in problem["message"]
    assert "2 rows that the encoder cannot read" in cli("predict", model_folder, file).err
    flipped = cli("flip", model_folder, file, "--masked-model", TINY_BERT)
    assert [row["revised"] for row in parse_csv(flipped.out)[:2]] == ["", ""]
    assert "2 rows not flipped: a text that the encoder cannot read" in flipped.err


@pytest.mark.parametrize("command", ["predict", "augment"])
def test_no_command_writes_a_formula_unless_asked_to(cli, model_folder, tmp_path, command):
    texts = ["=SUM(A1) was dull", "@shop was fine", "'=kept was dull", "+44 was fine"]
    rows = "".join(f"{t},{('negative', 'positive')[n % 2]},-1\n" for n, t in enumerate(texts))
    (file := tmp_path / "in.csv").write_text(f"text,label,=n\n{rows}")
    words = [model_folder, file] if command == "predict" else [file, "--swap", "gender"]
    cli(command, *words, "--out", out := tmp_path / "out.csv")
    assert [(row["text"], row["'=n"]) for row in read_csv(out)] == [(f"'{t}", "-1") for t in texts]
    assert read_examples(out).texts == texts
    assert [row["text"] for row in parse_csv(cli(command, *words, "--raw-cells").out)] == texts
    cli(command, *words, "--spreadsheet-safe", "--out", out)
    assert out.read_text(encoding="utf-8").startswith("\ufefftext,")
