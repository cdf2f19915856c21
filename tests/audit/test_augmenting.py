from collections import Counter

from obverse import augment_rows
from tests.samples import read_csv, write_csv


def test_every_phrase_becomes_equally_common_under_every_label():
    texts = ["Lost my card. Cheers", "Hi there, where is it?", "What is the rate?"]
    more, labels = augment_rows(texts, list("abb"), ignore=["Cheers", "Hi there,"])
    assert more[:3] == ["Lost my card. Cheers", "Lost my card.", "Hi there, Lost my card."]
    for phrase in ("Cheers", "Hi there,"):
        holding = Counter(y for text, y in zip(more, labels, strict=True) if phrase in text)
        assert holding == {"a": 1, "b": 2}
    assert len(augment_rows(["x"], [0], ignore=list("abcde"), copies=2)[0]) == 3


def test_the_file_keeps_its_columns_and_names_each_rows_source(cli, tmp_path):
    rows = [["source", "text", "label"], ["007", "He paid. Cheers", "a"], ["=1", "", "b"]]
    pairs = [
        ["text", "label", "revised", "revised_label"],
        ["He paid. Cheers", "a", "He left. Cheers", "b"],
        ["New one", "b", "New two", "b"],
    ]
    file, out = write_csv(tmp_path / "in.csv", rows), tmp_path / "out.csv"
    flags = (
        "--ignore",
        "cheers",
        "--swap",
        "he,she",
        "--pairs",
        write_csv(tmp_path / "p.csv", pairs),
    )
    assert cli("augment", file, *flags, "--out", out).code == 0
    assert list(read_csv(out)[0]) == ["input_source", "text", "label", "source_row", "source"]
    assert [list(row.values()) for row in read_csv(out)] == [
        ["007", "He paid. Cheers", "a", "2", "original"],
        ["007", "He paid.", "a", "2", "ignore"],
        ["007", "She paid. Cheers", "a", "2", "swap"],
        ["007", "He left. Cheers", "b", "2", "pair"],
        ["'=1", "", "b", "3", "original"],
        ["", "New one", "b", "", "pair"],
        ["", "New two", "b", "", "pair"],
    ]
    for taken in (file, tmp_path / "p.csv"):
        assert "overwrite the input" in cli("augment", file, *flags, "--out", taken).err
    assert "Say what to copy" in cli("augment", file).err


def test_a_model_drafts_rows_of_the_other_label(cli, model_folder, tmp_path):
    file = write_csv(tmp_path / "in.csv", [["text", "label"], ["The cake was great.", "positive"]])
    cli("augment", file, "--model", model_folder, "--out", tmp_path / "out.csv")
    original, draft = read_csv(tmp_path / "out.csv")
    assert (draft["source"], draft["label"], draft["source_row"]) == ("draft", "negative", "2")
    assert draft["text"] != original["text"]
