"""Compares our start, search and memory with two Python servers, over stdio. Linux only.

The servers take turns against one stand-in for FOFA, so that all meet the same noise.
"""

import argparse
import itertools
import socket
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from typing import Any

import growth
import stand_in
from command import RIVALS, TARGET, rivals_python
from stdio_client import Client, launch

FIELDS = "ip,port,protocol,host,domain,icp,title,server"
ROWS = 100
LAUNCH_ROUNDS = 7
SEARCH_ROUNDS, SEARCHES_A_TURN = 10, 30

WARM, COLD = "Launch to `tools/list`, code cache warm", "The same, our code cache cold"
MEDIAN, P95 = f"One search, {ROWS} rows of 8 fields, median", "The same, 95th percentile"
MEMORY = "Peak memory"
LIST_SIZE, PAGE_SIZE = "Reply to `tools/list`", "Text of that page, our default"
FORMATS = {
    WARM: "{:,.1f} ms",
    COLD: "{:,.1f} ms",
    MEDIAN: "{:.2f} ms",
    P95: "{:.2f} ms",
    MEMORY: "{:.1f} MB",
    LIST_SIZE: "{:,.0f} bytes",
    PAGE_SIZE: "{:,.0f} bytes",
}

queries = (f'domain="example.com" && title="page {n}"' for n in itertools.count())


def named_hosts(result: Any) -> list[str]:
    return [row["host"] for row in result["data"]]


def unnamed_hosts(result: Any) -> list[str]:
    return [row[FIELDS.split(",").index("host")] for row in result["data"]["results"]]


class Server:
    def __init__(self, name: str, command: Sequence[str], hosts: Callable[[Any], list[str]]):
        self.name, self.command, self.hosts = name, command, hosts
        # A row of the table shows the median of its samples.
        self.samples: dict[str, list[float]] = defaultdict(list)

    def launch(self, fofa: stand_in.StandIn, home: Path) -> AbstractContextManager[Client]:
        environment = fofa.environment(home) | stand_in.NO_BUDGET
        return launch(self.command, environment, home / f"{Path(self.name).name}.log")

    def time_launch(self, fofa: stand_in.StandIn, home: Path, row: str) -> None:
        started = time.perf_counter()
        with self.launch(fofa, home) as client:
            greeted = time.perf_counter()
            reply = client.request("tools/list", {})
        assert any(tool["name"] == "fofa_search" for tool in reply.result["tools"])
        self.samples[row].append((greeted - started + reply.seconds) * 1e3)
        self.samples[LIST_SIZE].append(reply.size)

    def time_search(self, client: Client, row: str) -> None:
        reply = client.call("fofa_search", query=next(queries), fields=FIELDS, size=ROWS)
        stand_in.check_hosts(self.hosts(reply.result), ROWS)
        assert "cached" not in reply.result
        self.samples[row].append(reply.seconds * 1e3)
        self.samples[PAGE_SIZE].append(reply.size)


def install_rivals() -> list[Server]:
    python = rivals_python()
    return [
        Server("SDK baseline", [python, str(RIVALS / "baseline.py")], named_hosts),
        Server("surveyhub-mcp", [python, str(RIVALS / "surveyhub.py")], unnamed_hosts),
    ]


def measure_launches(
    builds: Sequence[Server], rivals: Sequence[Server], fofa: stand_in.StandIn, home: Path
) -> None:
    servers = [*builds, *rivals]
    for server in servers:
        server.time_launch(fofa, home, "warm-up")
    for _ in range(LAUNCH_ROUNDS):
        for server in servers:
            server.time_launch(fofa, home, WARM)
        for build in builds:
            build.time_launch(fofa, Path(tempfile.mkdtemp(dir=home)), COLD)
    # pip compiles Python's bytecode as it installs, so a rival never starts cold.
    for rival in rivals:
        rival.samples[COLD] = rival.samples[WARM]


def measure_searches(servers: Sequence[Server], fofa: stand_in.StandIn, home: Path) -> None:
    with ExitStack() as stack:
        clients = {server: stack.enter_context(server.launch(fofa, home)) for server in servers}
        for server, client in clients.items():
            client.request("tools/list", {})
            server.time_search(client, "warm-up")
        for _ in range(SEARCH_ROUNDS):
            for server, client in clients.items():
                for _ in range(SEARCHES_A_TURN):
                    server.time_search(client, MEDIAN)
        for server, client in clients.items():
            server.samples[P95] = statistics.quantiles(server.samples[MEDIAN], n=20)[-1:]
            server.samples[MEMORY] = [client.memory_mb()]


def bare_round_trip_ms(fofa: stand_in.StandIn) -> float:
    """The stand-in's share of a search: the same page, on an open connection, unparsed."""
    request = f"GET /api/v1/search/all?fields={FIELDS}&size={ROWS} HTTP/1.1\r\n\r\n".encode()
    body = fofa.search({"fields": FIELDS, "size": str(ROWS)}, by_cursor=False)
    expected, times = stand_in.response(body), []
    with socket.create_connection(("127.0.0.1", fofa.server_port)) as connection:
        for _ in range(SEARCH_ROUNDS * SEARCHES_A_TURN):
            started = time.perf_counter()
            connection.sendall(request)
            received = connection.recv(len(expected), socket.MSG_WAITALL)
            times.append(time.perf_counter() - started)
            assert received == expected
    return statistics.median(times) * 1e3


def print_table(columns: Mapping[str, Mapping[str, list[float]]]) -> None:
    """Ours is the first column."""
    titles = ["", *columns, *(["Better rival ÷ ours"] if len(columns) > 1 else [])]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    for row, form in FORMATS.items():
        ours, *rivals = values = [statistics.median(column[row]) for column in columns.values()]
        ratio = [f"{min(rivals) / ours:.2f}×"] if rivals else []
        print(f"| {' | '.join([row, *map(form.format, values), *ratio])} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--executable", default=str(TARGET / "dist" / "fofa-mcp"))
    parser.add_argument("--ours-only", action="store_true", help="leave out the Python servers")
    parser.add_argument("--beside", nargs="+", default=[], help="other builds of ours to compare")
    options = parser.parse_args()
    ours = Server("fofa-mcp", [options.executable], named_hosts)
    builds = [ours, *(Server(path, [path], named_hosts) for path in options.beside)]
    rivals = [] if options.ours_only else install_rivals()
    with tempfile.TemporaryDirectory() as folder, stand_in.serve(stand_in.CYCLE) as fofa:
        home = Path(folder)
        measure_launches(builds, rivals, fofa, home)
        measure_searches([*builds, *rivals], fofa, home)
        for build in builds:
            print_table({server.name: server.samples for server in [build, *rivals]})
        print(f"\nThe bare HTTP round trip takes {bare_round_trip_ms(fofa):.2f} ms.")
        for rival in rivals:
            theirs, own = (statistics.median(each.samples[MEDIAN]) for each in (rival, ours))
            print(f"A search through {rival.name} takes {theirs / own:.1f} times as long as ours.")
        print()
        growth.report(options.executable, home)


if __name__ == "__main__":
    main()
