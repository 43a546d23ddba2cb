"""Checks of the reports that are not pages."""

import openpyxl

from . import office
from .home import Home


def check_findings_sheet(home: Home) -> None:
    workbook = openpyxl.load_workbook(home.report(office.NAME, "office.xlsx"))
    header, *rows = workbook["By asset"].iter_rows(values_only=True)
    places = [header.index(name) for name in ("Severity", "Check", "ip", "port")]
    found = sorted(tuple(str(row[place]) for place in places) for row in rows)
    checks = {"ssh": ("Low", "ssh"), "rdp": ("High", "remote-desktop")}
    expected = [("Medium", "end-of-life", "198.51.100.8", "18443")]
    for asset in office.WEEKS[-1]:
        if asset.protocol in checks:
            expected.append((*checks[asset.protocol], asset.ip, str(asset.port)))
    assert found == sorted(expected), found


def check_lists(home: Home) -> None:
    urls = home.report(office.NAME, "urls.txt").read_text().splitlines()
    assert sorted(urls) == sorted(site.host.removesuffix(":443") for site in office.SITES), urls
    addresses = home.report(office.NAME, "addresses.txt", "--fields", "ip").read_text().splitlines()
    assert sorted(addresses) == sorted({asset.ip for asset in office.WEEKS[-1]}), addresses
