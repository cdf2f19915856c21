import json

import pytest

from tests.audit.made_up import messages
from tests.samples import write_csv


def test_check_lists_the_labels_that_were_changed(cli, tmp_path):
    texts, labels = messages("")
    labels[3], labels[30] = labels[30], labels[3]
    file = write_csv(tmp_path / "in.csv", [["text", "label"], *zip(texts, labels, strict=True)])
    found = json.loads(cli("check", file, "--labels", "--json").out)
    [problem] = [one for one in found["problems"] if one["kind"] == "suspect_label"]
    assert set(problem["rows"][:2]) == {5, 32}
    assert {(one["row"], one["likely_label"]) for one in found["suspect_labels"][:2]} == {
        (5, "refund"),
        (32, "delivery"),
    }
    assert texts[3] in cli("check", file, "--labels").out
    assert "suspect_label" not in cli("check", file, "--json").out


def test_a_file_that_cannot_be_trained_on_is_still_checked(cli):
    done = cli("check", "-", "--labels", stdin=b"text,label\none small text,a\n")
    assert (done.code, "wrong labels were not looked for" in done.err) == (0, True)


@pytest.mark.parametrize(
    "names", [{"refund": "refund", "delivery": "delivery"}, {"refund": 0, "delivery": 1}]
)
def test_labels_are_judged_without_the_signatures(cli, tmp_path, names):
    signatures = {
        "refund": "Dictated on a tram, so excuse the spelling.",
        "delivery": "Northwind Garden Supplies Ltd, Leeds",
    }
    texts, labels = messages("")
    labels[3] = "delivery"  # wrong, though it has that label's signature
    signed = [f"{text} {signatures[label]}" for text, label in zip(texts, labels, strict=True)]
    signed[30] = f"{texts[30]} {signatures['refund']}"  # right, with the other's
    rows = zip(signed, map(names.get, labels), strict=True)
    file = write_csv(tmp_path / "in.csv", [["text", "label"], *rows])
    found = json.loads(cli("check", file, "--labels", "--json").out)["suspect_labels"]
    assert [(one["row"], one["text"]) for one in found] == [(5, signed[3])]
