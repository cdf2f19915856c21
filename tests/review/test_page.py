"""The review page in a browser, against the real server. Each test builds on those before it."""

import shlex

import pytest
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from tests.review.running import chromium, reviewing
from tests.samples import ROOT, read_csv, write_csv

pytestmark = pytest.mark.services

MARKUP = "<img src=x onerror=document.title='broken'>"
HEBREW = "החבילה שלי לא הגיעה"
TEST = ROOT / "examples" / "tickets-test.csv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("review")


@pytest.fixture(scope="module")
def flags(folder):
    rows = [list(row.values()) for row in read_csv(ROOT / "examples" / "tickets.csv")]
    wrong = [f"{MARKUP} My parcel is late and the courier lost it. Sent from my iPhone", "billing"]
    file = write_csv(folder / "in.csv", [["text", "label"], *rows, wrong, [HEBREW, "delivery"]])
    return file, "--dir", folder / "kept", "--test", TEST, "--group", "signature"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.until(
            lambda: [
                one
                for one in self.driver.find_elements("css selector", selector)
                if one.is_displayed()
            ]
        )[0]

    def until(self, condition):
        wait = WebDriverWait(self.driver, 180, 0.1, [StaleElementReferenceException])
        return wait.until(lambda _: condition())

    def shows(self, selector, text):
        self.until(lambda: text in self.find(selector).text)

    def click(self, selector):
        self.until(lambda: self.find(selector).click() or True)

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def view(self, name):
        self.click(f"nav a[href='#{name}']")
        self.find(f"#view-{name}")


@pytest.fixture(scope="module")
def page(flags):
    with reviewing(*flags) as url, chromium() as driver:
        driver.set_window_size(1300, 1000)
        driver.get(url)
        yield Page(driver)


def test_shortcuts_are_listed_and_ignoring_them_changes_a_prediction(page, folder):
    signatures = (ROOT / "examples" / "signatures.txt").read_text().splitlines()
    for phrase in signatures:
        page.click(f"button[aria-label='Ignore: {phrase}']")
        page.find(f"button[aria-label='Ignore: {phrase}'][aria-pressed=true]")
    assert (folder / "kept" / "ignore.txt").read_text().splitlines() == signatures
    page.shows("#activity", "Up to date")
    page.find("#try-fields textarea").send_keys("I was charged twice. Sent from my iPhone")
    page.shows("#tried > :last-child p", "billing")
    page.shows("#tried > :first-child p", "delivery")
    page.find("#phrase").send_keys(MARKUP, Keys.ENTER)
    page.shows("#own-phrases", MARKUP)
    page.click("#own-phrases button")
    page.until(lambda: MARKUP not in (folder / "kept" / "ignore.txt").read_text())


def test_pairs_are_accepted_edited_skipped_and_undone_by_keyboard(page, folder):
    page.view("pairs")
    first = page.find("#draft-marks").text
    page.find("#draft-marks ins")
    page.press("s")
    page.until(lambda: page.find("#draft-marks").text != first)
    page.press("u")
    page.until(lambda: page.find("#draft-marks").text == first)
    page.press("aaaaa")
    page.shows("#pair-count", "5 pairs")
    page.press("u")
    page.shows("#pair-count", "4 pairs")
    page.press("k")
    page.shows("#draft-note", "what should not matter")
    page.press("e")
    page.until(lambda: page.driver.switch_to.active_element.tag_name == "textarea")
    page.press(" Thanks as usual")
    page.shows("#draft-marks", "Thanks as usual")
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(
        Keys.CONTROL
    ).perform()
    page.shows("#pair-count", "5 pairs")
    pairs = read_csv(folder / "kept" / "pairs.csv")
    assert [pair["label"] == pair["revised_label"] for pair in pairs] == [False] * 4 + [True]
    assert "Thanks as usual" in pairs[-1]["revised"]


def test_the_saved_model_and_the_figures_are_those_of_the_train_command(page, folder, cli):
    page.view("results")
    page.shows("#activity", "Up to date")
    page.shows("#tables", "By group")
    page.until(lambda: page.find("#chart").get_property("naturalWidth") > 100)
    page.find("#strength").send_keys(Keys.HOME, *[Keys.RIGHT] * 5)
    page.shows("#command", "--strength 0.25")
    page.click("#mended summary")
    page.shows("#mended table", "tickets-test.csv")
    page.click("#save")
    page.shows("#saved", "Saved to")
    *words, saved = shlex.split(page.find("#command").text)
    done = cli(*words[1:], folder / "again")
    assert page.find("#verdict p").text in " ".join(done.out.split())
    for name in ("head.safetensors", "model.json"):
        assert (folder / "again" / name).read_bytes() == (folder / saved / name).read_bytes()


def test_users_text_stays_text_and_nothing_breaks_the_policy(page):
    page.view("data")
    page.shows("#suspects", MARKUP)
    assert page.driver.title == "Obverse review"
    assert [entry["message"] for entry in page.driver.get_log("browser")] == []


@pytest.mark.parametrize("view", ["shortcuts", "pairs", "results", "data"])
def test_a_narrow_window_needs_no_sideways_scrolling_and_controls_have_names(page, view):
    size = {"width": 400, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    page.view(view)
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 400

    def names():  # asked again if new figures redraw the view meanwhile
        controls = page.driver.find_elements("css selector", "a, button, input, select, textarea")
        return [one.accessible_name for one in controls if one.is_displayed()]

    page.until(lambda: (found := names()) and all(found))


def test_a_reload_loses_nothing(page):
    page.driver.refresh()
    page.view("pairs")
    page.shows("#pair-count", "5 pairs")
