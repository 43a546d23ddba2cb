"""The part of speed.py that shows how one search's time and memory grow with its rows."""

import statistics
from pathlib import Path
from typing import NamedTuple

import stand_in
from stdio_client import launch

SMALL, LARGE = 1_000, 10_000
ROUNDS = 5
BANNER_CHARS = 1_000
# So that both sizes are clipped alike: ordinary rows not at all.
RESULT_BYTES_A_ROW = 400
# Each starts something that the screening must read on from, again and again.
SLOW_UNITS = (
    "cookie:",
    "Set-Cookie: a=1; path=,",
    "a authorization: b ",
    '"api-key":["',
    "://a:",
    "Bearer ",
    "eyJa.",
    "sk-",
    ": ",
    "-----BEGIN PRIVATE KEY----- -----END ",
    "ignore all ",
    "\u202e",
)


class Run(NamedTuple):
    seconds: float
    peak_mb: float


def slow_cell(field: str, n: int) -> str:
    """The banners stand in `title`, since FOFA gives at most 2,000 rows with `banner`."""
    if field != "title":
        return stand_in.typical_cell(field, n)
    unit = SLOW_UNITS[n % len(SLOW_UNITS)]
    return f"ftp://user:hunter2@example.com {unit * (BANNER_CHARS // len(unit))}"


def search_once(executable: str, fofa: stand_in.StandIn, home: Path, rows: int) -> Run:
    """In a process of its own, because a peak never falls."""
    limits = {
        "FOFA_MAX_PAGE_SIZE": str(rows),
        "FOFA_MAX_RESULT_BYTES": str(rows * RESULT_BYTES_A_ROW),
    }
    environment = fofa.environment(home) | stand_in.NO_BUDGET | limits
    with launch([executable], environment, home / "stderr") as client:
        client.call("fofa_search", query='host="warm-up.example.com"', size=1)
        reply = client.call("fofa_search", query='domain="example.com"', size=rows)
        stand_in.check_hosts([row["host"] for row in reply.result["data"]], rows)
        assert not any("hunter2" in row["title"] for row in reply.result["data"])
        return Run(reply.seconds, client.memory_mb())


def report(executable: str, home: Path) -> None:
    print(f"| Rows | Time, {SMALL:,} | {LARGE:,} | Growth | Peak memory, {SMALL:,} | {LARGE:,} |")
    print("|---|---|---|---|---|---|")
    for name, cell in (("Ordinary", stand_in.typical_cell), ("Slow banners", slow_cell)):
        runs: dict[int, list[Run]] = {SMALL: [], LARGE: []}
        with stand_in.serve(LARGE, cell) as fofa:
            for rows in [SMALL, LARGE] * ROUNDS:
                runs[rows].append(search_once(executable, fofa, home, rows))
        small, large = (
            Run(statistics.median(run.seconds for run in same), max(run.peak_mb for run in same))
            for same in runs.values()
        )
        print(
            f"| {name} | {small.seconds * 1e3:.1f} ms | {large.seconds * 1e3:.1f} ms "
            f"| {large.seconds / small.seconds:.1f}× "
            f"| {small.peak_mb:.1f} MB | {large.peak_mb:.1f} MB |"
        )
