import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse.audit.statistics import association, column_groups, predictive_words
from obverse.research.studies.offsets.clustering import choose_rows


def test_a_planted_word_leads_and_chance_words_are_rare():
    rng, labels = np.random.default_rng(0), np.arange(600) % 2
    rows = [{f"w{n}" for n in rng.integers(500, size=20)} for _ in labels]
    for row in rows[1:120:2]:
        row.add("planted")
    first, *others = predictive_words(rows, np.c_[labels == 0, labels == 1])
    assert (first.word, first.label, first.share, first.share_elsewhere) == ("planted", 1, 0.2, 0)
    assert len(others) <= 5


def test_two_rows_of_a_rare_class_make_no_shortcut():
    labels = (np.arange(800) < 20).astype(int)
    rows = [{f"w{row}", f"w{row + 1}", f"w{row + 2}"} for row in range(800)]
    for row in (0, 5, 100, 200, 300, 400, 500, 600, 700):
        rows[row].add("odd")
    assert "odd" not in {
        found.word for found in predictive_words(rows, np.c_[labels == 0, labels == 1])
    }


def test_amounts_fall_into_quartiles_however_they_are_written():
    plain, labels = [f"{n}.5" for n in range(40)], np.arange(40) // 20
    for cells in ([f"€ {cell.replace('.', ',')}" for cell in plain], [f"{c} kg" for c in plain]):
        assert column_groups(cells).tolist() == column_groups(plain).tolist()
    assert association(column_groups(["n/a", *plain[1:]]), labels) > 0.9
    assert association(column_groups(plain), np.arange(40) % 2) == 0


@pytest.mark.parametrize("values", [3, 50], ids=["few values", "many values"])
def test_one_long_cell_does_not_widen_every_other(values):
    cells = [f"shop {chr(945 + row % values)}" for row in range(1200)]
    cells[:100] = ["x" * 10_000] * 100
    labels = (np.arange(1200) < 100).astype(int)
    association(column_groups(["a", "b"]), np.arange(2))  # so that imports are not counted
    tracemalloc.start()
    strength = association(column_groups(cells), labels)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert strength == pytest.approx(1)
    assert peak < 5 * sum(map(len, cells))


@given(st.lists(st.integers(0, 3), min_size=1, max_size=30), st.integers(1, 12))
def test_chosen_rows_are_distinct_and_as_even_as_the_classes_allow(labels, k):
    labels = np.array(labels)
    rows = choose_rows(np.random.default_rng(0).random((len(labels), 3)), labels, k, 0)
    assert len(set(rows)) == len(rows) == min(k, len(labels))
    taken, sizes = (np.bincount(some, minlength=4) for some in (labels[rows], labels))
    assert ((taken == sizes) | (taken >= taken.max() - 1)).all()
