"""A label such as `NA` or `-1` never becomes a class by accident."""

import json

import pytest

from obverse.errors import ObverseError
from obverse.io.inputs import data_problems, read_inputs, refuse_untrainable
from obverse.spec import TrainSpec
from tests.io.saving import delimited, headed


@pytest.fixture
def labelled(file):
    def write(labels, name="file"):
        rows = [(f"Text {n} of {name}", label) for n, label in enumerate(labels.split() * 2)]
        return file(delimited(headed(rows)), name)

    return write


def classes(path, **choices):
    inputs = read_inputs(path, TrainSpec(**choices))
    refuse_untrainable(list(data_problems(inputs)))
    return set(inputs.training.counts)


@pytest.mark.parametrize(
    ("kept", "skipped"),
    [
        ("spam ham", "-1"),
        ("spam ham", "-1.0 NaN #N/A"),
        ("True False", "-1"),
        ("-1 0 1", "NA None ?"),
        *((scheme, "") for scheme in ("-1 1", "-1 0", "-1 0 +1", "-2 -1 0 1 2", "-1 0 1 mixed")),
        *((scheme, "") for scheme in ("+ - 0", "EU NA", "hate rude None")),
    ],
)
def test_a_plain_meaning_needs_no_flag(labelled, kept, skipped):
    assert classes(labelled(f"{kept} {skipped}")) == set(kept.split())


@pytest.mark.parametrize(
    ("others", "label"),
    [
        *(("spam ham", word) for word in ("NA", "n/a", "NULL", "?", "-", ".")),
        *(("0 1 2", "-1"), ("0 1", "-100"), ("1 2 3", "-99")),
    ],
)
def test_an_unclear_one_is_refused_with_flags_that_work(labelled, others, label):
    path = labelled(f"{others} {label}")
    with pytest.raises(ObverseError, match=r"2 rows .*-labels skip.*-labels keep"):
        classes(path)
    assert classes(path, placeholder_labels="skip") == set(others.split())
    assert classes(path, placeholder_labels="keep") == {*others.split(), label}


def test_check_names_what_was_skipped_and_the_flag_that_keeps_it(cli, labelled):
    path = labelled("spam ham -1")
    [problem] = json.loads(cli("check", path, "--json").out)["problems"]
    assert (problem["kind"], problem["rows"]) == ("empty", [4, 7])
    assert "['-1']" in problem["message"]
    kept = cli("check", path, "--json", *problem["message"].split()[-2:])
    assert "-1" in json.loads(kept.out)["labels"]


def test_a_test_file_with_a_placeholder_names_the_flag(labelled):
    path, tests = labelled("spam ham"), [str(labelled("spam ham NA", "test"))]
    with pytest.raises(ObverseError, match="--placeholder-labels skip"):
        classes(path, tests=tests)
    assert classes(path, tests=tests, placeholder_labels="skip") == {"spam", "ham"}
