"""The paired tests, and the tables and results that follow them."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from obverse.pipeline.results import save_results
from obverse.pipeline.runs import Arm, run_table
from obverse.pipeline.tables import Study
from obverse.research.report.paper_figure import paper_figure
from obverse.research.report.paper_tables import paper_tables
from obverse.research.studies.contrasts import contrasts, holm
from obverse.research.studies.evaluate import evaluate

NOISE = np.random.default_rng(0).normal(size=(4, 6))
ODD = "a_b:C&D|<i>$5%"
SCORES = {
    Arm("e", "original"): 70 + NOISE[0],
    Arm("e", "tied", "", 8): 70 + NOISE[1],
    Arm("e", ODD, "", 8): 90 + NOISE[2],
    Arm("e", ODD, "", 16): 50 + NOISE[3],
}


def runs_of(scores):
    return run_table(
        [
            row
            for arm, values in scores.items()
            for seed, value in enumerate(values)
            for row in arm.records(seed, {"accuracy": value})
        ]
    )


def study_of(folder, scores=SCORES):
    runs_of(scores).write_parquet(folder / "runs.parquet")
    (folder / "about.json").write_text(
        json.dumps({"design": "comparison", "seeds_vary": "the pairs"})
    )
    evaluate(folder, folder / "s", folder / "metrics.json", folder / "plot.csv")
    return Study.read(folder / "s")


def test_each_arm_is_tested_as_scipy_tests_it():
    found = contrasts(runs_of(SCORES))
    for row, scores in zip(found.to_dicts(), list(SCORES.values())[1:], strict=True):
        expected = ttest_rel(scores, SCORES[Arm("e", "original")])
        assert (row["p"], row["low"], row["high"]) == pytest.approx(
            (expected.pvalue, *expected.confidence_interval())
        )


def test_a_scenario_has_its_own_baseline_and_a_fixed_gain_has_no_p():
    scores = {Arm("e", "original"): [10], Arm("e", "original", "swapped"): [20]}
    scores |= {Arm("e", "new", "x+swapped", 4): [25, 25], Arm("e", "new", "", 4): [11, 13]}
    found = contrasts(runs_of(scores))
    assert found["gain", "baseline_method"].rows() == [(5, "original/swapped"), (2, "original")]
    assert found["p_holm"].is_null().to_list() == [True, False]


@given(st.lists(st.none() | st.floats(0, 1), max_size=8))
def test_holm_lies_between_no_correction_and_bonferroni(values):
    count = sum(value is not None for value in values)
    for p, corrected in zip(values, holm(pl.Series(values, dtype=pl.Float64)), strict=True):
        assert corrected is None if p is None else p <= corrected <= min(1, count * p)


def test_holm_steps_down():
    assert holm(pl.Series([0.04, 0.01, 0.03])).to_list() == pytest.approx([0.06, 0.03, 0.06])


def test_marks_follow_the_tests_and_names_stay_text(tmp_path):
    study = study_of(tmp_path)
    markdown, latex = (paper_tables(study, kind) for kind in ("markdown", "latex"))
    rows = markdown.splitlines()[2:6]
    assert [("↑" in row, "↓" in row) for row in rows] == [(0, 0), (0, 0), (1, 0), (0, 1)]
    assert rows[2].startswith(r"| a_b:C\&D\|\<i\>\$5% | 8 |")
    assert r"a\_b:C\&D\textbar{}\textless{}i\textgreater{}\$5\% & 16 &" in latex
    assert (latex.isascii(), "The seeds vary the pairs" in latex) == (True, True)
    assert paper_figure(study, "pdf").startswith(b"%PDF")


def test_results_never_mix_two_settings(tmp_path):
    def saved(setting, *methods, shift=0):
        scores = {arm: values + shift for arm, values in SCORES.items() if arm.method in methods}
        save_results(study_of(tmp_path, scores), "default", setting, tmp_path / "results")
        return set(pl.read_csv(tmp_path / "results" / "s.csv")["preset", "method"].rows())

    saved("one", "original", "tied")
    assert {method for _, method in saved("one", "original", ODD)} == {"original", "tied", ODD}
    assert {method for _, method in saved("two", "original", "tied")} == {"original", "tied"}
    assert pl.read_csv(tmp_path / "results" / "gains" / "s.csv")["method"].to_list() == ["tied"]
    (tmp_path / "results" / "settings" / "s.json").unlink()  # as in a project of release 0.1.0
    assert saved("three", "original", shift=1) == {
        ("default", "original"),
        ("default-earlier", "tied"),
    }
