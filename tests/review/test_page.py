"""The review page in Chromium, with a server and a drafter that can be held up."""

import shlex
import shutil
import threading
from contextlib import ExitStack, contextmanager

import pytest
from selenium.webdriver import Keys

from obverse.model.session import Session
from obverse.offsets.dial import Setting
from obverse.review import drafts, fitting
from tests.review.browser import Page, Server, chromium
from tests.review.running import CHATS, SIGNATURES, TICKETS, TICKETS_TEST, opened
from tests.samples import PAIRS, REVIEWS, TEST, TINY_BERT, read_csv, write_csv

pytestmark = pytest.mark.services

MARKUP = "<img src=x onerror=document.title='broken'>"
HEBREW = "החבילה שלי לא הגיעה"
ROWS = [list(row.values()) for row in read_csv(TICKETS)]
BOX, VIEWS = "#draft-fields textarea", ["production", "shortcuts", "pairs", "results", "data"]
WORDS = "sure as usual, thanks"  # nearly every letter of it is a command


@pytest.fixture(scope="module")
def driver():
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(driver):
    driver.get_log("browser")
    yield (page := Page(driver))
    errors = [one["message"] for one in driver.get_log("browser") if one["source"] != "network"]
    page.close_tabs()
    assert errors == []


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    wrong = [f"{MARKUP} My parcel is late and the courier lost it. Sent from my iPhone", "billing"]
    file = write_csv(folder / "in.csv", [["text", "label"], *ROWS, wrong, [HEBREW, "delivery"]])
    files = {"tests": [str(TICKETS_TEST)], "production": [str(CHATS)]}
    with Server(opened(file, folder / "kept", "signature", **files)) as server:
        yield server


@pytest.fixture
def server(shared):
    """With no decisions. Its first model and its audit are those of the test before."""
    for file in filter(lambda one: one.is_file(), shared.folder.iterdir()):
        file.unlink()
    return shared


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda file, **more: stack.enter_context(
            Server(opened(file, tmp_path / "kept", **more))
        )


@pytest.fixture
def slow_drafter(server, monkeypatch):
    """No draft has been written yet, and none is finished inside the `with` of this."""
    is_free, flip_texts = threading.Event(), drafts.flip_texts
    is_free.set()
    monkeypatch.setattr(
        drafts, "flip_texts", lambda *a, **k: is_free.wait() and flip_texts(*a, **k)
    )
    if queue := server.review.drafts.value:
        monkeypatch.setattr(queue, "_drafts", {})

    @contextmanager
    def slowed():
        is_free.clear()
        try:
            yield
        finally:
            is_free.set()

    return slowed


def kept(server, name):
    return read_csv(server.folder / name) if (server.folder / name).exists() else []


def draft(page):
    """The next draft, once it is on the screen."""
    page.find("#draft[aria-busy=false] #accept[aria-disabled=false]")
    return page.value(BOX)


def accept(page, count):
    revised = draft(page)
    page.press("a")
    page.shows("#pair-count", f"{count} pair")
    return revised


def row(page):
    return page.text("#row[aria-busy=false] #row-text")


def cure(phrase):
    return f"button[aria-label='Ignore: {phrase}']"


def test_typing_straight_after_accept_and_edit_runs_no_command(page, server, slow_drafter):
    page.open(server, "pairs")
    first = accept(page, 1)
    second = draft(page)
    with slow_drafter():
        with server.slowed():
            page.press("ae", WORDS)
            assert (page.value(BOX), page.text("#activity")[-1]) == (WORDS, "…")
        page.shows("#draft-note", "Writing a draft")
    page.find("#use-draft")  # the draft has come, and has replaced nothing
    typed = page.value(BOX)
    assert typed.endswith(WORDS)
    page.press_ctrl_enter()
    page.shows("#pair-count", "3 pairs")
    assert [pair["revised"] for pair in kept(server, "pairs.csv")] == [first, second, typed]
    assert not server.review.decisions.notes().skipped


def test_words_that_miss_the_box_run_no_command(page, server):
    page.open(server, "pairs")
    shown = draft(page)
    page.press("Thanks as us")
    page.shows("#notice", "looked like typing")
    assert (draft(page), list(server.folder.glob("*.*"))) == (shown, [])


def test_a_stray_word_labels_no_row_of_many_classes(page, serve, tmp_path):
    rows = [[text, f"kind {at % 15:02}"] for at, (text, _) in enumerate(ROWS)]
    file = write_csv(tmp_path / "in.csv", [["text", "label"], *rows])
    server = serve(file, production=[str(CHATS)], features="words")
    page.open(server, "production")
    shown = row(page)
    page.press("refund")
    page.shows("#notice", "looked like typing")
    assert (row(page), list(server.folder.glob("*.csv"))) == (shown, [])


