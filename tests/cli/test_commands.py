import json

import pytest

from obverse.io.formulas import unescape
from obverse.io.writing import SAFE
from obverse.model.folder import load_model
from obverse.workflow import predicting
from tests.samples import PAIRS, REVIEWS, TEST, parse_csv, read_csv, write_csv

ROWS = [list(row.values()) for row in read_csv(REVIEWS)]


def test_pairs_cure_the_shortcut_of_the_examples(cli, tmp_path):
    def worst_group(*flags):
        trained = cli("train", REVIEWS, "--out", tmp_path / "model", *flags)
        scores = json.loads(
            cli("evaluate", tmp_path / "model", TEST, "--group", "topic", "--json").out
        )
        assert (trained.code, scores["rows"]) == (0, 48)
        return scores["worst_group"], trained.out

    plain, said = worst_group()
    assert plain < 0.6
    assert "No pairs were given" in said
    cured, said = worst_group("--pairs", PAIRS, "--test", TEST)
    assert cured > 0.9
    for text in (said, (tmp_path / "model" / "report.html").read_text()):
        for words in (
            "Yes, your pairs helped",
            "no pairs",
            "pairs added",
            "held-out pairs",
            "test.csv",
        ):
            assert words in text


def test_pairs_that_teach_the_wrong_thing_are_called_out(cli, tmp_path):
    rows = [(row["revised"], row["label"], row["text"]) for row in read_csv(PAIRS)]
    backwards = write_csv(tmp_path / "pairs.csv", [("text", "label", "revised"), *rows])
    result = cli("train", REVIEWS, "--pairs", backwards, "--test", TEST, "--out", tmp_path / "m")
    assert "hurt on" in result.out
    assert "16 pairs with labels that conflict" in result.err


@pytest.mark.parametrize(
    "method", ["direction", "mean_offset", "mean_offset_regression", "added", "original"]
)
def test_the_method_can_be_chosen(cli, tmp_path, model_folder, method):
    assert cli("train", REVIEWS, "--pairs", PAIRS, "--method", method, "--out", tmp_path).code == 0
    model = load_model(tmp_path)
    assert model.training["method"] == method
    assert (model.head.weights != load_model(model_folder).head.weights).any()


def test_users_text_is_escaped_in_the_report(cli, tmp_path):
    label, text = "<i>[red]x", "<script>alert(1)</script> is awful"
    rows = [(words, label if old == "negative" else old) for words, old in ROWS]
    data = write_csv(tmp_path / "<b>.csv", [("text", "label"), *rows])
    pairs = write_csv(
        tmp_path / "p.csv", [("text", "label", "revised"), (text, label, "<img> is great")]
    )
    assert label in cli("train", data, "--pairs", pairs, "--out", tmp_path / "m").out
    page = (tmp_path / "m" / "report.html").read_text()
    assert "&lt;script&gt;" in page
    assert not any(tag in page for tag in ("<script", "<img", "<i>", "<b>"))


def test_check_finds_each_kind_of_problem(cli, tmp_path):
    long = "word " * 600
    odd = [
        ROWS[0],
        [ROWS[1][0].upper(), "negative"],
        ["", "negative"],
        [long, "pos"],
        ["fine", "pos"],
    ]
    data = write_csv(tmp_path / "data.csv", [("Review", "Sentiment"), *ROWS, *odd])
    test = write_csv(tmp_path / "test.csv", [("Review", "Sentiment"), ["new", "pos"], ROWS[5]])
    pairs = write_csv(
        tmp_path / "pairs.csv",
        [
            ("Text", "Label", "Revised", "Revised label"),
            (long + "good", "POSITIVE", long + "bad", "negative"),
            ("good", "positive", "", ""),
            ("good", "positive", "good", "negative"),
        ],
    )
    words = "check", data, "--pairs", pairs, "--test", test, "--json"
    assert "cut_" not in cli(*words).out
    facts = json.loads(cli(*words, "--truncate").out)
    assert {problem["kind"]: problem["rows"] for problem in facts.pop("problems")} == {
        "duplicate": [2, 74],
        "conflict": [3, 75],
        "empty": [76],
        "cut_text": [77],
        "rare_class": [],
        "similar_labels": [],
        "unpaired_class": [],
        "cut_edit": [2],
        "unwritten_pair": [3],
        "malformed_pair": [4],
        "overlap": [3],
    }
    assert facts["labels"] == {"negative": 38, "pos": 2, "positive": 36}
    assert (facts["rows"], facts["text_column"], facts["label_column"]) == (
        76,
        "Review",
        "Sentiment",
    )
    assert "No problems found" in cli("check", REVIEWS).out


def test_a_pair_pasted_twice_counts_once(cli, tmp_path):
    rows = [list(row.values()) for row in read_csv(PAIRS)][:3]
    pairs = write_csv(tmp_path / "pairs.csv", [("text", "label", "revised"), *rows * 3])
    result = cli("train", REVIEWS, "--pairs", pairs, "--out", tmp_path / "m")
    assert "6 duplicate pairs" in result.err
    assert "held-out pairs (3)" in result.out


