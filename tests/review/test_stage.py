import threading

from obverse.errors import ObverseError
from obverse.review.stage import Progress, Stage
from tests.review.running import soon


def finished(stage):
    soon(lambda: not stage.advance().activity)
    return stage.advance()


def test_a_change_made_while_it_runs_is_not_missed():
    given, may_end = [1], threading.Event()
    double = Stage("Doubling", lambda n: may_end.wait() and 2 * n, watch=lambda: given[0])
    more = Stage("Adding", lambda n: n + 1, [double])
    assert more.advance().activity == "Doubling"
    given[0] = 5
    may_end.set()
    assert (finished(more), more.value, more.version) == (Progress(), 11, 1)


def test_a_fault_is_told_until_an_attempt_succeeds_and_is_tried_again_only_on_request():
    given, tried, may_end = ["good"], [], threading.Event()

    def compute(word):
        tried.append(word)
        if word == "bad":
            raise ObverseError("It is bad.")
        return word == "good" or may_end.wait()

    stage = Stage("Working", compute, watch=lambda: given[0])
    after = Stage("Following", str, [stage])
    assert finished(after) == Progress()
    given[0] = "bad"
    assert (finished(after), finished(after), after.value) == (
        *[("", None, "It is bad.")] * 2,
        "True",
    )
    stage.retry()
    finished(after)
    given[0] = "mended"
    assert after.advance() == ("Working", None, "It is bad.")
    may_end.set()
    assert (finished(after), tried) == (Progress(), ["good", "bad", "bad", "mended"])


def test_an_input_that_cannot_be_read_is_a_fault(tmp_path):
    stage = Stage("Reading", str, watch=(tmp_path / "gone").read_text)
    assert stage.advance().error == f"Cannot use {tmp_path / 'gone'}: No such file or directory."
