"""Opens inventories' reports in headless Chromium, and uses them as a reader would.

Usage: python scripts/report_page.py PATH_TO_FOFA_MCP
"""

import sys
import tempfile
from ipaddress import IPv6Address
from pathlib import Path

import browser
from playwright.sync_api import BrowserContext, expect
from report_checks import files, layout, logbook, office, summary, table
from report_checks.home import Asset, Home
from report_checks.reader import reading

# Enough for figures of five digits.
MANY_ASSETS = 12_000


def check_demo(home: Home, window: BrowserContext) -> None:
    home.run("collect", "acme", "example.com")
    home.run("collect", "acme", day=7)
    top = home.run("findings", "acme", "--top", "1", "--json", day=7)
    findings = home.run("findings", "acme", "--json", day=7)
    with reading(window, home.report("acme", "en.html", day=7)) as reader:
        summary.check_fix_list_first(reader, top)
        summary.check_candidates_beside_counts(reader, findings)
        table.check_every_link(reader)
        layout.check_fits(reader)
    with reading(window, home.report("acme", "zh.html", "--lang", "zh", day=7)) as reader:
        summary.check_chinese(reader)
        layout.check_fits(reader)


def check_office(home: Home, window: BrowserContext) -> None:
    office.load(home)
    report = home.report(office.NAME, "office.html")
    with reading(window, report) as reader:
        summary.check_differences(reader)
        summary.check_charts(reader)
        logbook.check_over_time(reader)
        logbook.check_unmarked(reader)
        layout.check_print(reader)
        layout.check_fits(reader)
        table.check_finding_to_assets(reader)
        table.check_address_to_names(reader)
        table.check_filter(reader)
        table.check_every_link(reader)
        table.check_chosen_column_survives(reader)
        table.check_order(reader)
    since = home.report(office.NAME, "since.html", "--since", "2025-03-04")
    with reading(window, since) as reader:
        summary.check_differences_since_first_week(reader)
    files.check_findings_sheet(home)
    files.check_lists(home)

    logbook.mark(home)
    with reading(window, home.report(office.NAME, "marked.html")) as reader:
        layout.check_fits(reader)
        logbook.check_set_aside(reader)
        logbook.check_owners(reader)
    logbook.check_sheet(home)


def check_many_assets(home: Home, window: BrowserContext) -> None:
    first = IPv6Address("2001:db8::1")
    assets = [
        Asset(f"h{n}.example.com", str(first + n), 22, "ssh", f"Page {n}")
        for n in range(MANY_ASSETS)
    ]
    home.load("many", assets[:1])
    home.load("many", assets)
    with reading(window, home.report("many", "many.html")) as reader:
        low = summary.figure(reader, "Low").locator(".value, .difference")
        expect(low).to_have_text([f"{MANY_ASSETS:,}", f"+{MANY_ASSETS - 1:,}"])
        layout.check_fits(reader)
        assert reader.total() == MANY_ASSETS
        reader.sort_by("title")
        reader.sort_by("title")
        assert reader.column("title")[0] == f"Page {MANY_ASSETS - 1}"
        reader.find("h3141.")
        assert reader.column("title") == ["Page 3141"]


def check_hostile_titles(home: Home) -> None:
    name, titles = browser.HOSTILE_TEXTS[2], browser.HOSTILE_TEXTS
    # Two snapshots, so that the titles stand among the changes too.
    for shift in (1, 0):
        shifted = enumerate(titles[shift:] + titles[:shift])
        assets = [
            Asset(f"h{n}.example.com", f"192.0.2.{n}", 443, "https", title, org=title)
            for n, title in shifted
        ]
        # A card quotes the title of a directory listing.
        listing = f"Index of /{titles[1]}"
        home.load(name, [*assets, Asset("list.example.com", "192.0.2.99", 80, "http", listing)])
    report = home.report(name, "hostile.html")
    # The escaping must hold by itself, so the second pass has no content security policy.
    for bypass_csp in (False, True):
        with browser.window(bypass_csp=bypass_csp) as window, reading(window, report) as reader:
            assert reader.column("title") == [listing, *titles], reader.column("title")
            expect(reader.page.locator("h1")).to_contain_text(name)
            expect(reader.page.locator("article")).to_contain_text(listing)
            expect(reader.section("Changes")).to_contain_text(titles[0])
            # A link from someone else can put any text into the filter.
            reader.filter.fill(titles[2])
            reader.page.reload()
            expect(reader.filter).to_have_value(titles[2])
            reader.filter.clear()
            browser.check_inert(reader.page)


def main(executable: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Home(executable, Path(folder))
        with browser.window() as window:
            check_demo(home, window)
            check_office(home, window)
            check_many_assets(home, window)
        check_hostile_titles(home)
    print("The report leads with what to fix, filters, sorts and prints, and runs no title")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
