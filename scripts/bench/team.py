"""Compares our calls a second over HTTP with the Python SDK baseline's.

Usage, on Linux: python scripts/bench/team.py target/dist/fofa-mcp
"""

import asyncio
import json
import multiprocessing
import statistics
import sys
import tempfile
import time
from pathlib import Path

import stand_in
from command import RIVALS, memory_mb, rivals_python
from speed import FIELDS, ROWS, named_hosts, queries
from team_server import Connection, Served, Team, start

CLIENTS = 32
# Short turns, so that both servers meet the same changes in the machine's speed.
ROUNDS, SECONDS_A_ROUND = 15, 2
MIN_RATIO = 2.5
LAST_HOST = f"h{ROWS - 1}.example.com".encode()


async def keep_calling(connection: Connection, until: float) -> list[float]:
    """Gives each call's time. Parsing every answer would make this script the bottleneck."""
    times: list[float] = []
    while (started := time.perf_counter()) < until:
        arguments = {"query": next(queries), "fields": FIELDS, "size": ROWS}
        status, body = await connection.call("fofa_search", arguments)
        times.append(time.perf_counter() - started)
        assert status == 200 and LAST_HOST in body, body[:1000]
    stand_in.check_hosts(named_hosts(json.loads(body)["result"]["structuredContent"]), ROWS)
    connection.close()
    return times


async def measure(server: Served, tokens: list[str]) -> tuple[float, float, float]:
    """Gives calls a second, and the median and the 99th percentile in milliseconds."""
    started = time.perf_counter()
    callers = (keep_calling(Connection(server.url, t), started + SECONDS_A_ROUND) for t in tokens)
    times = [seconds * 1e3 for own in await asyncio.gather(*callers) for seconds in own]
    rate = len(times) / (time.perf_counter() - started)
    return rate, statistics.median(times), statistics.quantiles(times, n=100)[-1]


def main(executable: str) -> None:
    baseline = [rivals_python(), str(RIVALS / "baseline.py"), "--http"]
    fofa = stand_in.StandIn(stand_in.CYCLE, stand_in.typical_cell)
    # Otherwise each of the first calls would render the rows for itself.
    fofa.rows(FIELDS)
    # In a process of its own, the stand-in does not wait for the callers' interpreter.
    multiprocessing.get_context("fork").Process(target=fofa.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "fofa-mcp.toml").write_text(f"budget.monthly.rows = {10**10}")
        team = Team([executable], fofa.environment(home) | stand_in.NO_BUDGET)
        tokens = [team.run("clients", "add", f"client-{n}") for n in range(CLIENTS)]
        with (
            team.serve(home / "ours.log") as ours,
            start(baseline, team.environment, home / "baseline.log") as theirs,
        ):
            servers = {"fofa-mcp": ours, "SDK baseline": theirs}
            rounds = [
                {name: asyncio.run(measure(server, tokens)) for name, server in servers.items()}
                for _ in range(1 + ROUNDS)
            ][1:]
            print(
                "| | Calls a second | Median | 99th percentile | Peak memory |\n" + "|---" * 5 + "|"
            )
            for name, server in servers.items():
                rate, median, tail = map(
                    statistics.median, zip(*(r[name] for r in rounds), strict=True)
                )
                peak = memory_mb(server.process.pid)
                print(f"| {name} | {rate:.0f} | {median:.0f} ms | {tail:.0f} ms | {peak:.0f} MB |")
    ratios = sorted(each["fofa-mcp"][0] / each["SDK baseline"][0] for each in rounds)
    print(f"\nRatio: {statistics.median(ratios):.1f} ({ratios[0]:.1f} to {ratios[-1]:.1f})")
    assert statistics.median(ratios) >= MIN_RATIO, "too few calls a second"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
