"""Headless Chromium, and a server for it whose answers can be held up."""

import asyncio
import os
import shutil
import socket
import threading
from contextlib import contextmanager

import uvicorn
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from obverse.review.server import HOST, make_app


class Server:
    """Serves a review from a thread. An action waits for as long as `is_slow` is set."""

    def __init__(self, review):
        self.review, self.folder, self.is_slow = review, review.job.folder, False
        self._listener = socket.create_server((HOST, 0))
        port = self._listener.getsockname()[1]
        self.url, app = f"http://{HOST}:{port}/?token=secret", make_app(review, port, "secret")

        async def held_up(scope, receive, send):
            while self.is_slow and b"action=" in scope.get("query_string", b""):
                await asyncio.sleep(0.02)
            await app(scope, receive, send)

        self._server = uvicorn.Server(uvicorn.Config(held_up, log_level="warning"))
        self._thread = threading.Thread(target=self._server.run, args=[[self._listener]])

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.is_slow, self._server.should_exit = False, True
        self._thread.join()

    @contextmanager
    def slowed(self):
        self.is_slow = True
        try:
            yield
        finally:
            self.is_slow = False


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or shutil.which("google-chrome")
    quiet = "disable-background-networking disable-component-update disable-sync disable-quic"
    for flag in f"headless disable-gpu no-first-run disable-dev-shm-usage {quiet}".split():
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root otherwise
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, server, view, width=1300):
        """In a new tab, which has nothing kept."""
        self.driver.switch_to.new_window("tab")
        self.resize(width)
        self.driver.get(f"{server.url}#{view}")
        return self.driver.current_window_handle

    def close_tabs(self):
        first, *others = self.driver.window_handles
        for tab in others:
            self.driver.switch_to.window(tab)
            self.driver.close()
        self.driver.switch_to.window(first)

    def resize(self, width, height=1000):
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)

    def every(self, selector):
        script = """return [...document.querySelectorAll(arguments[0])]
            .filter((one) => one.checkVisibility({visibilityProperty: true}))"""
        return self.driver.execute_script(script, selector)

    def find(self, selector):
        return self.until(lambda: self.every(selector), selector)[0]

    def text(self, selector):
        return self.until(lambda: [self.find(selector).text])[0]

    def value(self, selector):
        return self.find(selector).get_property("value")

    def until(self, condition, what=""):
        wait = WebDriverWait(self.driver, 180, 0.15, [StaleElementReferenceException])
        return wait.until(lambda _: condition(), what)

    def shows(self, selector, text):
        self.until(lambda: text in self.text(selector), f"{text!r} in {selector}")

    def settles(self):
        self.shows("#activity", "Up to date")

    def click(self, selector):
        self.until(lambda: self.find(selector).click() or True)

    def double_click(self, selector, between=lambda: None):
        """Two clicks at one place. The system calls them a double click, however slow."""
        script = """arguments[0].scrollIntoView({block: "center"});
            const box = arguments[0].getBoundingClientRect();
            return {x: box.x + box.width / 2, y: box.y + box.height / 2}"""
        place = self.driver.execute_script(script, self.find(selector)) | {"button": "left"}
        for count in (1, 2):
            for kind in ("mousePressed", "mouseReleased"):
                event = place | {"type": kind, "clickCount": count}
                self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)
            if count == 1:
                between()

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def press_ctrl_enter(self):
        keys = ActionChains(self.driver).key_down(Keys.CONTROL).send_keys(Keys.ENTER)
        keys.key_up(Keys.CONTROL).perform()

    def view(self, name):
        self.click(f"nav a[href='#{name}']")
        self.find(f"#view-{name}")
        self.settles()

    @property
    def focused(self):
        return self.driver.switch_to.active_element.get_attribute("id")
