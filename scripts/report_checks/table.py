"""Checks of the table of assets: the links into it, its filter and its order."""

from playwright.sync_api import expect

from . import office
from .reader import PAGE_ROWS, Reader


def check_finding_to_assets(reader: Reader) -> None:
    page = reader.page
    link = page.locator("article", has_text="SSH").locator("footer a")
    link.click()
    expect(reader.filter).to_be_in_viewport()
    hosts = reader.column("host")
    assert len(hosts) == PAGE_ROWS
    page.locator("#next").click()
    assert hosts + reader.column("host") == [asset.host for asset in office.SSH]

    page.go_back()
    expect(reader.filter).to_have_value("")
    expect(link).to_be_in_viewport()
    page.locator(".checks").get_by_role("link", name="Remote desktop").click()
    assert reader.column("protocol") == ["rdp"] * (len(office.IPV6) + 1)


def check_every_link(reader: Reader) -> None:
    """Each asset is found as a card writes it, and each finding has assets."""
    links = reader.page.locator("article a, .checks a")
    totals = links.evaluate_all(
        """links => links.map(link => {
            link.click();
            return [link.hash, document.querySelectorAll("#assets tbody tr").length];
        })"""
    )
    assert totals and all(total > 0 for _, total in totals), totals


def check_address_to_names(reader: Reader) -> None:
    reader.find("web10")
    reader.page.locator("#assets").get_by_role("link", name="192.0.2.1", exact=True).click()
    names = [host for host in reader.column("host") if "example.com" in host]
    assert [name.split("//")[-1].split(".")[0] for name in names] == ["web1", "web2", "web10"]
    reader.page.go_back()
    expect(reader.filter).to_have_value("web10")
    assert reader.total() == 1


def check_filter(reader: Reader) -> None:
    everything = len(office.WEEKS[-1])
    totals = {
        "22": len(office.SSH),
        "port=443": 4,
        "port!=22": everything - len(office.SSH),
        "192.0.2.1": 4,
        "192.0.2.1 22": 1,
        "192.0.2.1:22": 1,
        "192.0.2.16/28": 16,
        "ip=203.0.113.0/24": 1,
        "2001:DB8:0::A": 1,
        "2001:db8::/64": 3,
        "[2001:db8::10]:13389": 1,
        "web1.example.com:443": 1,
        "*.example.com:443": 4,
        'title="room 22"': 1,
        "software=nginx": 1,
        "severity=high RDP": 5,
        "192.0.2.0/99": 0,
        '"(': 0,
        "": everything,
    }
    found = {text: reader.find(text) for text in totals}
    assert found == totals, found


def check_chosen_column_survives(reader: Reader) -> None:
    page = reader.page
    chosen = page.locator("#assets select")
    chosen.select_option("title")
    assert reader.find("22") == 1
    page.goto("about:blank")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(reader.filter).to_have_value("22")
        expect(chosen).to_have_value("title")
        assert reader.column("title") == ["Room 22"]
    chosen.select_option("")


def check_order(reader: Reader) -> None:
    reader.find("")
    assert reader.column("severity")[:7] == [*["high"] * 5, "medium", "low"]
    reader.find("2001:db8::/32")
    assert reader.column("ip") == office.IPV6
    for addresses in (office.IPV6, office.IPV6[::-1]):
        reader.sort_by("ip")
        assert reader.column("ip") == addresses
    reader.find("port!=22")
    for is_descending in (False, True):
        reader.sort_by("port")
        ports = [int(port) for port in reader.column("port")]
        assert ports == sorted(ports, reverse=is_descending), ports
    reader.sort_by("severity")
    assert list(dict.fromkeys(reader.column("severity"))) == ["high", "medium", ""]
