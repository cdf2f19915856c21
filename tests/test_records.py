import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from obverse import Classifier, augment_rows, run_tests
from obverse.io.pairs import pair_cells
from obverse.records import FIELD_MARK, fields_of, record_of

TEXTS = st.text(st.sampled_from(["a", " ", "|", FIELD_MARK]), max_size=6)


@given(TEXTS, TEXTS)
def test_two_fields_are_written_as_they_came_whatever_they_hold(first, second):
    record, fields = record_of([first, second]), [first.strip(), second.strip()]
    assert list(fields_of(record, 2)) == fields
    assert pair_cells([record, "x", "", ""], ("p", "q")) == [*fields, "x", "", "", ""]


def test_the_mark_between_fields_is_only_text():
    marked, asked = f"Tea {FIELD_MARK} cake", set()
    assert augment_rows([marked], ["a"], ignore="Hi")[0][0] == marked
    assert augment_rows([(marked, "Hi")], ["a"], ignore="Hi")[0] == [(marked, "Hi"), (marked, "")]

    def classify(texts):
        asked.update(texts)
        return [{"a": 1.0, "b": 0.0}] * len(texts)

    run_tests(classify, [(marked, "Coffee")], ignore="Coffee")
    assert {(marked, "Coffee"), (marked, "")} <= asked


def test_a_model_of_two_fields_keeps_their_names_and_tells_them_apart(tmp_path):
    rows = [(f"Good {n}", "Bad") for n in range(4)] + [("Bad", f"Good {n}") for n in range(4)]
    Classifier().fit(rows, [1] * 4 + [0] * 4).save(tmp_path / "model")
    loaded = Classifier.load(tmp_path / "model")
    assert loaded.model_.text_column == ("first", "second")
    np.testing.assert_array_equal(loaded.predict([("Good", "Bad"), ("Bad", "Good")]), [1, 0])
