"""What a reader does with a report's page."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import BrowserContext, Locator, Page

PAGE_ROWS = 50


class Reader:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.filter = page.locator("#assets input")

    def section(self, heading: str) -> Locator:
        title = self.page.get_by_role("heading", name=heading, exact=True)
        return self.page.locator("section", has=title)

    def column(self, field: str) -> list[str]:
        """The cells on the table's current page."""
        return self.page.locator(f'#assets td[data-field="{field}"]').all_text_contents()

    def total(self) -> int:
        """The number of assets that pass the filter, in an English report."""
        position = self.page.locator("#assets output").inner_text()
        return int(position.split(" of ")[1].replace(",", ""))

    def find(self, text: str) -> int:
        self.filter.fill(text)
        return self.total()

    def sort_by(self, heading: str) -> None:
        self.page.locator("#assets th").get_by_text(heading, exact=True).click()


@contextmanager
def reading(window: BrowserContext, report: Path) -> Iterator[Reader]:
    """Opens a report, and fails on any other request and any complaint of the browser's."""
    url = report.as_uri()
    events: list[str] = []
    tab = window.new_page()
    tab.on("request", lambda sent: events.append(sent.url) if sent.url != url else None)
    tab.on("console", lambda message: events.append(message.text))
    tab.on("pageerror", lambda error: events.append(error.message))
    tab.goto(url)
    yield Reader(tab)
    tab.close()
    assert not events, events
