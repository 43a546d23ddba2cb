"""Checks of what a manager reads: the fix list, the differences, the counts and the charts."""

import json
import re

from playwright.sync_api import Locator, expect

from . import office
from .reader import Reader

SEVERITIES = ["High", "Medium", "Low"]


def figure(reader: Reader, label: str) -> Locator:
    return reader.page.locator(".figures div", has_text=label)


def check_row(reader: Reader, title: str) -> Locator:
    return reader.page.locator(".checks tr", has=reader.page.get_by_text(title, exact=True))


def number(text: str) -> int:
    return int(re.sub(r"\D", "", text))


def check_fix_list_first(reader: Reader, top_json: str) -> None:
    """`top_json` is the result of `findings --top` for the same snapshot."""
    page = reader.page
    expect(page.locator("h2").first).to_have_text("What to fix first")
    expect(page.locator(".lead")).to_be_in_viewport(ratio=1)
    first_card = page.locator("article").first
    expect(first_card).to_be_in_viewport(ratio=1)
    first_fix = json.loads(top_json)["data"][0]
    expect(first_card).to_contain_text(first_fix["asset"])
    expect(first_card).to_contain_text(first_fix["reason"])
    expect(first_card.locator(".advice")).not_to_be_empty()
    badges = page.locator("article .badge").all_text_contents()
    assert badges == sorted(badges, key=SEVERITIES.index), badges


def check_differences(reader: Reader) -> None:
    day = office.DAYS[1]
    lead = reader.page.locator(".lead.better")
    expect(lead).to_have_text(f"Better than on {day}: 2 fewer high findings (1 new, 3 gone).")
    expect(figure(reader, "High").locator(".value")).to_have_text("5")
    expect(figure(reader, "High").locator(".difference.better")).to_have_text("−2")
    expect(figure(reader, "Low").locator(".difference")).to_have_text("no change")
    expect(reader.page.locator(".checks th").last).to_have_text(f"Since {day}")
    desktops = check_row(reader, "Remote desktop and administration")
    expect(desktops.locator(".difference.worse")).to_have_text("+1")
    # A check whose findings have all gone keeps its row.
    databases = check_row(reader, "Databases and caches")
    expect(databases.locator(".value, .difference.better")).to_have_text(["0", "−3"])
    flagged = reader.page.locator("article li", has=reader.page.locator(".flag"))
    expect(flagged).to_contain_text([office.NEW_DESKTOP.host])


def check_differences_since_first_week(reader: Reader) -> None:
    day = office.DAYS[0]
    lead = reader.page.locator(".lead.worse")
    expect(lead).to_have_text(f"Worse than on {day}: 1 more high finding.")
    expect(figure(reader, "Low").locator(".difference.worse")).to_have_text("+2")
    expect(reader.page.locator(".checks th").last).to_have_text(f"Since {day}")
    expect(check_row(reader, "SSH").locator(".difference")).to_have_text("+2")


def check_candidates_beside_counts(reader: Reader, findings_json: str) -> None:
    """`findings_json` is the result of `findings` for the same snapshot."""
    ours, candidates = reader.find("ownership!=candidate"), reader.find("ownership=candidate")
    assert candidates > 1
    assets = figure(reader, "Assets").locator(".value, .aside")
    expect(assets).to_have_text([f"{ours:,}", f"+{candidates} candidates"])
    checks = json.loads(findings_json)["data"]
    assert any(check["candidates"] for check in checks)
    for check in checks:
        shown = check_row(reader, check["title"]).locator(".value, .aside").all_text_contents()
        count, apart = check["count"], check["candidates"]
        assert list(map(number, shown)) == ([count, apart] if apart else [count]), check
    totals = [figure(reader, name).locator(".value").inner_text() for name in SEVERITIES]
    assert sum(map(number, totals)) == sum(check["count"] for check in checks)
    for chart in reader.page.locator(".charts figure").all():
        expect(chart).to_contain_text(re.compile(rf"Left out: .*\b{candidates} candidates"))


def check_charts(reader: Reader) -> None:
    chart = reader.page.locator("figure", has_text="Assets by port")
    ports = {asset.port for asset in office.WEEKS[-1]}
    left_out = len(ports) - chart.locator(".label").count()
    expect(chart.locator("small")).to_have_text(f"Left out: {left_out} rarer values.")
    expect(chart.locator(".label").first).to_have_text("22")
    expect(chart.locator("b").first).to_have_text(str(len(office.SSH)))
    expect(reader.page.locator("figure", has_text="by protocol")).not_to_contain_text("Left out")


def check_chinese(reader: Reader) -> None:
    page = reader.page
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    our_words = [
        "h1, h2, header p, nav a, .lead, .note, dt, figcaption, figure > small",
        ".badge, .amount, .flag, .evidence, .advice, footer a",
        "th, option, output, .controls button",
        '.grid td:first-child, td[data-field="ownership"], td[data-field="evidence"]',
    ]
    for selector in ", ".join(our_words).split(", "):
        texts = page.locator(selector).all_text_contents()
        assert texts, selector
        for text in texts:
            assert re.search(r"[\u4e00-\u9fff]", text), (selector, text)
    english = r"\b(confirmed|linked|candidate|high|medium|low|new|gone|changed)\b|\b(ip|title):"
    for heading in ("变化", "资产"):
        text = reader.section(heading).locator("tbody").inner_text()
        assert text and not re.search(english, text), re.search(english, text)
    reader.filter.fill("协议=rdp 归属=关联")
    assert set(reader.column("protocol")) == {"rdp"}
    assert set(reader.column("ownership")) == {"关联"}
    assert all("远程桌面" in checks for checks in reader.column("check"))
