"""Running a whole command, and what it cost. Linux only."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

RIVALS = Path(__file__).resolve().parent / "rivals"
TARGET = RIVALS.parents[2] / "target"


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float
    stdout: bytes = b""


def run(command: Sequence[str], environment: Mapping[str, str]) -> Run:
    """The command must succeed."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        started = time.perf_counter()
        with subprocess.Popen(command, env=environment, stdout=stdout, stderr=stderr) as process:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
        stdout.seek(0)
        stderr.seek(0)
        assert status == 0, (stdout.read() + stderr.read()).decode()
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Run(seconds, cpu_seconds, usage.ru_maxrss * 1024 / 1e6, stdout.read())


def median(runs: list[Run]) -> Run:
    """The middle run by time, with the highest peak of all."""
    return sorted(runs)[len(runs) // 2]._replace(peak_mb=max(run.peak_mb for run in runs))


def rivals_python() -> str:
    """An interpreter that has the packages of `rivals/requirements.txt`."""
    venv = TARGET / "bench-venv"
    python = str(venv / "bin" / "python")
    if not venv.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    pip = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.run([*pip, "--requirement", RIVALS / "requirements.txt"], check=True)
    return python


def memory_mb(pid: int, measure: str = "VmHWM") -> float:
    """A running process's peak resident size, or another of the sizes in /proc/PID/status."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{measure}:\s*(\d+) kB", status)[0]) * 1024 / 1e6
