"""A dateline, a template, mail headers or links: each is one finding, with a flag to remove it."""

import json
import re
import shlex

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from obverse import audit_model
from obverse.audit.candidates import find_candidates
from obverse.audit.cues import cleaning_of, has_words, matches, search
from obverse.audit.patterns import with_patterns
from obverse.audit.sample import Sample
from obverse.audit.slots import literal
from obverse.language.cleaning import KINDS, Cue
from tests.audit import made_up
from tests.samples import write_csv

LABELS = np.arange(120) % 2
CITIES = ["LIMA", "NEW YORK", "OSLO/BERN", "ST. LOUIS", "ACCRA", "PERTH"]
PEOPLE = ["Ada Obi", "Li", "Tom Berg", "Ana María Ruiz", "Omar"]


def rows(form, other_form="{text}"):
    """Sentences of random words, bare and in the `form` of their class."""
    rng = np.random.default_rng(0)

    def sentence():
        return (
            " ".join("".join(rng.choice(list("abcdefgh"), 4)) for _ in range(5)).capitalize() + "."
        )

    bare = [sentence() for _ in LABELS]
    return bare, [
        (form if label else other_form).format(
            text=text, more=sentence(), city=rng.choice(CITIES), who=rng.choice(PEOPLE), n=1000 + n
        )
        for n, (text, label) in enumerate(zip(bare, LABELS, strict=True))
    ]


def cues_of(texts):
    sample = Sample(texts, LABELS)
    found = with_patterns(find_candidates(sample.texts, sample.marks, 100), sample)
    return [one for one in found if one.share > 0.3 and (one.is_pattern or has_words(one.phrase))]


@pytest.mark.parametrize(
    ("form", "kind"),
    [
        ("{city} (Newswire) - {text}", "dateline"),
        ("{city} — {text}", "dateline"),
        ("{text} Kind regards, {who}", "pattern"),
        ("Posted by {who} on {n}: {text}", "pattern"),
        ("[Ticket {n}] {text}", "pattern"),
        ("From: u{n}@mail.example\nSubject: Re: hello {n}\nX-Mailer: Pigeon\n\n{text}", "headers"),
        ("{text}\n\nOn Monday, {who} wrote:\n> {more}", "quotes"),
        ("{text} https://t.example/x{n}", "links"),
        ('<div class="c{n}"><b>{text}</b></div>', "markup"),
        ("@user{n} {text}", "handles"),
    ],
)
def test_a_pattern_is_one_finding_and_its_flag_removes_just_that(form, kind):
    bare, texts = rows(form)
    [pattern] = cues_of(texts)
    assert (pattern.kind, pattern.label, pattern.share, pattern.share_elsewhere) == (kind, 1, 1, 0)
    assert list(map(cleaning_of(pattern.cue), texts)) == bare


@pytest.mark.parametrize("gap", ["\n", " "])
def test_each_template_is_one_finding_that_leaves_what_was_filled_in(gap):
    form = gap.join(
        ["Steps to repeat:", "{text}", "What did you expect?", "{more}", "Version: {n}"]
    )
    other = gap.join(["Your idea (in brief):", "{text}", "Who needs it?", "{more}"])
    bare, texts = rows(form, other)
    found = [one for one in cues_of(texts) if one.kind != "numbers"]
    assert sorted((one.kind, one.label) for one in found) == [("template", 0), ("template", 1)]
    left = list(map(cleaning_of(*(one.cue for one in found)), texts))
    assert all(text.startswith(own) for text, own in zip(left, bare, strict=True))
    assert not any(re.search("[:?]", text) for text in left)


@pytest.mark.parametrize(
    ("form", "phrases"),
    [
        ("Dear team,\n{text}\nSent from my tablet", {"Dear team,", "Sent from my tablet"}),
        ("{text} Visit www.shop.example for more.", {"Visit www.shop.example for more."}),
        ("{text} #mondaymood", {"#mondaymood"}),
        ("{text} Ref: QX-4471", {"Ref: QX-4471"}),
    ],
)
def test_a_fixed_signature_stays_a_phrase(form, phrases):
    assert {one.cue for one in cues_of(rows(form)[1])} == {("ignore", one) for one in phrases}


def test_headers_that_every_row_has_are_found_by_what_they_hold():
    form = "From: u{{n}}@{}.example\nSubject: {{more}}\n\n{{text}}".format
    texts = rows(form("north"), form("south"))[1]
    found = audit_model(
        made_up.by_weights({"north": 3, "south": -3}, ("ham", "spam")),
        texts,
        np.array(["ham", "spam"])[LABELS],
    )
    assert found.cure == {"strip": ["headers"]}
    assert found.patterns[0].pull == pytest.approx(6)


def test_a_bare_number_is_never_a_phrase():
    texts = [
        text[:-1] + " 22 " * label + "x."
        for text, label in zip(rows("{text}")[0], LABELS, strict=True)
    ]
    found = audit_model(made_up.by_weights({"22": 4}, (0, 1)), texts, LABELS)
    assert all(has_words(one.phrase) for one in found.phrases)


def test_any_text_as_a_literal_matches_itself_and_no_other():
    rng = np.random.default_rng(0)
    for _ in range(200):
        text, other = ("".join(rng.choice(list("a\\.^$*+?{}[]|()-#é1"), 6)) for _ in range(2))
        assert re.fullmatch(literal(text), text)
        assert other == text or not re.fullmatch(literal(text), other)


wire = made_up.by_weights({"(newswire)": 4, "aa": -1}, ("fake", "real"))


def test_a_dateline_comes_first_and_the_printed_cure_was_tried_and_runs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bare, texts = rows("{city} (Newswire) - {text}")
    labels = np.array(["fake", "real"])[LABELS]
    write_csv(tmp_path / "news.csv", [("text", "label"), *zip(texts, labels, strict=True)])
    arguments = "audit", f"{__name__}:wire", "news.csv"
    found = json.loads(cli(*arguments, "--json").out)
    [dateline] = found["patterns"]
    assert (dateline["label"], dateline["share"], dateline["shortcut"]) == ("real", 1, True)
    assert re.fullmatch(dateline["pattern"], dateline["example"])
    assert dateline["flag"] in found["command"]
    assert not any("Newswire" in one["phrase"] for one in found["phrases"])
    # This model knows nothing else, so the trial must show the whole loss.
    as_they_are = found["trial"]["scores"][0]
    assert (found["trial"]["retrained"], as_they_are["before"], as_they_are["after"]) == (
        False,
        1,
        0.5,
    )

    lines = cli(*arguments).out.splitlines()
    assert lines[4].startswith("dateline: ")
    [augment] = [line for line in lines if line.startswith("obverse augment")]
    assert not cli(*shlex.split(augment)[1:]).code
    assert f"\n{bare[1]},real" in (tmp_path / "augmented.csv").read_text(encoding="utf-8-sig")


PIECES = [
    *("From: a", "On a wrote:", "> a", "--Original Message--", "<b>", "&amp;", "**", "```", "# a"),
    *("#a", "@a", "a@b.org", "www.a.com", "http://a", "٣", "a", " ", "\n"),
]


@given(st.lists(st.sampled_from(PIECES), max_size=3).map("".join))
def test_the_quick_search_for_a_kind_misses_no_match(more):
    texts = [f"{piece}{more}" for piece in PIECES]
    for cue in (Cue("strip", kind) for kind in KINDS):
        assert search(cue, texts).keys() == {
            at for at, one in enumerate(texts) if matches(cue, one)
        }
