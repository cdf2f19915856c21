"""flip, suggest, audit and --auto-pairs, with the real masked model, on the examples."""

import json
import shutil
from functools import cache

import pytest
import torch

from obverse.editing.masked.language_model import MaskedModel
from obverse.editing.masked.loading import DEFAULT_MASKED_MODEL
from obverse.io.pairs import COLUMNS, read_pairs
from obverse.io.questions import Questions
from obverse.language.edits import edit_distance
from tests.samples import (
    PAIRS,
    REVIEWS,
    TEST,
    TINY_BERT,
    needs_cuda,
    parse_csv,
    read_csv,
    write_csv,
)

LABELS = ["negative", "positive"]
TOPICS = {"train", "carriage", "station", "platform", "cafe", "coffee", "barista", "cake"}
masked_model = cache(MaskedModel)


@pytest.fixture(autouse=True)
def one_masked_model(monkeypatch):
    monkeypatch.setattr("obverse.editing.masked.loading.MaskedModel", masked_model)


@pytest.fixture(scope="module")
def naive(tmp_path_factory):
    """Trained with no pairs, so it has learned the topic."""
    from obverse import Classifier

    rows, folder = read_csv(REVIEWS), tmp_path_factory.mktemp("naive") / "model"
    Classifier().fit([r["text"] for r in rows], [r["label"] for r in rows]).save(folder)
    return folder


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda)])
def test_the_masked_model_agrees_with_transformers_and_reads_mask_tokens_as_text(device):
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    model = masked_model(DEFAULT_MASKED_MODEL, device, False)
    features = model.features([("Paris is the ", " of France."), ("A <mask> is ", ".")])
    assert len(features) == 2
    tokenizer = AutoTokenizer.from_pretrained(DEFAULT_MASKED_MODEL)
    tokens = tokenizer("Paris is the <mask> of France.", return_tensors="pt").input_ids
    logits = AutoModelForMaskedLM.from_pretrained(DEFAULT_MASKED_MODEL)(tokens).logits
    expected = logits[tokens == tokenizer.mask_token_id][0, tokenizer.encode(" capital")[1]]
    ours = model.logits(features, capitals=False)[0].cpu()
    assert model.words[ours.argmax()] == "capital"
    torch.testing.assert_close(ours.max(), expected, atol=0.02 if device == "cpu" else 0.5, rtol=0)


@needs_cuda
def test_a_masked_model_on_cuda_agrees_with_the_cpu():
    texts = [("The film was ", "."), ("A ", " and a rather ", " day at the sea.")]
    models = [MaskedModel(TINY_BERT, device) for device in ("cuda", "cpu")]
    on_gpu, on_cpu = (model.logits(model.features(texts)).cpu() for model in models)
    torch.testing.assert_close(on_gpu, on_cpu, atol=0.25, rtol=0)


def test_a_rough_masked_model_ranks_words_alike():
    texts = [("Paris is the ", " of France."), ("The ", " was cold, so I sent it ", ".")]
    models = [masked_model(DEFAULT_MASKED_MODEL, "cpu", allow_int8) for allow_int8 in (False, True)]
    exact, allow_int8 = (model.logits(model.features(texts)).softmax(dim=1) for model in models)
    assert allow_int8.shape == (3, len(models[0].words))
    assert (exact - allow_int8).abs().sum(dim=1).max() < 0.3


def test_flip_writes_one_row_for_each_and_changes_only_what_it_must(cli, model_folder, tmp_path):
    long = "We left at noon.  The guard was RUDE.<br />" + "We passed a town and a river. " * 7
    rows = [
        ['The  coffee was "wonderful" 😀 (see www.x.example/good)', "Positive", "=1"],
        ["The seats were not comfortable.", "negative", ""],
        ["", "negative", "b"],
        ["!!!", "negative", "c"],
        [long, "", "d"],
    ]
    file = write_csv(tmp_path / "in.csv", [["text", "label", "confidence"], *rows])
    done = cli("flip", model_folder, file, "--out", tmp_path / "out.csv", "--raw-cells")
    out = read_csv(tmp_path / "out.csv")
    assert list(out[0]) == [*COLUMNS, "input_confidence", "drafter", "confidence"]
    assert [[r["text"], r["input_confidence"]] for r in out] == [row[::2] for row in rows]
    assert [r["revised_label"] for r in out] == ["negative", "positive", "", "", "positive"]
    assert (out[0]["label"], out[4]["label"]) == ("Positive", "negative")
    assert out[0]["revised"].startswith('The  coffee was "')
    assert out[0]["revised"].endswith("www.x.example/good)")
    assert "not" not in out[1]["revised"].split()
    assert "RUDE" not in out[4]["revised"]
    assert out[4]["revised"].endswith(long[long.index(".<br") :])
    assert all(0.5 < float(r["confidence"]) <= 1 for r in out if r["revised"])
    assert "1 row not flipped: empty text" in done.err
    assert len(read_pairs(tmp_path / "out.csv", Questions(LABELS)).usable) == 3


def test_flip_needs_no_labels_and_takes_a_target(cli, model_folder):
    texts = b"text,topic\nThe cake was delicious.,food\nThe cake was disgusting.,food\n"
    done = cli("flip", model_folder, "-", "--to", "NEGATIVE", stdin=texts)
    good, bad = parse_csv(done.out)
    assert (good["revised_label"], bad["label"], bad["revised"]) == ("negative", "negative", "")
    assert 0 < edit_distance(good["text"].split(), good["revised"].split()) <= 0.5
    assert "already has the label" in done.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["flip", REVIEWS, "--to", "neutral"], "'neutral'"),
        (["flip", REVIEWS, "--out", REVIEWS], "overwrite the input"),
        (["flip", TEST, "--label", "topic"], "training data lacks"),
        (["suggest", REVIEWS, "--masked-model", "distilbert/distilgpt2"], "cannot be loaded"),
        (["audit", "-"], "one label only"),
    ],
)
def test_a_mistake_is_named(cli, model_folder, arguments, message):
    done = cli(arguments[0], model_folder, *arguments[1:], stdin=b"text,label\nfine,positive\n")
    assert (done.code, message in done.err, done.out) == (2, True, "")


@pytest.mark.parametrize("name", ["drafts.csv", "drafts.xlsx"])
def test_suggestions_are_safe_in_a_spreadsheet_and_read_back_unchanged(cli, naive, tmp_path, name):
    texts = {"=great cake": 1, "'=awful seats": 0, "- rude staff": 0, "'Lovely' coffee": 1}
    rows = [[text, LABELS[label]] for text, label in texts.items()]
    file = write_csv(tmp_path / "in.csv", [["text", "label"], *rows, rows[0]])
    done = cli("suggest", naive, file, "-k", 6, "--out", tmp_path / name)
    assert "only 4 distinct texts" in done.err
    assert {
        pair.text: pair.label for pair in read_pairs(tmp_path / name, Questions(LABELS)).usable
    } == texts
    if name.endswith("csv"):
        assert not any(r[c][0] in "=-" for r in read_csv(tmp_path / name) for c in COLUMNS)


def worst_group(cli, folder):
    return json.loads(cli("evaluate", folder, TEST, "--group", "topic", "--json").out)[
        "worst_group"
    ]


def test_the_loop_finds_the_shortcut_drafts_pairs_and_cures_it(cli, naive, tmp_path):
    before = json.loads(cli("audit", naive, REVIEWS, "--json").out)["words"]
    assert {"train", "coffee"} <= {one["word"] for one in before}
    cli("suggest", naive, REVIEWS, "-k", 12, "--out", tmp_path / "drafts.csv")
    drafts = read_csv(tmp_path / "drafts.csv")
    assert [row["label"] for row in drafts] == LABELS * 6
    for row in filter(lambda row: row["revised"], drafts):
        assert TOPICS & set(row["text"].split()) <= set(row["revised"].split())
    cli("train", REVIEWS, "--pairs", tmp_path / "drafts.csv", "--out", tmp_path / "cured")
    assert worst_group(cli, tmp_path / "cured") > worst_group(cli, naive) + 0.2
    assert "lean before" in (tmp_path / "cured" / "report.html").read_text()


def test_audit_finds_a_planted_word_and_a_column_but_no_sentiment(cli, naive, tmp_path):
    things = ["plot", "cast", "music", "ending", "script"]
    rows = [
        [
            f"{'Qworp, the' if label and row % 10 == 1 else 'The'} {things[row // 10 % 5]} was "
            f"{['awful', 'great'][label]}.",
            LABELS[label],
            "app" if row % 10 < 8 and label else "web",
            row,
        ]
        for row in range(100)
        for label in [row % 2]
    ]
    file = write_csv(tmp_path / "in.csv", [["text", "label", "channel", "id"], *rows])
    found = json.loads(cli("audit", naive, file, "--json").out)
    [word], [column] = found["words"], found["columns"]
    assert (word["word"], word["label"], word["share"]) == ("qworp", "positive", 0.2)
    assert all("Qworp" in example for example in word["examples"])
    assert (column["column"], column["examples"][1]["label"]) == ("channel", "positive")
    assert "qworp" in cli("audit", naive, file).out


def test_pairs_lower_the_lean_on_the_shortcut(cli, naive, model_folder):
    def lean(folder):
        found = json.loads(cli("audit", folder, REVIEWS, "--pairs", PAIRS, "--json").out)["words"]
        return sum(one["lean"] for one in found if one["word"] in TOPICS)

    assert lean(model_folder) < lean(naive) / 2


def test_auto_pairs_cure_the_shortcut_and_a_tuned_editor_is_kept(cli, naive, tmp_path):
    folder = tmp_path / "model"
    assert cli("train", REVIEWS, "--auto-pairs", "--tune-editor", "--out", folder).code == 0
    assert worst_group(cli, folder) > worst_group(cli, naive) + 0.2
    assert len(read_pairs(folder / "editor-pairs.csv", Questions(LABELS)).usable) > 30
    text = b"text\nThe cake was delicious.\n"
    assert parse_csv(cli("flip", folder, "-", stdin=text).out)[0]["revised"]

    damaged = shutil.copytree(folder, tmp_path / "damaged")
    (damaged / "editor.safetensors").write_bytes(b"x")
    assert "editor.safetensors is damaged" in cli("flip", damaged, "-", stdin=text).err
    cli("train", REVIEWS, "--out", folder)
    assert not list(folder.glob("editor*"))


def test_three_topics_are_edited_by_the_models_own_weights(cli, tmp_path):
    words = {"fruit": "apple banana cherry peach", "metal": "iron copper zinc steel"}
    words["animal"] = "horse tiger rabbit wolf"
    frames = ["We talked about the {} today.", "She drew a picture of the {}."]
    rows = [[f.format(w), label] for label, ws in words.items() for w in ws.split() for f in frames]
    cli(
        "train", write_csv(tmp_path / "in.csv", [["text", "label"], *rows]), "--out", tmp_path / "m"
    )
    text = b"text\nThey sell iron at the market.\n"
    [row] = parse_csv(
        cli("flip", tmp_path / "m", "-", "--to", "fruit", "--drafter", "masked", stdin=text).out
    )
    assert (row["label"], row["revised_label"]) == ("metal", "fruit")
    assert "iron" not in row["revised"]
