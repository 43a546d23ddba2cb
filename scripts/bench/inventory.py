"""Times inventories of 100,000 and 1,000,000 assets, and pandas on the same question.

Usage, on Linux: python scripts/bench/inventory.py target/dist/fofa-mcp
"""

import base64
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

WHERE = 'port="8443" || title="admin"'
COUNTRIES = ("US", "CN", "DE", "SG", "JP", "BR", "IN")
# Between the two snapshots, one asset in this many moves to another port.
MOVED_EVERY = 1000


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
        return {
            # Multiplying by a prime scatters the names, which FOFA gives in no order.
            "host": f"h{n * 7919 % self.total}.example.com",
            "ip": f"192.0.2.{n % 256}",
            "port": "8080" if has_moved else ("443", "80", "8443", "443", "443")[n % 5],
            "protocol": "https",
            "title": f"Admin console {n}" if n % 11 == 0 else f"示例系统 {n}, sign-in",
            "domain": "example.com",
            "server": "nginx/1.24.0",
            "status_code": "200",
            "country": COUNTRIES[n % len(COUNTRIES)],
            "org": "Example Networks",
            "cert.subject.cn": "*.example.com",
            "cert.domain": "example.com",
            "cert.not_after": "2099-01-01 00:00:00",
            "tls.version": "TLS 1.3",
        }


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
        report = inventory("report", "-o", str(file))

        imports = {}
        for kind, extension in (("CSV", "csv"), ("JSON Lines", "jsonl")):
            saved = home / f"{assets}.{extension}"
            inventory("report", "-o", str(saved), "--force")
            command = [executable, "inventory", "import", saved.name, str(saved), "--json"]
            imported = run(command, fofa.environment(home))
            assert json.loads(imported.stdout)["summary"]["assets"] == assets, imported.stdout
            imports[f"`import` of that report as {kind}"] = imported

        ours, theirs = [], []
        for _ in range(RUNS):
            ours.append(inventory("query", WHERE, "--group-by", "country"))
            theirs.append(run([python, str(RIVALS / "group_by.py"), str(file)], {}))
    counts = {row["country"]: row["count"] for row in json.loads(ours[0].stdout)["data"]}
    assert counts == json.loads(theirs[0].stdout), (counts, theirs[0].stdout)
    return {
        "`collect`": collect,
        "`collect` again, with its comparison": again,
        "`changes`": changes,
        "`findings`": findings,
        "`report` as CSV": report,
        **imports,
        "`query`, filtered and grouped": median(ours),
        "pandas": median(theirs),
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
    for runs in (small, large):
        pandas = runs.pop("pandas")
        speedup = pandas.seconds / runs["`query`, filtered and grouped"].seconds
        print(f"pandas takes {speedup:.1f} times as long as the query.")
        assert speedup >= MIN_SPEEDUP, "the query is too slow"
    for task, measured in large.items():
        assert measured.peak_mb < MAX_PEAK_MB, f"{task} takes too much memory"
        assert measured.cpu_seconds < small[task].cpu_seconds * MAX_GROWTH, f"{task} grows too fast"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
