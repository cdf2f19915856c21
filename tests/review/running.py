"""`obverse review` as a real process, and headless Chromium."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def reviewing(*arguments):
    """Yields the page's URL. The server is then killed, with no chance to tidy up."""
    command = [sys.executable, "-m", "obverse", "review", "--no-browser", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


@contextmanager
def chromium():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or shutil.which("google-chrome")
    quiet = "disable-background-networking disable-component-update disable-sync disable-quic"
    for flag in [
        "headless",
        "disable-gpu",
        "no-first-run",
        "disable-dev-shm-usage",
        *quiet.split(),
    ]:
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root otherwise
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver
