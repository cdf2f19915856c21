"""The commands, flags, JSON keys and Python names that the manual of release 0.2.0 shows.

Later releases may add to them. What that manual does not show is not pinned.
"""

import inspect
import json
from operator import attrgetter
from shlex import split

import numpy as np
import pytest
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import obverse
from obverse.cli import app
from tests.release.stored import FIXTURES, SECOND, read
from tests.samples import SMALL_ENCODER, TINY_BERT, read_csv, shortcut_vectors

COMMANDS, MODELS = read(SECOND, "commands"), FIXTURES / SECOND / "models"

# A command line, and the keys of its JSON. `tests.name` is a key of the items of `tests`.
JSON_KEYS = {
    "check examples/reviews.csv --pairs examples/pairs.csv --test examples/reviews.csv": """
        rows labels text_column text_columns label_column format pairs same_label_pairs
        problems.kind problems.file problems.message problems.rows""",
    "check mislabelled.csv --labels": """
        suspect_labels.row suspect_labels.text suspect_labels.label suspect_labels.likely_label
        suspect_labels.probability""",
    "evaluate MODELS/plain examples/test.csv --group topic": """
        rows accuracy interval majority_baseline macro_f1 classes groups worst_group""",
    "evaluate MODELS/three-classes tables/three.csv": "answered accuracy_when_answered",
    f"audit MODELS/plain tables/topics.csv --masked-model {TINY_BERT} --top 3": """
        rows rows_read undescribed command columns.column columns.strength columns.lean
        columns.examples words.word words.label words.share words.share_elsewhere words.z
        words.lean words.examples""",
    "audit mine:classify examples/tickets.csv --top 3": """
        phrases.phrase phrases.label phrases.shortcut phrases.verdict phrases.pull phrases.drop
        phrases.strength phrases.share phrases.share_elsewhere phrases.z phrases.examples.text
        phrases.examples.changed phrases.examples.prediction phrases.examples.changed_prediction""",
    "audit MODELS/two-fields tables/claims.csv": """
        fields.field fields.accuracy fields.chance fields.predicts""",
    "test mine:classify examples/tickets.csv": """
        passed max_failures tests.name tests.gates tests.passed tests.cases tests.failures
        tests.examples""",
}

# A model that reads nothing but the signatures of examples/tickets.csv.
MINE = """
SIGNS = {"billing": "Harbour", "delivery": "iPhone", "login": "contact form"}

def classify(texts):
    weights = [{label: 1 + 20 * (sign in text) for label, sign in SIGNS.items()} for text in texts]
    return [{label: one / sum(row.values()) for label, one in row.items()} for row in weights]
"""

# Each function's arguments by position, and then those by keyword.
PARAMETERS = {
    "Classifier": (
        "",
        "encoder method class_weight abstain_below seed device precision strength prior ignore "
        "swap describe ignore_file features reader_model",
    ),
    "Classifier.fit": ("self texts labels pairs balance_by", ""),
    "Classifier.predict": ("self texts", ""),
    "Classifier.predict_proba": ("self texts", ""),
    "Classifier.score": ("self texts labels", ""),
    "Classifier.save": ("self folder", ""),
    "Classifier.load": ("folder", ""),
    "audit_model": ("model texts labels", ""),
    "augment_rows": ("texts labels", "ignore"),
    "run_tests": ("model texts", "ignore"),
    "evaluate_model": ("model texts labels", ""),
    "load_scorer": ("model", "batch_size timeout rename"),
}


def parse(name, arguments):
    """What a command line gives each flag and argument, without running the command."""
    command = typer.main.get_command(app).commands[name]
    values = command.make_context(name, list(arguments)).params
    flags = {
        spelling: values[one.name]
        for one in command.params
        for spelling in one.opts + one.secondary_opts
    }
    return flags, [values[one.name] for one in command.params if one.param_type_name == "argument"]


def as_texts(value):
    """A value as a list of strings, so that a flag may become repeatable."""
    values = value if isinstance(value, list | tuple) else [] if value is None else [value]
    return [str(float(one) if type(one) is int else one) for one in values]


def words(parameter, value):
    return [value] if parameter["positional"] else [parameter["spellings"][0], value]


def required_words(name, without=None):
    required = (one for one in COMMANDS[name] if one["required"] and one is not without)
    return [word for one in required for word in words(one, one["values"][0])]


