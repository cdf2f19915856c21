import pytest

from obverse.studies.fingerprints import PACKAGE, code_of
from tests.samples import ROOT


@pytest.mark.parametrize(
    ("file", "stages"),
    [
        ("diffusion/loss.py", {"diffusion"}),
        ("dual/lstm.py", {"classifier_dual"}),
        ("augment/wordnet.py", {"fetch_lexicon"}),
        ("offsets/lbfgs.py", {"classifier"}),
        ("offsets/direction.py", {"offsets", "classifier", "train"}),
        ("offsets/templates.tsv", {"embed", "train"}),
        ("encoding/_int16.c", {"embed", "train"}),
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
