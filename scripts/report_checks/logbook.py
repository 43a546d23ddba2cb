"""Checks of what a report takes from the logbook: the counts over time, marks and owners."""

import openpyxl
from playwright.sync_api import expect

from . import office, summary
from .home import Home
from .reader import Reader

OWNER = "Desktop <b>team</b>"
REASON = "The <i>bastion</i>"
ACCEPTED, FOREIGN = office.SSH[:2]


def mark(home: Home) -> None:
    accept = ("--accept", "ssh", "--until", "2099-01-01", "--reason", REASON)
    home.run("mark", office.NAME, f'ip="{ACCEPTED.ip}" && port="22"', *accept)
    home.run("mark", office.NAME, f'ip="{FOREIGN.ip}"', "--not-ours")
    home.run("mark", office.NAME, 'protocol="rdp"', "--owner", OWNER)


def check_over_time(reader: Reader) -> None:
    section = reader.section("Over time")
    titles = [*(f"{severity} findings" for severity in summary.SEVERITIES), "Assets"]
    expect(section.locator("figcaption")).to_have_text(titles)
    for title, counts in (("High findings", [4, 7, 5]), ("Assets", map(len, office.WEEKS))):
        dots = section.locator("figure", has_text=title).locator("path title")
        readings = [f"{day}: {count}" for day, count in zip(office.DAYS, counts, strict=True)]
        assert dots.all_text_contents() == readings, dots.all_text_contents()
    high = section.locator("figure.high")
    expect(high.locator(".ends b")).to_have_text(["4", "5"])
    # The drawing's y runs downwards, and the second week is the peak.
    points = (high.locator("polyline").get_attribute("points") or "").split()
    first, second, third = (float(point.split(",")[1]) for point in points)
    assert second < third < first, points


def check_unmarked(reader: Reader) -> None:
    expect(reader.section("Set aside")).to_have_count(0)
    assert not reader.column("owner")


def check_set_aside(reader: Reader) -> None:
    sentence = "Set aside, and in no count: 1 accepted finding, 1 asset marked as not ours."
    expect(reader.section("What to fix first")).to_contain_text(sentence)
    expect(summary.figure(reader, "Low").locator(".value")).to_have_text(str(len(office.SSH) - 2))
    rows = reader.section("Set aside").locator("tbody tr")
    expect(rows).to_contain_text([FOREIGN.host, ACCEPTED.host])
    expect(rows.last).to_contain_text("ssh accepted until 2099-01-01")
    expect(rows.last).to_contain_text(REASON)
    assert (reader.find(FOREIGN.host), reader.find(ACCEPTED.host)) == (0, 1)


def check_owners(reader: Reader) -> None:
    expect(reader.page.locator("article").first).to_contain_text(OWNER)
    assert reader.find(f'owner="{OWNER}"') == len(office.IPV6) + 1
    assert set(reader.column("protocol")) == {"rdp"}
    assert set(reader.column("owner")) == {OWNER}
    reader.find("22")
    assert set(reader.column("owner")) == {""}


def check_sheet(home: Home) -> None:
    workbook = openpyxl.load_workbook(home.report(office.NAME, "marked.xlsx"))
    header, *rows = workbook["Set aside"].iter_rows(values_only=True)
    assert [row[header.index("Assets")] for row in rows] == [FOREIGN.host, ACCEPTED.host], rows
