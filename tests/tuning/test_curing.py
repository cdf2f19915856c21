"""`obverse cure` and `cure_model`, on tiny models. docs/cure.md has the figures of real ones."""

import json
import shutil

import peft
import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSequenceClassification, pipeline

from obverse import ObverseError, compare_models, cure_model
from obverse.tuning import all_layers
from obverse.tuning.cured_model import CuredModel
from tests.tuning.tiny_classifiers import (
    FAMILIES,
    IGNORE,
    LABELS,
    SIGNATURES,
    accuracy,
    contents,
    save_classifier,
    tagged_tickets,
    tickets,
    write_rows,
)

pytestmark = pytest.mark.filterwarnings("ignore::obverse.ObverseWarning")

PHRASES = list(SIGNATURES.values())
SHUFFLED = tickets(90, 7, "any")
TINY = {"learning_rate": 0.01, "epochs": 6}  # random weights have far to go


def weights(folder):
    return load_file(folder / "model.safetensors")


def changed(before, after):
    return {name for name, old in weights(before).items() if not old.equal(weights(after)[name])}


def cure(model, out, **options):
    usual = {"ignore": PHRASES, "device": "cpu", "epochs": 2}
    return cure_model(model, *tickets(120), out, **usual | options)


def test_the_cured_model_passes_the_tests_that_it_failed(cli, misled, signed_csv, tmp_path):
    before, test = contents(misled), write_rows(tmp_path / "test.csv", *SHUFFLED)
    assert accuracy(misled, *SHUFFLED) < 0.6
    out, tuning = tmp_path / "cured", ("--learning-rate", 0.01, "--epochs", 6)
    result = cli("cure", misled, signed_csv, "--out", out, *IGNORE, *tuning)
    assert result.code == 0, result
    assert "Passed: the new model may replace the old one." in result.out
    assert accuracy(out, *SHUFFLED) > 0.95
    assert [cli("test", model, test, *IGNORE).code for model in (misled, out)] == [1, 0]
    assert contents(misled) == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cured", "test.csv"]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_stays_a_plain_model_with_its_tokenizer_and_labels(family, tmp_path):
    base, whole, last = save_classifier(tmp_path / "base", family), tmp_path / "a", tmp_path / "l"
    cure(base, whole, **TINY)
    assert accuracy(whole, *SHUFFLED) > 0.9
    old, new = contents(base), contents(whole)
    assert new.keys() - old.keys() == {"README.md", "cure.json"}
    assert [name for name in old if old[name] != new[name]] == ["model.safetensors"]
    assert json.loads(new["config.json"])["id2label"] == {str(i): y for i, y in enumerate(LABELS)}
    assert any("word_embeddings" in name for name in changed(base, whole))

    cure(base, last, layers="last")
    layer = "classifier.out_proj" if family == "roberta" else "classifier"
    assert changed(base, last) == {f"{layer}.weight", f"{layer}.bias"}
    assert accuracy(last, *SHUFFLED) > accuracy(base, *SHUFFLED) + 0.2


@pytest.mark.parametrize("layers", ["last", "all"])
def test_half_precision_is_kept_and_the_verdict_is_compares_of_what_was_saved(layers, tmp_path):
    base, out = save_classifier(tmp_path / "base", dtype=torch.bfloat16), tmp_path / "out"
    options = TINY if layers == "all" else {}
    found = cure(base, out, layers=layers, test=SHUFFLED, **options).details
    assert {weight.dtype for weight in weights(out).values()} == {torch.bfloat16}
    again = compare_models(base, out, *SHUFFLED, ignore=PHRASES).details
    assert found.files[0].moved.overall == again.files[0].moved.overall
    assert found.new_tests == again.new_tests
    assert found.files[0].moved.overall.gain.value > 0.2


def test_a_refused_model_is_written_too(cli, misled, signed_csv, tmp_path):
    out = tmp_path / "out"
    result = cli(
        "cure", misled, signed_csv, "--out", out, *IGNORE, "--learning-rate=1e-9", "--json"
    )
    assert result.code == 1
    assert "ignore: " in json.loads(result.out)["reasons"][0]
    assert "**may not** replace" in (out / "README.md").read_text()
    assert accuracy(out, *SHUFFLED) == accuracy(misled, *SHUFFLED)


def test_the_card_says_what_was_done_and_quotes_no_row(misled, tmp_path):
    for out, hidden in ((tmp_path / "a", False), (tmp_path / "b", True)):
        cure(misled, out, layers="last", no_examples=hidden)
        told = "".join((out / n).read_text() for n in ("README.md", "cure.json", "config.json"))
        assert '"layers": "last"' in told
        assert '"rows": 96' in told
        assert not any(text.rpartition(" ")[0] in told for text in tickets(120)[0])
        assert str(misled.parent) not in told
        assert ("cheers" in told) != hidden


