from itertools import count
from types import SimpleNamespace
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from obverse.errors import ObverseError
from obverse.language.cleaning import KINDS, Cleaning
from obverse.language.phrases import add_phrase
from obverse.spec import Boilerplate

MAIL = "From: Sam <sam@example.com>\nX-Mailer: Pine\n\tversion 4\nSubject: Hi\n\nIt broke."
KINDS_AT_WORK = [
    ("headers", MAIL, "It broke."),
    ("headers", "From a@b.org  Thu Aug 22 12:36:23 2002\nErrors-To: c\nIt broke.", "It broke."),
    ("headers", "Subject: it broke", None),
    ("headers", "Problem: it broke.\nFollow-up: call me", None),
    ("quotes", "No.\n\nOn 4 May, Sam wrote:\n> Is it?\n>> Yes\nBye", "No.\n\nBye"),
    ("quotes", "No.\n-----Original Message-----\nFrom: Sam\n\nIs it?", "No."),
    ("quotes", ">5 days late, and a > b. He wrote: no", None),
    ("markup", '<p class="a">It<br/>broke&nbsp;<b>again</b>.</p><!-- a\nb -->', "It broke again."),
    ("markup", "<style>p {}</style>## It **broke**.<br />Help", "It broke. Help"),
    ("markup", "1 < 2 > 0, Q&A; <3 <sam@example.com> <script broke", None),
    ("links", "See https://a.example/b?c=1, www.d.de or t.co/e.", "See, or."),
    ("links", "Ask sam.lee@shop.example at shop.com now", "Ask at now"),
    ("links", "请看http://a.cn/b谢谢", "请看谢谢"),
    ("links", "It broke.it is e.g. 3.5/10 and/or a.m./p.m.", None),
    ("handles", "@sam_1: hi @José, mail a@b.org", "hi, mail a@b.org"),
    ("hashtags", "#1st#flood Stay safe #北京", "Stay safe"),
    ("hashtags", "C# issue #12 at http://a.example/#top &#x27;", None),
    ("numbers", "Paid 1,200.50 on 2020-05-04 at 9:30.", "Paid on at."),
    ("numbers", "mp3 v1.2 3rd http://a.example/12", None),
]


@pytest.mark.parametrize(("kind", "text", "left"), KINDS_AT_WORK)
def test_each_kind_takes_its_own_and_no_more(kind, text, left):
    assert Cleaning(kinds=[kind])(text) == (left or text)


def test_the_flag_offers_every_kind():
    assert get_args(Boilerplate) == tuple(KINDS)


@pytest.mark.parametrize(
    "link",
    ["https://shop.example/help/form?id=3", "help@shop.example", "help.shop.com", "shop.de/help"],
)
def test_a_phrase_matches_a_whole_link_and_never_a_part(link):
    assert Cleaning(["help", "shop", "/"])(f"Help, see {link}. Help") == f"see {link}."
    assert Cleaning([f"see {link}"])(f"It broke. See {link}.") == "It broke."


@pytest.mark.parametrize(
    ("phrases", "text", "left"),
    [
        (["Sent from my", "my iPhone"], "Hi. Sent from my iPhone", "Hi."),
        (["from", "Sent from my iPhone"], "Hi. Sent from my iPhone", "Hi."),
        (["kind regards", "[ext]"], "Hi. Kind [ext] regards", "Hi."),
        (["Dear team"], "Dear team ...it broke", "...it broke"),
        (["Thanks"], "One\n\nThanks, two thanks\nthree", "One\n\ntwo\nthree"),
        (["Thanks"], ("Thanks!", "It broke. Thanks"), ("", "It broke.")),
        (["Thanks"], ("Thanks!", "thanks"), ""),
    ],
)
def test_nothing_of_a_phrase_is_left_in_any_order(phrases, text, left):
    assert Cleaning(phrases)(text) == Cleaning(phrases[::-1])(text) == left


PHRASES = ["Sent from my iPhone", "my iPhone", "[EXT]", "Dear team,", "-- Sam", "发自手机"]
PARTS = [*" \n.,:)(!é卡。1", "  ", "it", "From: a", "> b", "<i>", "a.com/b", "@c", "#d", *PHRASES]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PARTS)).map("".join), st.sampled_from(PHRASES), st.booleans())
def test_a_text_is_the_same_with_a_phrase_and_without(text, phrase, at_start):
    cleaning = Cleaning(PHRASES, kinds=["markup", "links", "handles", "hashtags", "numbers"])
    assert cleaning(add_phrase(text, phrase.upper(), at_start)) == cleaning(text)
    assert not cleaning.find(cleaning(text))


def test_a_pattern_is_applied_once_and_beside_the_phrases():
    assert Cleaning(patterns=[r"^\w+ "])("one two three") == "two three"
    dateline = Cleaning(["Oslo", "[EXT]"], [r"^[A-Z]+ \(Reuters\) -"])
    assert dateline("OSLO (Reuters) - Rain") == dateline("[EXT] ROME (Reuters) - Rain") == "Rain"


@pytest.mark.parametrize(
    ("pattern", "message"),
    [
        ("(Reuters", "is not a regular expression: missing \\)"),
        ("", "matches the empty text"),
        (r"\d*", "matches the empty text"),
        (r"(a|aa)+$", "is too slow"),
    ],
)
def test_a_bad_pattern_is_named(pattern, message, monkeypatch):
    monkeypatch.setattr("obverse.language.cleaning._SECONDS", 0.01)
    with pytest.raises(ObverseError, match=f"^--ignore-pattern .* {message}"):
        Cleaning(patterns=[pattern])("a" * 60 + "!")


def test_phrases_inside_phrases_are_followed_only_so_deep():
    """Otherwise the time would grow with the square of the text's length."""
    assert Cleaning(["(x y)"])("(x " * 20 + "y) " * 20) == ("(x " * 12 + "y) " * 12).strip()


def test_a_pattern_that_is_a_little_slow_on_every_text_is_stopped_too(monkeypatch):
    clock = count(step=0.3)  # each search then takes 0.3 seconds
    monkeypatch.setattr(
        "obverse.language.cleaning.time", SimpleNamespace(thread_time=clock.__next__)
    )
    cleaning = Cleaning(patterns=["z+"])
    assert [cleaning("a text") for _ in range(3)] == ["a text"] * 3
    with pytest.raises(ObverseError, match="too slow"):
        cleaning("a text")
    assert cleaning("a zz text") == "a text"
