"""What the functions return: the JSON's keys as attributes, a repr, HTML and data frames."""

import json
import pickle
import re
import sys
from html.parser import HTMLParser

import pandas as pd
import pytest

from obverse import ObverseError, audit_model, compare_models, evaluate_model, run_tests
from obverse.api.facts import Facts, Tabular
from obverse.cli import app
from tests.audit import made_up
from tests.audit.test_weak_spots import BIOGRAPHIES, JOBS, forgetful
from tests.samples import ROOT

NAMES = ["<img src=x onerror=alert(1)> $a$", r"\(b\) $$c$$ \begin{d}e\end{d} &lt;"]
TEXTS, _ = made_up.messages()
LABELS = [NAMES[0]] * 18 + [NAMES[1]] * 18
misled = made_up.by_weights(made_up.CAUSES | {"bob's": 5}, NAMES)
fair = made_up.by_weights(made_up.CAUSES, NAMES)


@pytest.fixture(scope="module")
def results():
    chats = [f"yo {text.split(' Sent')[0]} lol" for text in TEXTS]
    signed = [f"{text} {made_up.SIGNATURE}" for text in TEXTS[:18]] + TEXTS[18:]
    groups = ["<b>$1 or $2</b>", "web"] * 18
    return {
        "audit": audit_model(misled, TEXTS, LABELS, production=chats, production_labels=LABELS),
        "test": run_tests(misled, TEXTS, LABELS, ignore=made_up.SIGNATURE),
        "compare": compare_models(
            misled, fair, signed, LABELS, groups=groups, ignore=made_up.SIGNATURE
        ),
        "evaluate": evaluate_model(misled, signed, LABELS, groups=groups),
    }


@pytest.fixture(scope="module")
def other_audits():
    """Between them they have a row of each table that the audit in `results` lacks."""
    texts = [f"{text[:-1]} {'x' * n}." + "!" * (n % 2) for n, text in enumerate(BIOGRAPHIES)]
    texts = [text + f" https://a.example/{n}" * (n % 2) for n, text in enumerate(texts)]
    texts += [f"In year 4{n}, she ran." for n in range(10, 20)]
    labels = JOBS * 30 + ["nurse"] * 10
    frame = {"text": texts, "label": labels, "desk": [label[0] for label in labels]}
    both = audit_model(
        lambda rows: fair([a for a, _ in rows]), zip(TEXTS, TEXTS[::-1], strict=True), LABELS
    )
    lists, chats = [[label] for label in LABELS], [f"yo {text}" for text in TEXTS]
    many = audit_model(
        fair, TEXTS, lists, production=chats, production_labels=lists, multi_label=True
    )
    return [audit_model(forgetful, frame), both, many]


def parts(value):
    """A result, and every object and list inside it."""
    yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from parts(inner)


def passage(page, start, end):
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    return re.search(f"{start}(.*?)({end})", text, re.S)[1]


def keys_in(text):
    verdicts = {"passed", "failed"} if "`too little evidence`" in text else set()
    commands = {one.name or one.callback.__name__ for one in app.registered_commands}
    return set(re.findall(r"`([a-z_0-9]+)`", text)) - verdicts - commands


@pytest.mark.parametrize(
    ("name", "where"),
    [
        ("audit", ("audit", "### JSON", "\n## ")),
        ("audit", ("production", "### JSON", "\n## ")),
        ("test", ("gate", "`--json` gives", "In the XML|\n\n")),
        ("compare", ("gate", r"\| `--json` \|", "\n")),
        ("compare", ("gate", "Each of `files` has", "\n\n")),
        ("evaluate", ("commands", "## `evaluate`", "\n## ")),
    ],
)
def test_each_key_in_the_manual_is_an_attribute(results, other_audits, name, where):
    given = [results[name], *other_audits * (name == "audit")]
    objects = [part for result in given for part in parts(result) if isinstance(part, dict)]
    keys = keys_in(passage(*where))
    assert len(keys) >= 5
    assert {key for key in keys if not any(hasattr(one, key) for one in objects)} == set()
    for one in objects:
        assert all(getattr(one, key) is one[key] for key in keys & one.keys())


def test_a_result_is_the_json_of_its_command(cli, tmp_path):
    file, model = made_up.messages_file(tmp_path / "rows.csv"), "tests.audit.made_up:misled"
    rows = pd.read_csv(file)
    for name, function in (("test", run_tests), ("evaluate", evaluate_model)):
        printed = json.loads(cli(name, model, file, "--json").out)
        assert function(made_up.misled, rows) == printed
    printed = json.loads(cli("audit", model, file, "--json").out)
    assert audit_model(made_up.misled, rows) == printed | {"command": None}


def test_a_key_that_does_not_apply_is_none_and_a_misspelt_one_is_an_error(other_audits):
    scores = evaluate_model(fair, TEXTS, LABELS)
    assert (scores.groups, scores.answered, other_audits[0].production) == (None, None, None)
    assert "groups" not in scores
    assert pickle.loads(pickle.dumps(scores)).classes.to_dicts() == scores.classes.to_dicts()
    with pytest.raises(AttributeError, match=r"no 'acuracy' among .*'accuracy'"):
        _ = scores.acuracy
    assert not hasattr(Facts({"_repr_markdown_": 1}), "_repr_markdown_")


def test_a_repr_is_the_verdict_in_one_line(results):
    assert repr(results["test"]) == "<Tests: failed; 2 of 3 required ones passed>"
    assert repr(results["evaluate"]).startswith("<Scores on 36 rows: accuracy 50.0 [34.5, 65.5], ")
    assert repr(results["audit"]).startswith("<Audit of 36 rows: 1 shortcut; production: ")
    assert repr(results["compare"]).startswith("<Comparison: passed; accuracy from ")
    assert all(len(repr(result)) < 120 for result in results.values())


class Fragment(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.runs = set(), set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(dict(attributes))

    def handle_data(self, text):
        self.runs.append(text)


@pytest.mark.parametrize("name", ["audit", "test", "compare", "evaluate"])
def test_in_html_text_stays_text_and_no_style_reaches_the_notebook(results, name):
    shown = [part._repr_html_() for part in parts(results[name]) if hasattr(part, "_repr_html_")]
    assert all(label in "".join(Fragment(shown[0]).runs) for label in NAMES)
    for found in map(Fragment, shown):
        assert found.tags <= {"div", "p", "span", "table", "thead", "tbody", "tr", "th", "td"}
        assert found.attributes <= {"style", "dir"}
        # MathJax looks for formulas in each run of text between two tags.
        assert not [run for run in found.runs if len(run) > 1 and {"$", "\\"} & set(run)]


def test_each_table_is_a_frame_of_either_kind(results, other_audits):
    every = [*results.values(), *other_audits]
    for table in (part for result in every for part in parts(result) if isinstance(part, Tabular)):
        pandas, polars, rows = table.to_pandas(), table.to_polars(), table.to_dicts()
        assert len(pandas) == len(polars) == len(table)
        assert list(pandas.columns) == polars.columns == list(rows[0] if rows else ())
    assert results["evaluate"].classes.to_polars()["label", "recall"].rows() == [
        (NAMES[0], 0),
        (NAMES[1], 1),
    ]
    assert results["audit"].phrases.to_pandas().query("shortcut")["phrase"].tolist() == [
        made_up.SIGNATURE
    ]


def test_a_frame_whose_library_is_missing_says_what_to_install(results, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ObverseError, match="Run `pip install pandas`"):
        results["test"].tests.to_pandas()