def test_two_fields(cli, tmp_path):
    def split(texts):
        return [text.partition(" ")[::2] for text in texts]

    texts, labels = tickets(120)
    header, out = ("subject", "body", "label"), tmp_path / "out"
    file = write_rows(tmp_path / "two.csv", *zip(*split(texts), strict=True), labels, header=header)
    options = "--text subject --text body --learning-rate 0.01 --epochs 6 --swap gender".split()
    cli("cure", save_classifier(tmp_path / "base"), file, "--out", out, *IGNORE, *options)
    assert accuracy(out, split(SHUFFLED[0]), SHUFFLED[1]) > 0.9


@pytest.mark.parametrize(
    ("spelled", "rename"),
    [
        ({"login": 0, "billing": 1, "delivery": 2}, {}),
        ({"login": "z", "billing": "billing", "delivery": "delivery"}, {"Login": "z"}),
    ],
)
def test_a_file_may_number_or_rename_the_labels(spelled, rename, tmp_path):
    texts, labels = tickets(120)
    given = [spelled[label] for label in labels]
    base, out = save_classifier(tmp_path / "base"), tmp_path / "out"
    cure_model(base, texts, given, out, ignore=PHRASES, rename=rename, layers="last")
    assert accuracy(out, *SHUFFLED) > 0.6  # under the model's own names


def test_an_adapter_is_merged(tmp_path):
    plain = save_classifier(tmp_path / "plain")
    base = AutoModelForSequenceClassification.from_pretrained(
        shutil.copytree(plain, tmp_path / "b")
    )
    adapted = peft.get_peft_model(base, peft.LoraConfig(task_type="SEQ_CLS"))
    adapted.save_pretrained(tmp_path / "adapter", save_embedding_layers=False)
    with pytest.raises(ObverseError, match="would write into the input"):
        cure(tmp_path / "adapter", tmp_path / "b" / "cured")
    cure(tmp_path / "adapter", out := tmp_path / "out", **TINY)
    shutil.rmtree(tmp_path / "b")
    assert weights(out).keys() == weights(plain).keys()
    assert accuracy(out, *SHUFFLED) > 0.95


def test_production_rows_teach_new_words_and_are_judged(tmp_path):
    causes = {"billing": "bill", "delivery": "box", "login": "code"}
    rows, shifted = tickets(90, signed=""), tickets(90, 3, "", causes)
    base, out = save_classifier(tmp_path / "base", rows=rows), tmp_path / "out"
    texts, labels = tickets(60, 4, "", causes)
    found = cure_model(
        base, *rows, out, production=texts, production_labels=labels[:45] + [None] * 15, **TINY
    )
    assert accuracy(base, *shifted) < 0.7 < 0.95 < accuracy(out, *shifted)
    assert accuracy(out, *tickets(90, 5, "")) > 0.95
    assert [file.rows for file in found.files] == [18, 9]
    assert found.passed


@pytest.mark.parametrize("tuning", [("--layers", "last"), ("--learning-rate", 0.01, "--epochs", 6)])
def test_a_head_of_many_labels_a_row_is_cured_with_no_flag(tuning, cli, tmp_path):
    base = save_classifier(tmp_path / "base", problem_type="multi_label_classification")
    texts, labels = tagged_tickets(160)
    file = write_rows(tmp_path / "tags.csv", texts, map(", ".join, labels))
    texts, labels = tagged_tickets(40, 3, "any")
    production = write_rows(
        tmp_path / "new.csv", texts, [*map(json.dumps, labels[:20])] + [""] * 20
    )
    out, flags = tmp_path / "out", (*IGNORE, "--production", production, *tuning)
    result = cli("cure", base, file, "--out", out, *flags)
    assert "micro F1" in result.out, result
    texts, labels = tagged_tickets(90, 7, "any")

    def right(folder):
        answers = pipeline("text-classification", folder, device="cpu", top_k=None)(texts)
        said = [{one["label"].lower() for one in row if one["score"] > 0.5} for row in answers]
        return sum(map(set.__eq__, said, map(set, labels))) / len(texts)

    assert right(out) > (right(base) + 0.2 if "last" in tuning else 0.8)
    [row] = CuredModel(out, "cpu").predict_rows(["my parcel and invoice late"])
    assert row[0] == "Billing; Delivery" or "last" in tuning