def test_only_a_draft_on_the_screen_is_accepted(page, server, slow_drafter):
    page.open(server, "pairs")
    seen = [draft(page)]
    with slow_drafter():
        page.press("aaaaa")
        page.shows("#draft-note", "Writing a draft")
        page.press("a")
        page.shows("#notice", "nothing was accepted")
    seen.append(draft(page))
    page.double_click("#accept", between=lambda: draft(page))
    page.shows("#pair-count", "2 pairs")
    page.settles()
    assert [pair["revised"] for pair in kept(server, "pairs.csv")] == seen


def test_undo_reverses_the_last_action_of_its_own_tab_and_says_which(page, server):
    first_tab = page.open(server, "pairs")
    accept(page, 1)
    accept(page, 2)
    both = kept(server, "pairs.csv")
    page.double_click(
        "#pair-list li:last-child button", lambda: page.shows("#pair-count", "1 pair")
    )
    page.settles()
    assert kept(server, "pairs.csv") == both[1:]
    page.press("u")
    page.shows("#notice", f"Undone: you had removed the pair of “{both[0]['text'][:20]}")
    assert kept(server, "pairs.csv") == both

    page.open(server, "pairs")
    third = accept(page, 3)
    page.driver.switch_to.window(first_tab)
    page.driver.refresh()
    page.shows("#pair-count", "3 pairs")
    page.press("u")
    page.shows("#notice", f"Undone: you had accepted a pair of “{both[1]['text'][:20]}")
    assert [pair["revised"] for pair in kept(server, "pairs.csv")] == [both[0]["revised"], third]
    assert draft(page) == both[1]["revised"]
    with server.slowed():
        page.press("su")  # the skip is still on its way
    page.shows("#notice", "Undone: you had skipped")
    assert (draft(page), len(kept(server, "pairs.csv"))) == (both[1]["revised"], 2)


def test_a_reload_keeps_what_is_half_typed(page, server):
    page.open(server, "shortcuts")
    page.find("#phrase").send_keys("Best wi")
    page.view("pairs")
    draft(page)
    page.press("ke", " half a thou")
    typed, label = page.value(BOX), page.value("#target")
    page.driver.refresh()
    assert (draft(page), page.value("#target")) == (typed, label)
    page.press("e", "ght")
    page.press_ctrl_enter()
    page.shows("#pair-count", "1 pair")
    [pair] = kept(server, "pairs.csv")
    assert (pair["revised"], pair["revised_label"]) == (f"{typed}ght", pair["label"])
    page.view("shortcuts")
    assert (page.value("#phrase"), page.every("#toast:not(.idle)")) == ("Best wi", [])


def test_production_rows_take_one_key_each_and_the_guess_comes_after(page, server):
    page.open(server, "production")
    page.shows("#difference", "Production differs")
    first = row(page)
    assert "The model" not in page.text("#labelled") + page.text("#row")
    with server.slowed():
        page.press("2131")
    page.shows("#labelled", "The model")
    page.shows("#estimate", "from 1 labelled row")
    second = row(page)
    page.press("s")
    page.until(lambda: row(page) != second)
    page.press("u")
    page.until(lambda: row(page) == second)
    page.double_click("#answers button", between=lambda: row(page))
    page.shows("#labelled", "2 labels")
    page.settles()
    given = [{"text": first, "label": "delivery"}, {"text": second, "label": "billing"}]
    assert kept(server, "production.csv") == given
    for count in range(3, 11):
        row(page)
        page.press(str(1 + count % 3))
        page.shows("#estimate", f"from {count} labelled rows")
    page.shows("#estimate", "After: the new model")
    waiting = row(page)
    page.driver.refresh()
    assert row(page) == waiting
    page.shows("#scores", "held-out production rows")


def test_one_click_cures_a_shortcut_and_the_try_box_shows_it(page, server):
    page.open(server, "shortcuts")
    page.double_click(cure(SIGNATURES[0]), lambda: page.find("[aria-pressed=true]"))
    page.shows("#findings .badge.good", "cured")
    assert page.driver.switch_to.active_element == page.find(cure(SIGNATURES[0]))
    page.click("#cure-all button")
    page.until(lambda: len(page.every("#findings .badge.good")) == 3)
    assert sorted((server.folder / "ignore.txt").read_text().splitlines()) == sorted(SIGNATURES)
    page.find("#try-fields textarea").send_keys("I was charged twice. Sent from my iPhone")
    page.shows(".tried:nth-child(2) s", "Sent from my iPhone")
    page.shows(".tried:nth-child(2)", "After: billing")
    page.shows(".tried:nth-child(1)", "Before: delivery")
    assert "charged" in [one.text for one in page.every(".tried:nth-child(2) mark")]
    assert "iPhone" in [one.text for one in page.every(".tried:nth-child(1) mark")]