def value_of(parameter, name, arguments):
    flags, positions = parse(name, arguments)
    if parameter["positional"]:
        return positions[[one for one in COMMANDS[name] if one["positional"]].index(parameter)]
    return flags[parameter["spellings"][0]]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_keeps_its_defaults_and_requires_nothing_new(name):
    for parameter in COMMANDS[name]:
        value = value_of(parameter, name, required_words(name))
        expected = parameter["values"][0] if parameter["required"] else parameter["default"]
        assert as_texts(value) == as_texts(expected), parameter


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_takes_every_flag_with_every_choice_and_bound(name):
    for parameter in COMMANDS[name]:
        if parameter["positional"] and parameter["required"] and len(parameter["values"]) == 1:
            continue  # every command line here has it
        others = required_words(name, without=parameter)
        for given in parameter["values"]:
            times = 2 if parameter["repeatable"] else 1
            value = value_of(parameter, name, others + words(parameter, given) * times)
            expected = type(value)(given) if isinstance(value, int | float) else given
            assert as_texts(value) == as_texts([expected] * times), parameter
        if not parameter["values"]:  # a switch, whose last spelling changes the default
            switched = value_of(parameter, name, [*others, parameter["spellings"][-1]])
            assert switched is not parameter["default"], parameter


def keys_of(value, prefix=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_of(item, prefix)}
    if not isinstance(value, dict):
        return set()
    inner = (keys_of(item, f"{prefix}{key}.") for key, item in value.items())
    return {prefix + key for key in value}.union(*inner)


@pytest.mark.parametrize("line", JSON_KEYS)
def test_json_output_keeps_its_keys(cli, inputs, line):
    (inputs / "mine.py").write_text(MINE)
    reviews = (inputs / "examples" / "reviews.csv").read_text(encoding="utf-8")
    (inputs / "mislabelled.csv").write_text(reviews.replace(",negative", ",positive", 3), "utf-8")
    done = cli(*(word.replace("MODELS", str(MODELS)) for word in split(line)), "--json")
    assert done.out, done.err
    assert set(JSON_KEYS[line].split()) - keys_of(json.loads(done.out)) == set()


def test_a_new_model_folder_has_the_documented_files(model_folder):
    names = {file.name for file in model_folder.iterdir()}
    assert names >= {"model.json", "head.safetensors", "README.md", "report.html"}
    assert json.loads((model_folder / "model.json").read_bytes())["format"] == 3


@pytest.mark.parametrize("name", PARAMETERS)
def test_a_function_takes_the_documented_arguments(name):
    function = attrgetter(name)(obverse)
    positions, keywords = map(str.split, PARAMETERS[name])
    # Each argument's value is its name, so a changed order shows.
    given = inspect.signature(function).bind(*positions, **{one: one for one in keywords})
    assert given.arguments == {one: one for one in positions + keywords}


def test_a_mistake_is_a_value_error():
    assert issubclass(obverse.ObverseError, ValueError)
    with pytest.raises(obverse.ObverseError):
        obverse.Classifier().fit(["One text."], ["one", "two"])


@pytest.mark.filterwarnings("ignore::obverse.ObverseWarning")
def test_the_example_in_the_readme_runs():
    texts = ["The train was late.", "A filthy carriage.", "Lovely coffee.", "The cake was superb."]
    labels = ["negative", "negative", "positive", "positive"]
    pairs = [("The train was late.", "negative", "The train was on time.")]
    model = obverse.Classifier().fit(texts, labels, pairs)
    assert list(model.predict(["A lovely train."])) == ["positive"]
    assert model.verdict_


def test_the_example_of_finding_curing_and_proving_runs(inputs):
    rows = read_csv(inputs / "examples" / "tickets.csv")
    texts, labels = [row["text"] for row in rows], [row["label"] for row in rows]
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10)).fit(texts, labels)

    shortcuts = obverse.audit_model(model, texts, labels).shortcuts
    assert not obverse.run_tests(model, texts, ignore=shortcuts).passed
    model.fit(*obverse.augment_rows(texts, labels, ignore=shortcuts))
    assert obverse.run_tests(model, texts, ignore=shortcuts).passed
    assert obverse.evaluate_model(obverse.load_scorer(model), texts, labels)["accuracy"] > 0.9


def test_the_three_module_paths_work():
    from obverse.encoding.encoder import Encoder
    from obverse.offsets.direction import Direction
    from obverse.offsets.methods import BinaryMethod, OffsetMethod

    (vectors, labels), pairs, _ = shortcut_vectors(0)
    more_vectors, more_labels = Direction().fit_resample(vectors, labels, tuple(pairs))
    assert len(more_vectors) == len(more_labels) > len(labels)
    assert np.isfinite(more_vectors).all()
    assert issubclass(BinaryMethod, OffsetMethod)
    encoder = Encoder(SMALL_ENCODER, allow_int8=True)
    assert encoder.encode(["A text."]).shape == (1, 384)
    assert list(encoder.unreadable(["A text.", "これは日本語の文です"])) == [False, True]
    assert len(list(encoder.inspect(["A text."]))) == 1
