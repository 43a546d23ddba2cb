"""Measures what the example guard in Rust adds to a search. Linux only."""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

import stand_in
from command import TARGET
from speed import MEDIAN, Server, measure_searches, named_hosts

RUNS = 5


def build_guard() -> Path:
    build = ["cargo", "build", "--locked", "--profile", "guest", "--package", "rust-guard"]
    subprocess.run([*build, "--target", "wasm32-wasip2"], cwd=Path(__file__).parent, check=True)
    return TARGET / "wasm32-wasip2/guest/rust_guard.wasm"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--executable", default=str(TARGET / "dist" / "fofa-mcp"))
    executable, guard = os.path.abspath(parser.parse_args().executable), build_guard()
    with tempfile.TemporaryDirectory() as folder, stand_in.serve(stand_in.CYCLE) as fofa:
        config = Path(folder) / "guarded.toml"
        config.write_text(f"[[policy.guards]]\npath = '{guard}'\n")
        for _ in range(RUNS):
            servers = [
                Server("plain", [executable], named_hosts),
                Server(
                    "guarded", ["/usr/bin/env", f"FOFA_CONFIG={config}", executable], named_hosts
                ),
            ]
            measure_searches(servers, fofa, Path(folder))
            plain, guarded = (statistics.median(server.samples[MEDIAN]) for server in servers)
            print(
                f"{plain:.2f} ms, and {guarded:.2f} ms with the guard: {guarded / plain - 1:+.0%}"
            )


if __name__ == "__main__":
    main()
