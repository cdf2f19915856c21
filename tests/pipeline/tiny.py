"""A project whose studies have every real stage and take seconds, on generated data."""

import json
import os
import re
import subprocess
import sys

import polars as pl
from ruamel.yaml import YAML

from obverse.pipeline.project import create_project
from obverse.pipeline.settings import read_yaml
from obverse.pipeline.workspace import overlay
from tests.samples import LEXICON, SMALL_ENCODER, sentences

PRODUCTS = ("kettle", "charger", "blender", "cable")
SPLITS = {"train": 48, "dev": 12, "test": 16, "extra": 20, "wang_culotta_all": 16}
OTHER_DOMAIN = ("amazon_train", "amazon_test", "yelp_test", "tweets_test")

OFFSETS = {"encoders": [SMALL_ENCODER], "k": [4, 8], "seeds": 2}
GENERATOR = {"embedding_size": 16, "width": 16, "feedforward": 16, "layers": 1, "epochs": 3}
DIFFUSION = {"corpus": "imdb", "lexicon": "lexicon.json", "generator": GENERATOR, "seeds": 1}
TINY = {
    "corpora": {"imdb": {"source": "corpus.parquet"}},
    "studies": {
        "offsets": {"imdb": OFFSETS, "shortcut": OFFSETS | {"k": [4]}},
        "diffusion": {"sst2": DIFFUSION | {"predictor": {"size": 8, "epochs": 2}}},
    },
}


def corpus():
    parts = [(split, sentences(size, seed)) for seed, (split, size) in enumerate(SPLITS.items())]
    parts += [(split, sentences(20, seed, PRODUCTS)) for seed, split in enumerate(OTHER_DOMAIN)]
    rows = [
        (split, " ".join(words), label, " ".join(LEXICON.get(word, [word])[0] for word in words))
        for split, made in parts
        for words, label in made
    ]
    return pl.DataFrame(rows, ["split", "text", "label", "revised"], orient="row")


def change(project, changes):
    YAML().dump(overlay(read_yaml(project / "params.yaml"), changes), project / "params.yaml")


def make_tiny(project):
    """Turn the studies of a new project into tiny ones."""
    corpus().write_parquet(project / "corpus.parquet")
    (project / "lexicon.json").write_text(json.dumps(LEXICON))
    change(project, TINY)
    settings = read_yaml(project / "params.yaml")
    del settings["corpora"]["sst2"]
    settings["studies"]["comparisons"] = {}
    YAML().dump(settings, project / "params.yaml")
    return project


def tiny_project(folder):
    create_project(folder)
    return make_tiny(folder)


def command(project, *arguments, code=0, **variables):
    """Run `python -m ARGUMENTS` in the project, and return what it printed."""
    done = subprocess.run(
        [sys.executable, "-m", *arguments],
        cwd=project,
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert (done.returncode == 0) if code == 0 else code in (done.returncode, "any but 0"), (
        done.stdout
    )
    return done.stdout


def stages_run(output):
    """The stages that did work, without the two that always look whether there is any."""
    return set(re.findall(r"Running stage '(.+?)'", output)) - {"preflight", "record"}
