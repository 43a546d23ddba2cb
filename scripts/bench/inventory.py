"""Times inventories of 100,000 and 1,000,000 assets, and pandas on the same question.

Usage, on Linux: python scripts/bench/inventory.py target/dist/fofa-mcp
"""

import base64
import itertools
import json
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import stand_in
from command import RIVALS, Run, rivals_python, run

SMALL, LARGE = 100_000, 1_000_000
RUNS = 5
MIN_SPEEDUP = 5
MAX_PEAK_MB = 100
# Ten times the assets, with room for noise and for sorting. Anything quadratic is far above it.
MAX_GROWTH = 14

# The fields to group by, each with its `where`, if it has one.
QUESTIONS: dict[str, list[str]] = {"country": ['port="8443" || title="admin"'], "software": []}
COUNTRIES = ("US", "CN", "DE", "SG", "JP", "BR", "IN")
# Between the two snapshots, one asset in this many moves to another port.
MOVED_EVERY = 1000

# Each with a place for a number, so that there are some hundreds of versions.
SERVERS = (
    "nginx/1.{}.0",
    "nginx/1.{}.1 (Ubuntu)",
    "Apache/2.4.{} (Debian) OpenSSL/1.1.1n PHP/7.4.33",
    "cloudflare",
    "Jetty(9.4.{}.v20210629)",
    "Microsoft-IIS/10.0",
    "",
)
BANNERS = (
    ("22", "ssh", "SSH-2.0-OpenSSH_8.{0}p1 Ubuntu-4\nKey: {1}"),
    ("21", "ftp", "220 ProFTPD 1.3.{0} Server (files-{1}) ready."),
    ("25", "smtp", "220 mx{1}.example.com ESMTP Exim 4.9{0} Mon, 07 Dec 2026 10:00:00 +0000"),
)
PRODUCT_TITLES = ("Dashboard [Jenkins]", "NetScaler AAA", "Grafana", "How we use GitLab")
# One asset in this many is a service with a banner, and one in that many a product's page.
SERVICE_EVERY, PRODUCT_EVERY = 13, 97


def texts(n: int) -> dict[str, str]:
    """What the asset shows of its software. No two assets have the same header or banner."""
    if n % SERVICE_EVERY == 1:
        port, protocol, banner = BANNERS[n % len(BANNERS)]
        return {"port": port, "protocol": protocol, "title": "", "banner": banner.format(n % 10, n)}
    server = SERVERS[n % len(SERVERS)].format(n % 29)
    lines = (
        "HTTP/1.1 200 OK",
        f"Server: {server}",
        f"Date: Mon, 07 Dec 2026 {n % 24:02}:{n % 59:02}:{n % 60:02} GMT",
        "Content-Type: text/html; charset=utf-8",
        f"Content-Length: {n % 9973}",
        f'ETag: "{n * 2654435761:x}"',
        "Connection: keep-alive",
    )
    shown = {"server": server, "header": "\r\n".join(lines)}
    if n % PRODUCT_EVERY == 0:
        shown["title"] = PRODUCT_TITLES[n % len(PRODUCT_TITLES)]
    return shown


class Estate(stand_in.StandIn):
    """One domain with distinct assets, on addresses that have no other name and no service."""

    is_later = False

    def search(self, params: Mapping[str, str], *, by_cursor: bool) -> bytes:
        total = 0 if b"ip=" in base64.b64decode(params["qbase64"]) else self.total
        start = int(params.get("next", 0))
        end = min(start + int(params["size"]), total)
        fields = params["fields"].split(",")
        rows = [
            [row.get(field, "") for field in fields] for row in map(self.row, range(start, end))
        ]
        cursor = str(end) if end < total else ""
        return json.dumps({"error": False, "size": total, "next": cursor, "results": rows}).encode()

    def row(self, n: int) -> dict[str, str]:
        has_moved = self.is_later and n % MOVED_EVERY == 0
        row = {
            # Multiplying by a prime scatters the names, which FOFA gives in no order.
            "host": f"h{n * 7919 % self.total}.example.com",
            "ip": f"192.0.2.{n % 256}",
            "port": ("443", "80", "8443", "443", "443")[n % 5],
            "protocol": "https",
            "title": f"Admin console {n}" if n % 11 == 0 else f"示例系统 {n}, sign-in",
            "domain": "example.com",
            "status_code": "200",
            "country": COUNTRIES[n % len(COUNTRIES)],
            "org": "Example Networks",
            "cert.subject.cn": "*.example.com",
            "cert.domain": "example.com",
            "cert.not_after": "2099-01-01 00:00:00",
            "tls.version": "TLS 1.3",
        } | texts(n)
        if has_moved:
            row["port"] = "8080"
        return row


