"""One label a row and many are the same thing: answers to questions."""

import numpy as np
import pytest

from obverse.errors import ObverseError
from obverse.evaluation.scorer import by_question
from obverse.io.examples import Examples
from obverse.io.questions import NONE, LabelSet, Questions

TAGS = Questions(["bug", "docs", "ui"], multi_label=True)


def test_a_class_has_a_bit_for_each_label_however_it_is_spelled():
    rows = [LabelSet(["UI", "bug"]), LabelSet(), LabelSet(["Docs", "docs"])]
    assert TAGS.indices(rows, "a file") == [0b101, 0, 0b010]
    assert [str(TAGS.name(index)) for index in (0b101, 0)] == ["bug; ui", ""]
    assert TAGS.answers([0b101, NONE]).tolist() == [[1, 0, 1], [NONE] * 3]
    with pytest.raises(ObverseError, match="a file has the label"):
        TAGS.indices([LabelSet(["bug", "speed"])], "a file")


@pytest.mark.parametrize("count", [1, 8, 63, 64, 200])
def test_answers_classes_and_names_lead_back_to_each_other(count):
    questions = Questions([f"tag {number:03}" for number in range(count)], multi_label=True)
    answers = np.random.default_rng(count).integers(2, size=(20, count))
    names = list(map(questions.name, questions.classes(answers)))
    assert (questions.answers(questions.indices(names, "rows")) == answers).all()


def test_one_label_a_row_is_one_question():
    questions, scores = Questions(["a", "b", "c"]), np.array([[0.2, 0.3, 0.5], [0.4, 0.3, 0.3]])
    assert questions.choose(scores) == questions.indices(["C", "a"], "rows")
    assert questions.predictions(scores) == ["c", "a"]
    assert Questions(["a", "b", "c"], True).decide(2 * scores).tolist() == [[0, 1, 1], [1, 1, 1]]


def test_rows_keep_an_empty_set_and_answer_for_each_label():
    rows = Examples("tags")
    for number, tags in enumerate([["ui", "bug"], [], ["bug"]]):
        assert rows.add(number, "a text", LabelSet(tags))
    assert rows.counts == {"bug": 2, "ui": 1}
    assert rows.answers().tolist() == [[1, 1], [0, 0], [1, 0]]


def test_the_labels_of_one_classifier_share_each_text_s_scores():
    class Tagger:
        labels, multi_label, asked = ("bug", "ui"), True, 0

        def scores(self, texts):
            self.asked += len(texts)
            return np.array([[0.9, 0.25]] * len(texts))

    bug, ui = by_question(tagger := Tagger())
    assert bug.scores(["x", "x"]).argmax(axis=1).tolist() == [1, 1]
    assert (ui.labels, ui.scores(["x"]).tolist()) == (["not ui", "ui"], [[0.75, 0.25]])
    assert tagger.asked == 1
