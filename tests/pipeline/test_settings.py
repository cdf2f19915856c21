import re

import pytest

from obverse.errors import ObverseError
from obverse.pipeline.settings import read_yaml, validate
from obverse.pipeline.workspace import resolve
from obverse.research.kinds import Settings
from tests.samples import ROOT


@pytest.mark.parametrize("preset", [None, *(path.stem for path in ROOT.glob("presets/*.yaml"))])
def test_every_shipped_preset_is_valid(preset):
    settings, studies = resolve(Settings, ROOT, preset)
    assert set(studies) <= set(settings.studies.by_name)
    assert (settings.preset == "default") == (preset is None)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("studies.offsets.imdb.seeds=0", "studies.offsets.imdb.seeds: Input should be greater"),
        ("studies.offsets.imdb.seeds=many", "(got 'many')"),
        ("studies.offsets.imdb.sedes=5", "studies.offsets.imdb.sedes: no such setting"),
        ("studies.offsets.imdb.k=[15]", "multiple of 2"),
        ("studies.offsets.imdb.methods=[mean_ofset]", "'mean_ofset'"),
        ("studies.offsets.imdb.methods=[wang_culotta_all]", "needs 'wang_culotta'"),
        ("studies.offsets.imdb.encoders=[a/x, b/x]", "same name"),
        ("studies.offsets.imdb.data.corpus=imbd", "'imbd', which is not in corpora"),
        ("studies.diffusion.sst2.generator.heads=7", "multiple of heads"),
        ("studies.diffusion.sst2.methods=[dac]", "'dac', which is not one of"),
        ("studies.diffusion.sst2.margins=[0.5]", "which methods lacks"),
        ("studies.diffusion.sst2={methods: [dca], joint: null}", "dca needs the section 'joint'"),
        ("corpora.sst2.path=reviews.csv", "only the source yelp5"),
        ("corpora.sst2.source=sst3", "'sst3'"),
        ("device=gpu", "device"),
        ("device", "KEY=VALUE"),
    ],
)
def test_a_wrong_key_or_value_is_named(edit, message):
    with pytest.raises(ObverseError, match=re.escape(message)):
        resolve(Settings, ROOT, edits=[edit])


def test_an_overlay_changes_only_what_it_names():
    default, paper = (resolve(Settings, ROOT, preset)[0] for preset in (None, "paper"))
    assert paper.studies.offsets["imdb"].data.extras == ["reviews", "wang_culotta"]
    assert paper.studies.offsets["imdb"].k == default.studies.offsets["imdb"].k


@pytest.mark.parametrize(("flags", "known"), [({"preset": "x"}, "paper"), ({"study": "x"}, "sst2")])
def test_an_unknown_preset_or_study_lists_the_known_ones(flags, known):
    with pytest.raises(ObverseError, match=known):
        resolve(Settings, ROOT, **flags)


def test_a_preset_builds_on_its_base_and_a_study_on_its_like():
    studies = resolve(Settings, ROOT, "cpu_bert")[0].studies.diffusion
    assert (studies["sst2"].seeds, studies["sst2"].generator.width) == (1, 64)
    assert (studies["yelp5"].threshold, studies["yelp5"].generator.width) == (0.41, 64)


def test_parameters_from_before_the_optional_sections_still_load():
    tree = read_yaml(ROOT / "params.yaml")
    first = "corpus lexicon max_words seeds generator sampling_steps predictor threshold".split()
    study = {key: tree["studies"]["diffusion"]["sst2"][key] for key in first}
    del study["generator"]["snap_to"], tree["studies"]["editing"]
    tree["studies"]["diffusion"]["sst2"] = study
    assert validate(Settings, tree, "params.yaml").studies.diffusion["sst2"].methods == [
        "original",
        "dual",
    ]