def median(runs: list[Run]) -> Run:
    return sorted(runs)[len(runs) // 2]._replace(peak_mb=max(run.peak_mb for run in runs))


def measure(executable: str, python: str, home: Path, assets: int) -> dict[str, Run]:
    name, file = f"estate-{assets}", home / f"{assets}.csv"
    with stand_in.running(Estate(assets, stand_in.typical_cell)) as fofa:

        def inventory(verb: str, *arguments: str) -> Run:
            command = [executable, "inventory", verb, name, *arguments, "--json"]
            return run(command, fofa.environment(home))

        # This compiles the guests, which is no part of what is measured.
        run([executable, "inventory", "list"], fofa.environment(home))
        collect = inventory("collect", "example.com", "--limit", str(2 * assets))
        summary = json.loads(collect.stdout)["summary"]
        assert summary["complete"] and summary["assets"] == assets, summary
        fofa.is_later = True
        again = inventory("collect")

        changes = median([inventory("changes") for _ in range(RUNS)])
        summary = json.loads(changes.stdout)["summary"]
        assert summary["new"] == summary["gone"] == assets // MOVED_EVERY, summary
        findings = median([inventory("findings") for _ in range(RUNS)])
        top = median([inventory("findings", "--top", "10") for _ in range(RUNS)])
        assert len(json.loads(top.stdout)["data"]) == 10, top.stdout
        report = inventory("report", "-o", str(file))

        imports = {}
        for kind, extension in (("CSV", "csv"), ("JSON Lines", "jsonl")):
            saved = home / f"{assets}.{extension}"
            inventory("report", "-o", str(saved), "--force")
            command = [executable, "inventory", "import", saved.name, str(saved), "--json"]
            imported = run(command, fofa.environment(home))
            assert json.loads(imported.stdout)["summary"]["assets"] == assets, imported.stdout
            imports[f"`import` of that report as {kind}"] = imported

        races = {}
        for field, question in QUESTIONS.items():
            ours, theirs = [], []
            for _ in range(RUNS):
                ours.append(inventory("query", *question, "--group-by", field, "--size", "1000"))
                theirs.append(run([python, str(RIVALS / "group_by.py"), str(file), field], {}))
            counts = {row[field]: row["count"] for row in json.loads(ours[0].stdout)["data"]}
            assert counts == json.loads(theirs[0].stdout), (counts, theirs[0].stdout)
            races[f"`query` by `{field}`"] = median(ours)
            races[f"pandas by `{field}`"] = median(theirs)

        # A collect has judged its snapshot already, but an import has not.
        first = [executable, "inventory", "findings", f"{assets}.csv", "--top", "10", "--json"]
        unjudged = run(first, fofa.environment(home))
    return {
        "`collect`": collect,
        "`collect` again, with its comparison": again,
        "`changes`": changes,
        "`findings`": findings,
        "`findings --top 10`": top,
        "the same as a snapshot's first question": unjudged,
        "`report` as CSV": report,
        **imports,
        **races,
    }


def main(executable: str) -> None:
    python = rivals_python()
    with tempfile.TemporaryDirectory() as home:
        small, large = (measure(executable, python, Path(home), n) for n in (SMALL, LARGE))
        sizes = [file.stat().st_size for file in Path(home).glob("data/inventories/*/*.snapshot")]
    print(f"| | {SMALL:,} assets | {LARGE:,} assets | Growth in CPU time | Peak memory |")
    print("|---|---|---|---|---|")
    for task in small:
        growth = large[task].cpu_seconds / small[task].cpu_seconds
        times = " | ".join(f"{runs[task].seconds:.3f} s" for runs in (small, large))
        print(f"| {task} | {times} | {growth:.1f} | {large[task].peak_mb:.0f} MB |")
    print(f"\nA snapshot of {LARGE:,} assets takes {max(sizes) / 1e6:.0f} MB.")
    speedups = []
    for runs, field in itertools.product((small, large), QUESTIONS):
        pandas = runs.pop(f"pandas by `{field}`")
        speedups.append(pandas.seconds / runs[f"`query` by `{field}`"].seconds)
        print(f"By {field}, pandas takes {speedups[-1]:.1f} times as long as the query.")
    assert min(speedups) >= MIN_SPEEDUP, "a query is too slow"
    for task, measured in large.items():
        assert measured.peak_mb < MAX_PEAK_MB, f"{task} takes too much memory"
        assert measured.cpu_seconds < small[task].cpu_seconds * MAX_GROWTH, f"{task} grows too fast"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
