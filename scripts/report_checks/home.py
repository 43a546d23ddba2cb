"""A home folder, and the executable's commands on it."""

import csv
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Asset(NamedTuple):
    """A row of a file to import."""

    host: str
    ip: str
    port: int
    protocol: str
    title: str = ""
    server: str = ""
    org: str = "Example"


class Home:
    def __init__(self, executable: str, folder: Path) -> None:
        self.executable, self.folder = executable, folder

    def run(self, *arguments: str, day: int = 0) -> str:
        environment = {"PATH": os.environ["PATH"], "FOFA_HOME": str(self.folder)}
        environment |= {"FOFA_DEMO_DAY": str(day), "FOFA_GUEST_TIMEOUT_SEC": "60"}
        command = [self.executable, "--demo", "inventory", *arguments]
        ended = subprocess.run(
            command, check=False, env=environment, capture_output=True, text=True
        )
        assert ended.returncode == 0, ended.stderr
        return ended.stdout

    def load(self, name: str, assets: Sequence[Asset], *options: str) -> None:
        file = self.folder / "rows.csv"
        with file.open("w", encoding="utf-8", newline="") as lines:
            csv.writer(lines).writerows([Asset._fields, *assets])
        self.run("import", name, str(file), *options)

    def report(self, name: str, file_name: str, *options: str, day: int = 0) -> Path:
        file = self.folder / file_name
        self.run("report", name, "-o", str(file), *options, day=day)
        return file
