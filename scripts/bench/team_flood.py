"""One client floods a team's server, while another topic's asks small questions.

Usage, on Linux: python scripts/bench/team_flood.py target/dist/fofa-mcp
"""

import asyncio
import contextlib
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import stand_in
from inventory import CALL_SECONDS, Estate
from team_server import Connection, Team

LARGE, SMALL = 100_000, 500
IDLE_SECONDS, FLOOD_SECONDS, PERIODS = 10, 90, 6
# An agent waits for its model between calls.
PAUSE_SECONDS = 0.2
MAX_SLOWDOWN = 3
# The last period may add this share of what the first did.
MAX_LATE_GROWTH = 0.02
# Small shares fill within the run. Larger ones would only take longer to.
CONFIG = """
http = { files_mib = 64, audit_mib_per_day = 2 }
audit.keep_content = true
topics = { large = {}, small = {} }
"""

# Each call, and the number of connections that keep making it.
FLOOD: list[tuple[str, Mapping[str, object], int]] = [
    ("inventory_findings", {"name": "estate"}, 8),
    ("inventory_report", {"name": "estate", "format": "csv"}, 6),
    ("fofa_check_query", {"query": f'title="{"x " * 5000}"'}, 2),
]


async def outcome_of(connection: Connection, tool: str, arguments: Mapping[str, object]) -> str:
    status, body = await connection.call(tool, arguments)
    assert status == 200, body
    result = json.loads(body)["result"]["structuredContent"]
    return "ok" if result["ok"] else str(result["error"]["type"])


async def ask_small(connection: Connection, seconds: float) -> list[float]:
    """Gives each call's time in milliseconds."""
    times, until = [], time.monotonic() + seconds
    while (started := time.monotonic()) < until:
        arguments = {"name": "estate", "where": 'port="8443"', "size": 10}
        assert await outcome_of(connection, "inventory_query", arguments) == "ok"
        times.append((time.monotonic() - started) * 1e3)
        await asyncio.sleep(PAUSE_SECONDS)
    return times


def megabytes_below(folder: Path) -> float:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total / 1e6


async def measure(url: str, tokens: Mapping[str, str], data: Path) -> None:
    victim, outcomes = Connection(url, tokens["small"]), Counter[str]()

    async def flood(tool: str, arguments: Mapping[str, object], pause: float) -> None:
        connection = Connection(url, tokens["large"])
        while True:
            outcomes[f"{tool}: {await outcome_of(connection, tool, arguments)}"] += 1
            await asyncio.sleep(pause)

    await ask_small(victim, 1)
    idle = await ask_small(victim, IDLE_SECONDS)
    # Quick calls would have the client turned away at once, and spare the server its large ones. So in
    # the first half they stay below the limit, and in the second they do not.
    flooded, sizes = [], [megabytes_below(data)]
    for pause in (1.0, 0.0):
        floods = [
            asyncio.create_task(flood(tool, arguments, pause))
            for tool, arguments, connections in FLOOD
            for _ in range(connections)
        ]
        flooded.append(list[float]())
        for _ in range(PERIODS // 2):
            flooded[-1] += await ask_small(victim, FLOOD_SECONDS / PERIODS)
            sizes.append(megabytes_below(data))
        assert not any(task.done() for task in floods), [t.exception() for t in floods if t.done()]
        for task in floods:
            task.cancel()

    print("| Another topic's small query | Median | 95th percentile | Calls |\n|---|---|---|---|")
    for name, times in zip(("Idle", "Large calls", "Unpaced"), [idle, *flooded], strict=True):
        tail = statistics.quantiles(times, n=20)[-1]
        print(f"| {name} | {statistics.median(times):.1f} ms | {tail:.1f} ms | {len(times)} |")
    print(f"\nDisk, MB: {', '.join(f'{size:.1f}' for size in sizes)}\nThe flood: {dict(outcomes)}")
    slowdown = max(map(statistics.median, flooded)) / statistics.median(idle)
    assert slowdown <= MAX_SLOWDOWN, f"{slowdown:.1f} times as slow"
    assert sizes[-1] - sizes[-2] <= MAX_LATE_GROWTH * (sizes[1] - sizes[0]), "the disk still fills"


def main(executable: str) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        stand_in.running(Estate(LARGE, stand_in.typical_cell)) as fofa,
    ):
        home = Path(folder)
        (home / "fofa-mcp.toml").write_text(CONFIG)
        patient = {"FOFA_MAX_CALL_SECONDS": str(CALL_SECONDS)}
        team = Team([executable], fofa.environment(home) | stand_in.NO_BUDGET | patient)
        tokens = {}
        for topic, fofa.total in (("large", LARGE), ("small", SMALL)):
            tokens[topic] = team.run("clients", "add", topic, "--topic", topic)
            collect = f"--team --topic {topic} inventory collect estate example.com"
            team.run(*collect.split(), "--limit", str(2 * LARGE))
        with team.serve(home / "log") as server:
            asyncio.run(measure(server.url, tokens, home / "data"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
