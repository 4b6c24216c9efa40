"""The system's Chromium, driven headless, for the console's tests and its benchmark."""

import math
import shutil
import time
from contextlib import closing, contextmanager

from helpers import wait_for
from playwright.sync_api import expect, sync_playwright

LAPTOP, TABLET = {"width": 1366, "height": 768}, {"width": 820, "height": 1100}
PATIENCE_MS = 60_000
# Lenient, since Chromium shares the cores. A stick that only times out would then stay pushed for two seconds.
BESIDE_CHROMIUM = ["safety.state_timeout=2", "safety.command_timeout=0.5", "camera.timeout=2", "teleop.timeout=2"]


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert path, "These tests need Chromium, which `make test` installs: sudo apt-get install chromium"
    expect.set_options(timeout=PATIENCE_MS)
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as driver, closing(driver.chromium.launch(executable_path=path, args=flags)) as browser:
        yield browser


@contextmanager
def new_page(browser, viewport=LAPTOP):
    """A page that must not throw, break its content security policy, or ask another host for anything."""
    faults = []
    with closing(browser.new_context(viewport=viewport)) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda ask: ask.url.startswith("http://127.0.0.1:") or faults.append(ask.url))
        yield page
    assert not faults


def console_url(command):
    return command.wait_for_log(r"Console: (\S+)\n", 180)[1]


def shows(page, title):
    expect(page.locator("#control-title")).to_have_text(title)


def keep(press, done):
    """The page lets go of everything in a stall, so an input is made anew now and then, until `done`."""
    pressed_at = [-math.inf]

    def pressing():
        if time.monotonic() - pressed_at[0] > 3:
            pressed_at[0] = time.monotonic()
            press()
        return done()

    wait_for(pressing)


def hold(page, keys, done):
    """Press keys until `done`, and leave them down."""
    keep(lambda: [(page.keyboard.up(key), page.keyboard.down(key)) for key in keys], done)