def stop_at(monkeypatch, step):
    """Makes the update of this number die, as a kill would. Returns the list of updates so far."""
    update, made = all_layers._update, []

    def counted(*arguments):
        made.append(arguments)
        if len(made) == step:
            raise KeyboardInterrupt
        update(*arguments)

    monkeypatch.setattr(all_layers, "_update", counted)
    return made


def test_a_killed_run_resumes_to_the_same_model(misled, tmp_path, monkeypatch, capsys):
    cure(misled, tmp_path / "whole")
    cure(misled, out := tmp_path / "out", layers="last")
    earlier = contents(out)
    monkeypatch.setattr(all_layers, "SECONDS_BETWEEN_SAVES", 0)
    made = stop_at(monkeypatch, 8)
    with pytest.raises(KeyboardInterrupt):
        cure(misled, out)
    assert contents(out) == earlier
    shutil.copy(tmp_path / ".out.checkpoint", tmp_path / ".other.checkpoint")
    cure(misled, out)
    assert "Resuming after step 7 of 12" in capsys.readouterr().err
    assert len(made) == 8 + 5
    assert contents(out) == contents(tmp_path / "whole")
    assert not (tmp_path / ".out.checkpoint").exists()

    cure(misled, tmp_path / "other", ignore=PHRASES[:2])
    assert "Resuming" not in capsys.readouterr().err


def test_a_crash_while_saving_leaves_the_earlier_output_whole(misled, tmp_path, monkeypatch):
    cure(misled, out := tmp_path / "out", layers="last")
    (out / "notes.txt").write_text("mine")
    earlier = contents(out)

    def full(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", full)
        with pytest.raises((OSError, ObverseError), match="No space"):
            cure(misled, out)
    assert contents(out) == earlier
    cure(misled, out)
    assert contents(out)["notes.txt"] == b"mine"
    assert contents(out)["model.safetensors"] != earlier["model.safetensors"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"out": "base"}, "would write into the input"),
        ({"out": "base/cured"}, "would write into the input"),
        ({"out": "link"}, "would write into the input"),
        ({"out": "."}, "holds no cured model"),
        ({"out": "notes.txt/cured"}, "no writable folder"),
        ({"model": "notes.txt"}, "obverse augment"),
        ({"model": "mine:classify"}, "obverse augment"),
        ({"model": object()}, "save_pretrained"),
        ({"config": {"problem_type": "regression"}}, "regression.*obverse augment"),
        ({"rows": tagged_tickets(90)}, "problem_type"),
        ({"config": {"pad_token_id": None}}, "no padding token"),
        ({"ignore": []}, "nothing to cure"),
        ({"rows": tickets(30)}, "or a --test file"),
        ({"rows": tickets(90, causes={"billing": "a", "login": "b"})}, r"no row of .*'Delivery'"),
        ({"rows": (tickets(90)[0], ["a", "b", "c"] * 30)}, "--rename"),
        ({"layers": "top"}, "not 'last' or 'all'"),
        ({"learning_rate": float("nan")}, "not a number above 0"),
    ],
)
def test_what_cannot_work_is_refused_before_training(
    change, message, misled, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(misled, "base")
    (tmp_path / "link").symlink_to("base")
    (tmp_path / "notes.txt").write_text("mine")
    options = {"model": "base", "out": "out", "rows": tickets(90), "ignore": PHRASES} | change
    config = json.loads((misled / "config.json").read_text()) | options.pop("config", {})
    (tmp_path / "base" / "config.json").write_text(json.dumps(config))
    before = contents(tmp_path)
    stop_at(monkeypatch, 1)
    with pytest.raises(ObverseError, match=message):
        cure_model(options.pop("model"), *options.pop("rows"), **options)
    assert contents(tmp_path) == before


def test_a_model_that_scores_each_token_needs_all_layers(tmp_path):
    base = save_classifier(tmp_path / "base", "gpt2")
    with pytest.raises(ObverseError, match="Use --layers all"):
        cure(base, tmp_path / "out", layers="last")
    cure(base, tmp_path / "out", epochs=1)
    assert changed(base, tmp_path / "out")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")
@pytest.mark.parametrize("layers", ["last", "all"])
def test_a_gpu_is_used_where_there_is_one(layers, misled, tmp_path):
    options = {"layers": layers} | (TINY if layers == "all" else {})
    cure(misled, tmp_path / "cpu", **options)
    before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
    cure(misled, tmp_path / "gpu", device="auto", **options)
    assert torch.cuda.memory_stats()["allocation.all.allocated"] > before
    on_cpu, on_gpu = (accuracy(tmp_path / name, *SHUFFLED) for name in ("cpu", "gpu"))
    assert on_gpu == pytest.approx(on_cpu, abs=0.05)
