import pytest

from obverse.studies.fingerprints import PACKAGE, code_of
from tests.samples import ROOT


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("diffusion/loss.py", {"diffusion", "flip"}),
        ("dual/adversarial.py", {"classifier_dual"}),
        ("augment/wordnet.py", {"fetch_lexicon", "augment", "flip"}),
        ("offsets/lbfgs.py", {"classifier"}),
        ("offsets/templates.tsv", {"embed", "train", "augment", "tune_editor", "flip"}),
        (
            "encoding/_linear.h",
            {"classifier", "embed", "train", "augment", "tune_editor", "flip", "record"},
        ),
        ("report/style.css", {"report", "train"}),
        ("data/sources.tsv", {"fetch"}),
        ("tracking/runs.py", {"record"}),
        ("cli/models.py", set()),
    ],
)
def test_a_file_reruns_just_the_stages_that_use_it(file, stages):
    assert {
        task.stem for task in ROOT.glob("tasks/*.py") if PACKAGE / file in code_of(task)
    } == stages


def test_every_source_of_the_kernels_is_tracked():
    sources = set(PACKAGE.glob("encoding/*.[ch]"))
    assert sources
    assert sources <= set(code_of(ROOT / "tasks" / "embed.py"))
