"""Times exports of 100,000 and 1,000,000 rows, and checks their memory and their files.

Usage, on Linux: python scripts/bench/export.py target/dist/fofa-mcp
"""

import csv
import json
import statistics
import sys
import tempfile
from pathlib import Path

import command
import stand_in
from command import Run

SMALL, LARGE = 100_000, 1_000_000
RUNS = 3
MAX_PEAK_MB = 100
# Ten times the rows, with room for noise. Anything quadratic is far above it.
MAX_GROWTH = 13


def export(executable: str, file: Path, rows: int) -> Run:
    arguments = ['domain="example.com"', "-o", str(file), "--force", "--limit", str(rows)]
    with stand_in.serve(rows) as fofa:
        return command.run([executable, "export", *arguments], fofa.environment(file.parent))


def check_rows(file: Path, expected: int) -> None:
    with file.open(encoding="utf-8-sig", newline="") as lines:
        count = 0
        for row in csv.DictReader(lines) if file.suffix == ".csv" else map(json.loads, lines):
            lap, place = divmod(count, stand_in.CYCLE)
            host = stand_in.typical_cell("host", place).encode()
            assert row["host"].encode() == stand_in.in_lap(host, lap), row
            count += 1
    assert count == expected, f"{file.name} has {count} rows"


def measure(executable: str, file: Path, rows: int) -> Run:
    runs = [export(executable, file, rows) for _ in range(RUNS)]
    check_rows(file, rows)
    run = Run(
        statistics.median(run.seconds for run in runs),
        statistics.median(run.cpu_seconds for run in runs),
        max(run.peak_mb for run in runs),
    )
    print(
        f"| {file.suffix[1:].upper()} | {rows:,} | {file.stat().st_size / 1e6:.0f} MB "
        f"| {run.seconds:.2f} s | {run.cpu_seconds:.2f} s | {run.peak_mb:.0f} MB |"
    )
    return run


def main(executable: str) -> None:
    with tempfile.TemporaryDirectory() as home:
        first = export(executable, Path(home, "first.csv"), SMALL)
        print(f"First run, which compiles the policy: peak {first.peak_mb:.0f} MB\n")
        print("| Format | Rows | File | Time | CPU time | Peak memory |\n|---|---|---|---|---|---|")
        for name in ("rows.csv", "rows.jsonl"):
            small, large = (measure(executable, Path(home, name), n) for n in (SMALL, LARGE))
            assert max(small.peak_mb, large.peak_mb) < MAX_PEAK_MB, "too much memory"
            assert large.cpu_seconds < small.cpu_seconds * MAX_GROWTH, "time grows too fast"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
