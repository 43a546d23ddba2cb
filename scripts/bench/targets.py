"""Checks that ten times the targets cost a collect about ten times the CPU time.

Usage, on Linux: python scripts/bench/targets.py target/dist/fofa-mcp [TARGETS]
"""

import base64
import ipaddress
import json
import re
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

import stand_in
from command import Run, run

# The most that an inventory can have.
LARGE = 10_000
RUNS = 3
MAX_PEAK_MB = 100
# Ten times the targets, with room for noise and for sorting. Anything quadratic is far above it.
MAX_GROWTH = 14

# The block that is reserved for benchmarks.
FIRST_ADDRESS = ipaddress.IPv4Address("198.18.0.0")


def domain(n: int) -> str:
    return f"d{n}.example"


def address(n: int) -> str:
    return str(FIRST_ADDRESS + n)


class Estate(stand_in.StandIn):
    """Each domain has one site on an address of its own, and each address has one service."""

    def search(self, params: Mapping[str, str], *, by_cursor: bool) -> bytes:
        query = base64.b64decode(params["qbase64"]).decode()
        sites = [
            {"host": f"www.{domain(int(n))}", "ip": address(int(n)), "port": "443"}
            for n in re.findall(r'domain="d(\d+)\.example"', query)
        ]
        asks_for_strangers = 'domain!=""' in query
        services = [
            {"host": f"{ip}:22", "ip": ip, "port": "22", "protocol": "ssh"}
            for ip in re.findall(r'ip="([\d.]+)"', query)
            if not asks_for_strangers
        ]
        fields = params["fields"].split(",")
        rows = [[row.get(field, "") for field in fields] for row in sites + services]
        return json.dumps({"error": False, "size": len(rows), "next": "", "results": rows}).encode()


def measure(executable: str, home: Path, target: Callable[[int], str], count: int) -> Run:
    file = home / "targets.txt"
    file.write_text("\n".join(map(target, range(count))))
    runs = []
    with stand_in.running(Estate(0, stand_in.typical_cell)) as fofa:
        for _ in range(RUNS):
            options = ["--targets", str(file), "--limit", str(3 * count), "--json"]
            inventory = [executable, "inventory"]
            runs.append(run([*inventory, "collect", "acme", *options], fofa.environment(home)))
            summary = json.loads(runs[-1].stdout)["summary"]
            assert summary["complete"] and summary["targets_without_assets"] == 0, summary
            run([*inventory, "remove", "acme"], fofa.environment(home))
    return sorted(runs, key=lambda measured: measured.cpu_seconds)[RUNS // 2]


def main(executable: str, count: int) -> None:
    print(f"| CPU time | {count // 10:,} targets | {count:,} targets | Growth | Peak memory |")
    print("|---|---|---|---|---|")
    for kind, target in (("domains", domain), ("addresses", address)):
        with tempfile.TemporaryDirectory() as home:
            small = measure(executable, Path(home), target, count // 10)
            large = measure(executable, Path(home), target, count)
        growth = large.cpu_seconds / small.cpu_seconds
        times = f"{small.cpu_seconds:.3f} s | {large.cpu_seconds:.3f} s"
        print(f"| {kind} | {times} | {growth:.1f} | {large.peak_mb:.0f} MB |")
        assert growth < MAX_GROWTH, f"a collect of {kind} grows too fast"
        assert large.peak_mb < MAX_PEAK_MB, f"a collect of {kind} takes too much memory"


if __name__ == "__main__":
    if not sys.argv[1:] or sys.argv[3:]:
        sys.exit(__doc__)
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else LARGE)
