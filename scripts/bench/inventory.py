"""Times inventories of 100,000 and 1,000,000 assets, pandas on the same question, and marks.

Usage, on Linux: python scripts/bench/inventory.py target/dist/fofa-mcp
"""

import base64
import itertools
import json
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import marks
import stand_in
from command import RIVALS, Run, median, rivals_python, run

SMALL, LARGE = 100_000, 1_000_000
RUNS = 5
MIN_SPEEDUP = 5
MAX_PEAK_MB = 100
# Ten times the assets, with room for noise and for sorting. Anything quadratic is far above it.
MAX_GROWTH = 14
MAX_SLOWDOWN_BY_MARKS = 1.5
# The share that the logbook may gain in the second collect, and in the third. The second changes one
# asset in 1,000, but each new row may split a page of an index.
MAX_LOGBOOK_GROWTH = (0.05, 0)
# Each collect also adds one row of its own, which may need a new page.
SPARE_PAGE_BYTES = 4096
# The most that FOFA_MAX_CALL_SECONDS allows. Judging the large estate is one call's work.
CALL_SECONDS = 600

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


class Figures(NamedTuple):
    """What was measured on one estate. Only the small one is given marks."""

    tasks: dict[str, Run]
    snapshot_bytes: int
    # After the first collect, the second, and on the small estate a third with no change.
    logbook_bytes: list[int]
    without_and_with_marks: dict[str, tuple[Run, Run]]
    after_a_mark: dict[str, Run]


def grouped_by(field: str) -> list[str]:
    return ["query", *QUESTIONS[field], "--group-by", field, "--size", "1000"]


def size_of(database: Path) -> int:
    """With its write-ahead log, if one is left."""
    return sum(file.stat().st_size for file in database.parent.glob(f"{database.name}*"))


def measure(executable: str, python: str, assets: int) -> Figures:
    with (
        tempfile.TemporaryDirectory() as folder,
        stand_in.running(Estate(assets, stand_in.typical_cell)) as fofa,
    ):
        home = Path(folder)
        file = home / "assets.csv"
        environment = fofa.environment(home) | {"FOFA_MAX_CALL_SECONDS": str(CALL_SECONDS)}

        def inventory(verb: str, *arguments: str, name: str = "estate") -> Run:
            return run([executable, "inventory", verb, name, *arguments, "--json"], environment)

        # This compiles the guests, which is no part of what is measured.
        run([executable, "inventory", "list"], environment)
        collect = inventory("collect", "example.com", "--limit", str(2 * assets))
        summary = json.loads(collect.stdout)["summary"]
        assert summary["complete"] and summary["assets"] == assets, summary
        (logbook,) = home.glob("data/inventories/*/logbook.sqlite3")
        logbook_bytes = [size_of(logbook)]
        fofa.is_later = True
        again = inventory("collect")
        logbook_bytes.append(size_of(logbook))
        snapshot_bytes = max(saved.stat().st_size for saved in logbook.parent.glob("*.snapshot"))

        changes = median([inventory("changes") for _ in range(RUNS)])
        summary = json.loads(changes.stdout)["summary"]
        assert summary["new"] == summary["gone"] == assets // MOVED_EVERY, summary
        findings = median([inventory("findings") for _ in range(RUNS)])
        top = median([inventory("findings", "--top", "10") for _ in range(RUNS)])
        assert len(json.loads(top.stdout)["data"]) == 10, top.stdout
        report = inventory("report", "-o", str(file))
        imported = inventory("import", str(file), name="imported")
        assert json.loads(imported.stdout)["summary"]["assets"] == assets, imported.stdout
        tasks = {
            "`collect`": collect,
            "`collect` again, with its comparison": again,
            "`changes`": changes,
            "`findings`": findings,
            "`findings --top 10`": top,
            "`report` as CSV": report,
            "`import` of that report": imported,
        }

        for field in QUESTIONS:
            ours, theirs = [], []
            for _ in range(RUNS):
                ours.append(inventory(*grouped_by(field)))
                theirs.append(run([python, str(RIVALS / "group_by.py"), str(file), field], {}))
            counts = {row[field]: row["count"] for row in json.loads(ours[0].stdout)["data"]}
            assert counts == json.loads(theirs[0].stdout), (counts, theirs[0].stdout)
            tasks[f"`query` by `{field}`"] = median(ours)
            tasks[f"pandas by `{field}`"] = median(theirs)
        if assets != SMALL:
            return Figures(tasks, snapshot_bytes, logbook_bytes, {}, {})

        inventory("collect")
        logbook_bytes.append(size_of(logbook))
        questions = {f"`query` by `{field}`": grouped_by(field) for field in QUESTIONS}
        questions["`findings --top 10`"] = ["findings", "--top", "10"]
        marked = marks.measure(inventory, logbook, questions)
        return Figures(tasks, snapshot_bytes, logbook_bytes, *marked)


