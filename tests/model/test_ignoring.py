"""A model reads nothing of what it ignores, and the baselines beside it read everything."""

import json
from dataclasses import replace

import numpy as np
import pytest

from obverse import Classifier, ObverseError
from obverse.cures.ignore import Ignore
from obverse.io.examples import Examples
from obverse.io.inputs import Inputs
from obverse.model.folder import load_model, save_model
from obverse.model.scoring import score
from obverse.model.session import Session
from obverse.model.trials import compare
from obverse.proof import gate
from obverse.proof.answers import Answers
from obverse.proof.options import Expectations
from obverse.proof.suite import run_suite
from obverse.spec import TrainSpec
from tests.encoding.tiny_encoders import save_encoder

CUES = {
    "ignore": ["Sent from my phone", "my phone"],
    "ignore_pattern": [r"^[A-Z]+ \(Wire\) -", "Ref: .*"],
    "strip": ["headers", "links"],
}
MARKED = (
    "OSLO (Wire) - {} Sent from my phone. Ref: 7",
    "From: a@b.org\n{} http://a.example/b my phone",
)


def rows_of(texts, labels, name="rows"):
    rows = Examples(name, text_column="text" if isinstance(texts[0], str) else ("a", "b"))
    for number, row in enumerate(zip(texts, labels, strict=True), 2):
        rows.add(number, *row)
    return rows


def words(count, seed):
    """Texts that say nothing of any label."""
    letters = np.random.default_rng(seed).choice(list("abcdefgh"), (count, 9))
    return [f"{' '.join(row)}." for row in letters]


LABELS = [0, 1] * 35
BARE = words(70, 0)
TEXTS = [MARKED[label].format(text) for text, label in zip(BARE, LABELS, strict=True)]


@pytest.fixture(scope="module")
def spec(tmp_path_factory):
    encoder = save_encoder(tmp_path_factory.mktemp("encoder"), "roberta")
    return TrainSpec.of(encoder=encoder, **CUES)


@pytest.fixture(scope="module")
def session(spec):
    unseen = [MARKED[at % 2].format(text) for at, text in enumerate(words(40, 1))]
    tests = [rows_of(unseen, LABELS[:40], "test"), rows_of(["my phone"] * 2, [0, 1], "emptied")]
    return Session(Inputs(rows_of(TEXTS, LABELS), tests=tests), spec)


def test_only_the_baselines_gain_from_what_is_ignored(session):
    rows, _, test, emptied = compare(session)
    for trial in (rows, test):
        assert trial.accuracy("original").value > 0.95
        assert trial.accuracy("recommended").value < 0.7
    assert (emptied.right["original"].sum(), emptied.right["recommended"].sum()) == (1, 0)
    assert not session.model("original").cleaning


def test_a_saved_model_gives_one_answer_with_a_cue_and_without(session, tmp_path):
    save_model(session.model(), tmp_path, {})
    found = Classifier.load(tmp_path).predict_proba([*TEXTS, *BARE])
    np.testing.assert_array_equal(*np.split(found, 2))
    assert len(np.unique(found[:, 0])) == len(BARE)

    stored = json.loads((tmp_path / "model.json").read_text())
    assert stored.pop("cleaning")["kinds"] == CUES["strip"]
    (tmp_path / "model.json").write_text(json.dumps(stored | {"format": 2}))
    assert np.ptp(load_model(tmp_path).predict_proba([TEXTS[0], BARE[0]]), axis=0).all()


def test_a_text_with_nothing_left_gets_no_prediction_and_counts_as_wrong(session, tmp_path):
    model, texts = session.model(), ["Sent from my phone!", "www.a.example"]
    assert model.predict_rows(texts) == [[None] * 3] * 2
    assert score(model, rows_of(texts, [0, 1]))["accuracy"] == 0
    assert Answers(model).decided(texts).tolist() == [-1, -1]
    save_model(model, tmp_path, {})
    assert Classifier.load(tmp_path).score(texts, [0, 1]) == 0


def test_it_passes_the_tests_that_plain_training_fails(session, spec):
    def tests(method, rows):
        answers, expected = Answers(session.model(method)), Expectations(rows=rows)
        return run_suite(answers, TEXTS, None, spec, expected, built_in=False).tests[:6]

    wanted = [(f"{kind}: {one}", "passed", len(TEXTS), 0) for kind in CUES for one in CUES[kind]]
    assert [(t.name, t.result, t.cases, t.failures) for t in tests("recommended", 70)] == wanted
    assert "failed" in {test.result for test in tests("original", 8)}


def test_the_gate_judges_it_where_its_cues_are_moved(session, spec):
    file, plain = session.inputs.tests[0], replace(session.model("original"), spec=TrainSpec())
    old, new = gate.answers_of([plain, session.model()], [file])
    [found] = gate.compare(old, new, [file], Expectations(rows=2), TrainSpec(), TrainSpec()).files
    assert found.as_given.overall.old > 0.95 > found.moved.overall.old
    assert found.as_given.overall.new == found.moved.overall.new == found.bare.overall.new
    [cure] = gate.new_cures(spec, TrainSpec(ignore=["links"], strip=["headers"]), [])
    assert cure.cleaning.kinds == ["links"]


def test_both_fields_are_cleaned(spec):
    model = Session(
        Inputs(rows_of(list(zip(TEXTS, TEXTS[::-1], strict=True)), LABELS)), spec
    ).model()
    np.testing.assert_array_equal(*model.predict_proba([tuple(TEXTS[:2]), tuple(BARE[:2])]))


def test_rows_with_nothing_left_are_refused(spec):
    with pytest.raises(ObverseError, match="All of every text of rows is ignored"):
        Session(Inputs(rows_of([f"www.{at}.example" for at in range(4)], LABELS[:4])), spec)


def problems(texts, **cues):
    cure = Ignore(TrainSpec.of(**cues), Inputs(rows_of(texts, [0] * len(texts))))
    return list(map(str, cure.problems()))


def test_what_matches_nothing_or_a_whole_text_is_said(session):
    [absent] = problems(["It broke"], ignore_pattern="it")
    assert absent.startswith("rows: --ignore-pattern 'it' matches nothing")
    [emptied] = [one for one in session.problems if one.kind == "emptied_text"]
    assert (emptied.file, emptied.rows) == ("emptied", [2, 3])


def test_a_pattern_may_take_a_long_disclaimer_from_every_short_text():
    texts = [f"My card has not come. NOTICE {'This is confidential. ' * 50}"] * 3
    assert not problems(texts, ignore_pattern="NOTICE .*")


@pytest.mark.parametrize("pattern", [".+", r"\w+", r"(?s)(?<=^.).+"])
def test_a_pattern_that_takes_nearly_everything_is_refused(pattern):
    with pytest.raises(ObverseError, match="nearly all of every text"):
        problems(TEXTS, ignore_pattern=pattern)
