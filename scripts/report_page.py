"""Opens inventories' reports in headless Chromium, and uses them as a reader would.

Usage: python scripts/report_page.py PATH_TO_FOFA_MCP [FOLDER_FOR_SCREENSHOTS]
"""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import browser
from playwright.sync_api import Page, expect

PAGE_ROWS = 50
MANY_ASSETS = 50_000


class Home:
    def __init__(self, executable: str, folder: Path) -> None:
        self.executable, self.folder = executable, folder

    def run(self, *arguments: str, day: int = 0) -> None:
        environment = {"PATH": os.environ["PATH"], "FOFA_HOME": str(self.folder)}
        environment |= {"FOFA_DEMO_DAY": str(day), "FOFA_GUEST_TIMEOUT_SEC": "60"}
        command = [self.executable, "--demo", "inventory", *arguments]
        ended = subprocess.run(
            command, check=False, env=environment, capture_output=True, text=True
        )
        assert ended.returncode == 0, ended.stderr

    def load(self, name: str, rows: list[list[str]]) -> None:
        file = self.folder / "rows.csv"
        with file.open("w", encoding="utf-8", newline="") as lines:
            csv.writer(lines).writerows([["host", "port", "title", "org"], *rows])
        self.run("import", name, str(file))

    def report(self, name: str, language: str = "en", day: int = 0) -> str:
        file = self.folder / "report.html"
        self.run("report", name, "-o", str(file), "--force", "--lang", language, day=day)
        return file.as_uri()


def open_alone(page: Page, url: str) -> list[str]:
    """Gives a list that any other request, and any complaint of the browser's, is added to."""
    events: list[str] = []
    page.on("request", lambda sent: events.append(sent.url) if sent.url != url else None)
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    page.goto(url)
    return events


def column(page: Page, name: str) -> list[str]:
    place = page.locator("#assets th").all_text_contents().index(name) + 1
    return page.locator(f"#assets td:nth-child({place})").all_text_contents()


def check_demo(home: Home, screenshots: Path | None) -> None:
    home.run("collect", "acme", "example.com")
    home.run("collect", "acme", day=7)
    with browser.page() as page:
        for language, finding in [("en", "Remote desktop"), ("zh", "远程桌面")]:
            events = open_alone(page, home.report("acme", language, day=7))
            expect(page.locator("article", has_text=finding)).to_be_visible()
            for width in (browser.NARROW, browser.WIDE):
                browser.check_fits(page, width)
                if screenshots:
                    page.screenshot(path=screenshots / f"{language}-{width}.png", full_page=True)

            first_page = column(page, "host")
            page.locator("#next").click()
            assert len(first_page) == PAGE_ROWS and column(page, "host") != first_page
            for is_descending in (False, True):
                page.locator("#assets th", has_text="port").click()
                ports = [int(port) for port in column(page, "port")]
                assert ports == sorted(ports, reverse=is_descending), ports
            assert ports[0] > 9999, "ports sort as text"
            page.locator("#assets input").fill("RDP linked")
            assert set(column(page, "protocol")) == {"rdp"}
            assert set(column(page, "ownership")) == {"linked"}
            assert not events, events


def check_hostile_titles(home: Home) -> None:
    name, titles = browser.HOSTILE_TEXTS[2], browser.HOSTILE_TEXTS
    # Two snapshots, so that the titles stand among the changes too.
    for shift in (1, 0):
        shifted = enumerate(titles[shift:] + titles[:shift])
        home.load(name, [[f"h{n}.example.com", "443", title, title] for n, title in shifted])
    # The escaping must hold by itself, so the second pass has no content security policy.
    for bypass_csp in (False, True):
        with browser.page(bypass_csp=bypass_csp) as page:
            events = open_alone(page, home.report(name))
            assert column(page, "title") == titles, column(page, "title")
            expect(page.locator("h1")).to_contain_text(name)
            browser.check_inert(page)
            assert not events, events


def check_many_assets(home: Home) -> None:
    rows = [[f"h{n}.example.com", "443", f"Page {n}", "Example"] for n in range(MANY_ASSETS)]
    home.load("many", rows)
    with browser.page() as page:
        open_alone(page, home.report("many"))
        expect(page.locator("#assets output")).to_have_text(f"1–{PAGE_ROWS} of {MANY_ASSETS:,}")
        page.locator("#assets th", has_text="title").dblclick()
        assert column(page, "title")[0] == f"Page {MANY_ASSETS - 1}"
        page.locator("#assets input").fill("h31415.")
        assert column(page, "title") == ["Page 31415"]


def main(executable: str, screenshots: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(executable, Path(folder))
        check_demo(home, Path(screenshots) if screenshots else None)
        check_hostile_titles(home)
        check_many_assets(home)
    print("The report filters and sorts, makes no request, and runs no title")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
