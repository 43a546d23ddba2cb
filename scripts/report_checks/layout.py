"""Checks of the page on a phone and on paper."""

import io
import re

import browser
import pypdf

from . import office
from .reader import Reader

SMALLEST_PHONE = 320

# Gives the figures that wrap, or reach past their boxes.
UNFIT_FIGURES = """figures => figures.filter(figure => {
    const box = figure.closest(".figures div, .scroll, figure").getBoundingClientRect();
    return figure.getClientRects().length !== 1 || figure.getBoundingClientRect().right > box.right;
}).map(figure => figure.textContent)"""


def check_fits(reader: Reader) -> None:
    for width in (SMALLEST_PHONE, browser.NARROW, browser.WIDE):
        browser.check_fits(reader.page, width)
        figures = reader.page.locator(".value, .aside, .difference, .bars b, .ends b")
        unfit = figures.evaluate_all(UNFIT_FIGURES)
        assert not unfit, (width, unfit)


def check_print(reader: Reader) -> None:
    pdf = pypdf.PdfReader(io.BytesIO(reader.page.pdf(format="A4", prefer_css_page_size=True)))
    sheets = [sheet.extract_text() for sheet in pdf.pages]
    total = len(office.WEEKS[-1])
    first = next(n for n, sheet in enumerate(sheets) if f"1–{total} of {total}" in sheet)
    table = sheets[first:]
    assert len(table) > 1
    for sheet in table:
        assert re.search(r"host\s*ip\s*port\s*protocol.*evidence", sheet), sheet

    # A break within an address or a port would put a line's end into it.
    table_text, cards_text = "\n".join(table), "\n".join(sheets[:first])
    for asset in office.WEEKS[-1]:
        place = f":{asset.port}" if "example.com" in asset.host else asset.host
        assert asset.port == 443 or place in table_text, asset
        cells = rf"{re.escape(asset.ip)}\s*{asset.port}\s*{asset.protocol}"
        assert re.search(cells, table_text), asset
    for place in reader.page.locator("article code").all_text_contents():
        unbroken = place[place.rindex(":") :] if "example.com" in place else place
        assert unbroken in cards_text, place
