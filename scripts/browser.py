"""Headless Chromium, for the checks of our pages."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import BrowserContext, Page, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome")
WIDE, NARROW = 1280, 390

# Each would set `window.ran`, or load something, if it were taken for markup.
HOSTILE_TEXTS = [
    "<script>window.ran=1</script>",
    "</script><script>window.ran=1</script>",
    "<img src=x onerror=window.ran=1>",
    '"><svg onload=window.ran=1>',
    "<!--<script>",
    "<iframe src=http://192.0.2.1/>",
    "<style>@import '//192.0.2.1/';</style>",
    "&lt;b&gt; ${window.ran=1} {total}",
]


@contextmanager
def window(*, bypass_csp: bool = False) -> Iterator[BrowserContext]:
    executable = next(filter(None, map(shutil.which, NAMES)), None)
    assert executable, f"none of {', '.join(NAMES)} is on the path"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable) as browser,
    ):
        yield browser.new_context(
            viewport={"width": WIDE, "height": 900}, bypass_csp=bypass_csp, ignore_https_errors=True
        )


@contextmanager
def page(*, bypass_csp: bool = False) -> Iterator[Page]:
    with window(bypass_csp=bypass_csp) as opened:
        yield opened.new_page()


def check_inert(page: Page) -> None:
    assert page.evaluate("window.ran") is None, "a stranger's text has run"
    assert page.locator("img, iframe, [onload], body style").count() == 0


def check_fits(page: Page, width: int) -> None:
    """Only tables may scroll sideways, never the page."""
    page.set_viewport_size({"width": width, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