def test_check_notices_rows_joined_by_stray_quotes(cli):
    content = b'text,label\n"Best ever,pos\nBroke,neg\nJust 5",neg\nFine,pos\n'
    assert "seems to have joined rows (row 2)" in cli("check", "-", stdin=content).out


def test_predict_keeps_every_row_and_cell(cli, model_folder, tmp_path):
    cells = [' A "lovely", bright\ncafe ', "", "NA", "=awful", "🙂"]
    rows = [(f"00{i}", text, "old") for i, text in enumerate(cells)]
    result = cli(
        "predict",
        model_folder,
        write_csv(tmp_path / "in.csv", [("id", "Comment", "prediction"), *rows]),
    )
    out = parse_csv(result.out)
    assert list(out[0]) == [
        "id",
        "Comment",
        "input_prediction",
        "prediction",
        "p_negative",
        "p_positive",
    ]
    assert [tuple(map(unescape, [*row.values()][:3])) for row in out] == rows
    assert list(out.pop(1).values())[3:] == ["", "", ""]
    assert all(float(row[f"p_{row['prediction']}"]) > 0.5 for row in out)
    assert "1 row with no prediction: empty text" in result.err


def test_predict_reads_standard_input_or_a_flag(cli, model_folder):
    direct = cli("predict", model_folder, "--input", "=dreadful, truly").out
    for dash in ([], ["-"]):
        assert cli("predict", model_folder, *dash, stdin=b"text\n=dreadful, truly\n").out == direct
    [safe] = parse_csv(cli("predict", model_folder, "--input", "=dreadful").out)
    assert (safe["text"], safe["prediction"]) == ("'=dreadful", "negative")


def test_predict_abstains(cli, model_folder):
    rows = parse_csv(cli("predict", model_folder, TEST, "--abstain-below", 0.95).out)
    sure = [max(float(row["p_negative"]), float(row["p_positive"])) >= 0.95 for row in rows]
    assert [bool(row["prediction"]) for row in rows] == sure
    assert 0 < sum(sure) < len(rows)


def test_predict_holds_one_chunk_at_a_time(model_folder, monkeypatch):
    monkeypatch.setattr(predicting, "_CHUNK_ROWS", 10)
    read, ahead = [], []

    def write(columns, numeric, rows, out, style):
        ahead.extend(len(read) - written for written, _ in enumerate(rows))

    monkeypatch.setattr(predicting, "write_table", write)
    rows = (read.append(i) or ["fine"] for i in range(95))
    predicting.write_predictions(load_model(model_folder), ["text"], rows, 0, 95, None, SAFE)
    assert (len(ahead), max(ahead)) == (95, 10)


def test_evaluate_shows_the_interval_the_classes_and_the_baseline(cli, model_folder):
    said = cli("evaluate", model_folder, TEST, "--group", "Topic").out
    for words in ("95% interval", "Macro F1", "largest class would score 50.0%", "Worst group"):
        assert words in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("check missing.csv", "missing.csv: No such file"),
        ("check .", "Is a directory"),
        ("check DATA --text body", "no column 'body' (--text)"),
        ("check DATA --text text --text=label", "--text names every column"),
        ("predict MODEL DATA --text a --text b", "Give --text once"),
        ("train DATA --pairs a --pairs b --out m", "--pairs is given 2 times"),
        ("check DATA --encoding base64", "not a known text encoding"),
        ("train DATA --pairs DATA --out m", "is not a pairs file"),
        ("train DATA --pairs blank.csv --out m", "no usable pair (1 not yet revised)"),
        ("train DATA --test other.csv --out m", "label 'neutral'"),
        ("train other.csv --out m", "at least two classes"),
        ("train DATA --out other.csv", "holds no Obverse model"),
        ("predict . DATA", "is not a model folder"),
        ("predict MODEL DATA --input x", "Give one of"),
        ("predict MODEL other.csv --out other.csv", "would overwrite the input"),
        ("predict MODEL DATA --out x.docx", ".xlsx"),
        ("evaluate MODEL other.csv", "label 'neutral'"),
        ("init p --pairs DATA", "need --data"),
        ("init p --data .", "is a folder"),
        ("run", "obverse init"),
    ],
)
def test_a_mistake_gives_one_message_and_exit_2(
    cli, model_folder, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    write_csv(
        tmp_path / "other.csv", [("text", "label"), ("so-so", "neutral"), ("fair", "neutral")]
    )
    write_csv(tmp_path / "blank.csv", [("text", "label", "revised"), ("good", "positive", "")])
    result = cli(*({"DATA": REVIEWS, "MODEL": model_folder}.get(a, a) for a in arguments.split()))
    assert (result.code, result.out, result.err.count("Error: ")) == (2, "", 1)
    assert message in result.err
    assert len(list(tmp_path.iterdir())) == 2