def report_tasks(small: Figures, large: Figures) -> Iterator[str]:
    """Prints the figures, and yields each target that they miss. So do the next two."""
    print(f"| | {SMALL:,} assets | {LARGE:,} assets | Growth in CPU time | Peak memory |")
    print("|---|---|---|---|---|")
    for task, measured in large.tasks.items():
        growth = measured.cpu_seconds / small.tasks[task].cpu_seconds
        times = f"{small.tasks[task].seconds:.3f} s | {measured.seconds:.3f} s"
        print(f"| {task} | {times} | {growth:.1f} | {measured.peak_mb:.0f} MB |")
        if task.startswith("pandas"):
            continue
        if measured.peak_mb >= MAX_PEAK_MB:
            yield f"{task} takes too much memory"
        if growth >= MAX_GROWTH:
            yield f"{task} grows too fast"
    print(f"\nA snapshot of {LARGE:,} assets takes {large.snapshot_bytes / 1e6:.0f} MB.")
    for tasks, field in itertools.product((small.tasks, large.tasks), QUESTIONS):
        speedup = tasks[f"pandas by `{field}`"].seconds / tasks[f"`query` by `{field}`"].seconds
        print(f"By {field}, pandas takes {speedup:.1f} times as long as the query.")
        if speedup < MIN_SPEEDUP:
            yield f"the query by {field} is too slow"


def report_marks(small: Figures) -> Iterator[str]:
    print(f"\n| {SMALL:,} assets | No marks | {marks.TOTAL:,} marks | Ratio |")
    print("|---|---|---|---|")
    for task, (without, marked) in small.without_and_with_marks.items():
        ratio = marked.seconds / without.seconds
        print(f"| {task} | {without.seconds:.3f} s | {marked.seconds:.3f} s | {ratio:.2f} |")
        if ratio > MAX_SLOWDOWN_BY_MARKS:
            yield f"marks slow {task} too much"
    print()
    for flag, first in small.after_a_mark.items():
        print(f"The first `findings --top 10` after a new `{flag}` takes {first.seconds:.3f} s.")


def report_logbook(assets: int, sizes: list[int]) -> Iterator[str]:
    listed = ", ".join(f"{size:,}" for size in sizes)
    print(f"After each collect of {assets:,} assets, the logbook has {listed} bytes.")
    for (before, after), share in zip(itertools.pairwise(sizes), MAX_LOGBOOK_GROWTH, strict=False):
        if after - before > before * share + SPARE_PAGE_BYTES:
            yield f"the logbook of {assets:,} assets grows by more than what changed"


def main(executable: str) -> None:
    python = rivals_python()
    small, large = (measure(executable, python, assets) for assets in (SMALL, LARGE))
    missed = [
        *report_tasks(small, large),
        *report_marks(small),
        *report_logbook(SMALL, small.logbook_bytes),
        *report_logbook(LARGE, large.logbook_bytes),
    ]
    assert not missed, missed


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