def test_a_phrase_of_ones_own_is_counted_and_a_typo_gains_nothing(page, server):
    page.open(server, "shortcuts")
    page.settles()
    plain, own = page.text("#scores"), "[id='section-Your own']"
    with server.slowed():
        page.find("#phrase").send_keys(
            "Sent form my iPhone", Keys.ENTER, MARKUP[1:] * 2, Keys.ENTER
        )
    page.shows(own, MARKUP[1:])
    page.shows(own, "In 0 rows. Did you mean “Sent from my iPhone”?")
    page.settles()
    assert page.text("#scores") == plain
    page.find("#phrase").send_keys("courier lost", Keys.ENTER)
    page.shows(f"{own} .finding:last-child", "In 1 row. It pulls toward")
    page.shows(f"{own} .finding:last-child", "Pull")
    page.click("#is-pattern")
    page.find("#phrase").send_keys("(", Keys.ENTER)
    page.find("#toast.refused")
    assert page.value("#phrase") == "("
    page.view("data")
    page.shows("#suspects", MARKUP)
    assert (page.driver.title, page.every("#toast:not(.idle)")) == ("Obverse review", [])


def test_ignore_files_as_editors_save_them_work(page, server):
    (file := server.folder / "ignore.txt").write_text("\ufeff", "utf-8")
    page.open(server, "shortcuts")
    page.click(cure(SIGNATURES[0]))
    page.find("[aria-pressed=true]")
    file.write_text("my  parcel\r\n")
    page.click(cure("my  parcel") + "[aria-pressed=true]")
    page.until(lambda: not file.read_text())


def test_the_status_follows_a_bad_file_until_it_is_mended(page, server):
    page.open(server, "shortcuts")
    page.settles()
    (file := server.folder / "pairs.csv").write_text(
        "text,label,revised,revised_label\na,x,b,login"
    )
    page.shows("#error", "Row 2")
    page.click(cure(SIGNATURES[0]))
    page.find("[aria-pressed=true]")
    page.shows("#activity", "Stopped")
    page.click("nav a[href='#results']")
    page.shows("#activity", "Stopped")
    assert "'x'" in page.text("#error")
    assert "[" not in page.text("#error")
    file.write_text(file.read_text().replace(",x,", ",billing,"))
    page.settles()
    assert not page.every("#error")


