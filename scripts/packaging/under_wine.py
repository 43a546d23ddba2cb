"""Tries under Wine what only Windows has: start.cmd, `Path`, and the job that ends other servers.

Usage: python under_wine.py PATH_TO_FOFA_MCP_EXE
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from main_job import HANG_SECONDS, Installed, serve_over_stdio

START_CMD = Path(__file__).resolve().parents[1] / "start.cmd"

# It stands in for cargo, notes the keys that it was given, and makes noise on stdout.
CARGO = """@echo off
echo keys=%FOFA_KEY%%FOFA_KEY_BACKUP%.>keys.txt
echo noise
exit /b %BUILD_CODE%
"""

# It leaves a process behind that heeds no stdin, as a launcher's stubborn server does.
STUBBORN = """@echo off
start /b fofa-mcp.exe --demo serve --http 127.0.0.1:%PORT% <nul >nul 2>nul
fofa-mcp.exe --demo
"""


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def start_cmd_builds_and_then_serves(executable: Path, folder: Path) -> None:
    checkout, cargo_home = folder / "my 项目", folder / "cargo home"
    for place in (checkout / "scripts", checkout / "target/release", cargo_home / "bin"):
        place.mkdir(parents=True)
    shutil.copy(START_CMD, checkout / "scripts")
    command = ["wine", "cmd", "/c", windows_path(checkout / "scripts/start.cmd")]
    variables = {
        "CARGO_HOME": windows_path(cargo_home),
        "FOFA_KEY": "a" * 32,
        "FOFA_KEY_BACKUP": "b" * 32,
    }
    installed = Installed(command, folder, variables)

    def fails() -> subprocess.CompletedProcess[bytes]:
        done = subprocess.run(
            [*command, "--version"], env=installed.env, capture_output=True, check=False
        )
        assert done.stdout == b"", done
        return done

    without_cargo = fails()
    assert without_cargo.returncode == 127 and b"rustup.rs" in without_cargo.stderr, without_cargo
    (cargo_home / "bin/cargo.cmd").write_text(CARGO, newline="\r\n")
    shutil.copy(executable, checkout / "target/release")
    variables["BUILD_CODE"] = "101"
    # Wine reports any failure of a batch file as 1.
    assert fails().returncode != 0
    variables["BUILD_CODE"] = "0"
    serve_over_stdio(installed)
    assert (checkout / "keys.txt").read_text().strip() == "keys=."
    print("start.cmd: builds with no key and no noise on stdout, and then serves")


def wait_until(holds: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + HANG_SECONDS
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)


def a_killed_host_ends_its_servers(executable: Path, folder: Path) -> None:
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]

    def is_listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    tools, installed = folder / "tools", Installed(["wine", str(executable)], folder)
    for place in (tools, installed.home):
        place.mkdir()
    shutil.copy(executable, tools)
    (tools / "stubborn.cmd").write_text(STUBBORN, newline="\r\n")
    # Only this `Path` leads to the command.
    (installed.home / "fofa-mcp.toml").write_text(
        "[servers.other]\ncommand = 'stubborn'\ntimeout_sec = 90\nsandbox = false\n"
        f"env = {{ Path = '{windows_path(tools)}', PORT = '{port}', FOFA_HOME = 'other' }}\n"
    )
    installed.run("servers", "pin")
    wait_until(lambda: not is_listening(), "the pinned server has ended")
    with installed.serve() as session:
        session.call("call_plan", plan="other", method="fofa_health")
        wait_until(is_listening, "the stubborn server listens")
        os.kill(session.process.pid, signal.SIGKILL)
        wait_until(lambda: not is_listening(), "the killed host's server has ended")
    print("Another server is found by `Path`, and ends when its host is killed")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for test in (start_cmd_builds_and_then_serves, a_killed_host_ends_its_servers):
        with tempfile.TemporaryDirectory() as temporary:
            test(Path(sys.argv[1]).resolve(), Path(temporary))
