"""An inventory of three weeks, small enough that each figure in its report can be counted by hand."""

from .home import Asset, Home

NAME = "office"
DAYS = ["2025-03-03", "2025-03-10", "2025-03-17"]

# In their natural order, which is not that of their text.
IPV6 = ["2001:db8::2", "2001:db8::a", "2001:db8::10", "2001:db8:0:1:aaaa:bbbb:cccc:dddd"]

LONG_NAME = "a-rather-long-name-of-a-service.in-a-department.of-a-region.example.com"


def service(ip: str, port: int, protocol: str) -> Asset:
    return Asset(f"[{ip}]:{port}" if ":" in ip else f"{ip}:{port}", ip, port, protocol)


def site(name: str, ip: str, port: int = 443, title: str = "Shop", server: str = "") -> Asset:
    return Asset(f"https://{name}:{port}", ip, port, "https", title, server)


SSH = [service(f"192.0.2.{n}", 22, "ssh") for n in range(1, 71)]
SITES = [
    # Three names share an address that begins many others.
    *(site(f"web{n}.example.com", "192.0.2.1") for n in (1, 2, 10)),
    # A search for text would take these for `22`, `web1.example.com:443` or `192.0.2.1`.
    site("web1.example.com", "198.51.100.22", 4430, "Room 22"),
    site("oldweb1.example.com", "198.51.100.7", title="Moved from 192.0.2.1"),
    site(LONG_NAME, "198.51.100.8", 18443, server="nginx/1.14.0"),
    *(site(f"app{n}.example.com", "198.51.100.9", 8220 + n) for n in range(5)),
]
STEADY = [*SSH, *SITES, *(service(ip, 13389, "rdp") for ip in IPV6)]
DATABASES = [service(f"203.0.113.{n}", 3306, "mysql") for n in (1, 2, 3)]
NEW_DESKTOP = service("203.0.113.9", 3389, "rdp")

# The last week has more high findings than the first, and fewer than the second.
WEEKS = [STEADY[2:], [*STEADY, *DATABASES], [*STEADY, NEW_DESKTOP]]


def load(home: Home) -> None:
    for day, assets in zip(DAYS, WEEKS, strict=True):
        home.load(NAME, assets, "--taken", day)
