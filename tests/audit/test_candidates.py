import numpy as np
import pytest

from obverse.audit.candidates import find_candidates
from obverse.audit.sample import Sample, opening, surroundings

NOTICE = " ".join(f"clause{n}" for n in range(40)) + "."


def planted(place, share=0.5):
    """Random words, and `place` applied to a share of the texts of class 1."""
    rng, labels = np.random.default_rng(0), np.arange(300) % 3
    texts = [" ".join(f"w{n}" for n in rng.integers(400, size=8)) + "." for _ in labels]
    for row in np.flatnonzero(labels == 1)[: int(100 * share)]:
        texts[row] = place(texts[row])
    return texts, np.eye(3, dtype=bool)[labels]


@pytest.mark.parametrize(
    ("form", "phrase", "at_start", "detached"),
    [
        ("{} Sent from my iPhone", "Sent from my iPhone", False, True),
        ("[EXTERNAL] {}", "[EXTERNAL]", True, True),
        ("{} Ref: QX-4471", "Ref: QX-4471", False, True),
        ("{} " + NOTICE, NOTICE, False, True),
        ("Dear Harbour team, the {}", "Dear Harbour team,", True, True),
        ("honestly {}", "honestly", True, False),
        ("{}从我的手机发送", "从我的手机发送", False, True),
    ],
)
def test_a_phrase_is_found_whole_once_and_as_it_is_spelled(form, phrase, at_start, detached):
    first, *others = find_candidates(*planted(form.format), 50)
    assert (first.phrase, first.label, first.share, first.share_elsewhere) == (phrase, 1, 0.5, 0)
    assert (first.at_start, first.detached, len(first.occurrences)) == (at_start, detached, 50)
    assert [one.phrase for one in others if not one.phrase.startswith("w")] == []


@pytest.mark.parametrize("form", ["How do I {}?", "{} or American Express?"])
def test_the_start_or_the_end_of_a_question_does_not_stand_apart(form):
    first = find_candidates(*planted(lambda text: form.format(text[:-1])), 5)[0]
    assert first.phrase in form
    assert not first.detached


def test_a_large_file_is_sampled_without_losing_a_rare_class_or_counting_repeats():
    texts = [f"text {n}" for n in range(30_000)] + ["again"] * 50
    labels = np.array([1] * 20 + [0] * 30_030)
    sample = Sample(texts, labels)
    assert (len(set(sample.texts)), len(sample.texts), sample.labels.sum()) == (20_000, 20_000, 20)


def test_a_long_text_is_cut_between_words():
    text = "Some words come first. " * 30 + "NEEDLE" + " and more follow" * 30
    assert opening(text) == ("Some words come first. " * 8).strip()
    near = surroundings(text, text.index("NEEDLE"), text.index("NEEDLE") + 6)
    assert "NEEDLE" in near
    assert len(near) <= 206
    assert set(near.split()) <= set(text.split())