def test_a_failed_start_a_corrected_file_and_a_lost_server_are_told(page, tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device", "vectors")

    file = shutil.copy(TICKETS, tmp_path / "in.csv")
    with Server(opened(file, tmp_path / "kept", features="words")) as server:
        with monkeypatch.context() as patch:
            patch.setattr(fitting, "start", fail)
            page.open(server, "data")
            page.shows("#activity", "Stopped")
            assert page.text("#error") == "Cannot use vectors: No space left on device."
            assert "once the fault above is mended" in page.text("#suspects")
        page.click("#retry")
        page.settles()
        write_csv(file, [["text", "label"], *(one for one in ROWS if one[1] != "login")])
        page.shows("#about", "48 rows and 2 labels")
        page.settles()
        assert "login" not in page.text("#counts")
    page.shows("#activity", "No connection")
    page.shows("#error", "does not answer")


def test_labels_with_no_meaning_are_described_on_the_page(page, serve, tmp_path):
    rows = [[text, int(label == "billing")] for text, label in ROWS if label != "login"]
    server = serve(write_csv(tmp_path / "in.csv", [["text", "label"], *rows]))
    page.open(server, "shortcuts")
    page.shows("#findings .badge", "not judged")
    assert "--" not in page.text("#view-shortcuts")
    page.find("#meanings [name='1']").send_keys("about a bill or a payment", Keys.ENTER)
    page.shows("#findings .badge", "likely shortcut")
    page.open(server, "results")
    page.shows("#command", "--describe '1=about a bill or a payment'")


def test_the_dial_shows_ordinary_rows_apart_and_the_saved_model_is_the_commands(
    page, serve, tmp_path, cli, monkeypatch
):
    setting = Session.setting
    monkeypatch.setattr(
        Session,
        "setting",
        lambda self, at=None: setting(self, at) if isinstance(at, float) else Setting(None, "so"),
    )
    server = serve(REVIEWS, pairs=PAIRS, tests=[str(TEST)], encoder=TINY_BERT)
    page.open(server, "results")
    page.shows("#strength-value", "ordinary rows")
    page.settles()
    assert not page.every("#chart .marker")
    monkeypatch.setattr(Session, "setting", setting)
    page.find("#strength").send_keys(Keys.HOME)
    page.shows("#command", "--strength 0.0")
    with server.slowed():
        page.press(*[Keys.RIGHT] * 5)
    page.shows("#command", "--strength 0.25")
    page.settles()
    assert (page.text("#strength-value"), len(page.every("#chart .series"))) == ("0.25", 3)
    assert "--" not in page.text("#verdict") + page.text("#tables") + page.text("#dial")
    page.click("#mended summary")
    assert "old new" in page.text("#mended thead")
    page.find("#save").send_keys(Keys.ENTER)
    page.shows("#saved", "Saved to")
    assert page.focused == "save"
    *words, saved = shlex.split(page.text("#command"))
    assert cli(*words[1:], tmp_path / "again").code == 0
    for name in ("head.safetensors", "model.json"):
        assert (tmp_path / "again" / name).read_bytes() == (tmp_path / saved / name).read_bytes()
    page.resize(400)
    page.driver.get((tmp_path / saved / "report.html").as_uri())
    assert "strength 0.25" in page.text("body")
    assert hidden_sideways(page) == []


def hidden_sideways(page):
    script = """return [...document.querySelectorAll("html, .scroll")]
        .filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.textContent)"""
    return page.driver.execute_script(script)


def test_a_narrow_window_hides_nothing_and_controls_have_names(page, server):
    (server.folder / "ignore.txt").write_text("\n".join(SIGNATURES))
    page.open(server, "results", width=400)
    page.shows("#verdict", "Passed")
    for view in VIEWS:
        page.view(view)
        assert hidden_sideways(page) == []
        assert all(one.accessible_name for one in page.every("a, button, input, select, textarea"))


def test_two_fields_and_many_labels_a_row_work_in_every_view(page, serve, tmp_path):
    def split(text):
        return [" ".join(text.split()[:2]), " ".join(text.split()[2:])]

    def labels(text, label):
        return label + "; question" * ("?" in text)

    header = ["subject", "body", "tags"]
    file = write_csv(tmp_path / "in.csv", [header, *([*split(t), labels(t, y)] for t, y in ROWS)])
    chats = [split(one["text"]) for one in read_csv(CHATS)]
    production = [str(write_csv(tmp_path / "chats.csv", [header[:2], *chats]))]
    columns = {"text": header[:2], "label": "tags", "multi_label": True}
    server = serve(file, production=production, encoder=TINY_BERT, **columns)
    page.open(server, "production")
    assert "subject" in row(page)
    page.click("#skip-row")  # which must not take the next Enter
    page.settles()
    row(page)
    page.press("2414", "4", "1", Keys.ENTER)
    page.shows("#labelled", "1 label")
    row(page)
    page.press(Keys.ENTER)
    page.shows("#estimate", "from 2 labelled rows")
    assert [one["tags"] for one in kept(server, "production.csv")] == ["delivery; question", "[]"]

    page.view("shortcuts")
    page.click(cure("Sent from my iPhone"))
    page.shows("#findings .badge.good", "cured")
    page.find("#try-fields-1").send_keys("Where is my parcel? Sent from my iPhone")
    page.shows(".tried:nth-child(2) s", "Sent from my iPhone")

    page.view("pairs")
    draft(page)
    page.press("k")
    was = {one.get_attribute("value") for one in page.every("#targets :checked")}
    with file.open("a") as more:  # a label that sorts first must not move the ticks
        more.writelines(f"New user,cannot join {n},account\n" for n in range(5))
    page.shows("#targets", "account")
    page.settles()
    assert {one.get_attribute("value") for one in page.every("#targets :checked")} == was
    page.click("#targets [value=question]")
    page.find("#draft-fields-1").send_keys(" Or not")
    page.press_ctrl_enter()
    page.shows("#pair-count", "1 pair")
    [pair] = kept(server, "pairs.csv")
    assert set(pair["revised_label"].split("; ")) == was ^ {"question"}
    assert pair["revised_body"].endswith(" Or not")

    page.view("results")
    page.click("#parts summary")
    page.shows("#parts", "label: question")
    page.view("data")
    page.shows("#counts", "question")
