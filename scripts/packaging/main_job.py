"""Does an analyst's main job with an installed fofa-mcp, on the demo, in folders whose names have
spaces and Chinese. It needs only Python, and runs on every platform.

Usage: python main_job.py COMMAND...    such as `fofa-mcp`, or `wine fofa-mcp.exe`
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

CARGO_TOML = Path(__file__).resolve().parents[2] / "Cargo.toml"
VERSION = tomllib.loads(CARGO_TOML.read_text(encoding="utf-8"))["workspace"]["package"]["version"]

QUERY = 'domain="example.com"'

# The first start compiles the policy, which under Wine can take a while.
HANG_SECONDS = 120


@dataclass
class Session:
    process: subprocess.Popen[bytes]

    def send(self, **message: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, **params: object) -> Any:
        assert self.process.stdout
        self.send(id=1, method=method, params=params)
        # Every line must be JSON, since stdout is MCP's alone.
        answer = next(m for m in map(json.loads, self.process.stdout) if "id" in m)
        return answer["result"]

    def call(self, tool: str, **arguments: object) -> Any:
        result = self.request("tools/call", name=tool, arguments=arguments)["structuredContent"]
        assert result["ok"], result
        return result


@dataclass
class Installed:
    command: Sequence[str]
    folder: Path
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def home(self) -> Path:
        return self.folder / "设置 home"

    @property
    def env(self) -> dict[str, str]:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("FOFA_")}
        # A relative path reads the same under Wine.
        return inherited | {"FOFA_HOME": self.home.name, "FOFA_LOG_LEVEL": "ERROR"} | self.variables

    def run(self, *args: str, stdin: str = "") -> str:
        command = [*self.command, "--demo", *args]
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            input=stdin.encode(),
            capture_output=True,
            timeout=HANG_SECONDS,
            check=False,
        )
        assert done.returncode == 0, (args, done.returncode, done.stderr.decode(errors="replace"))
        return done.stdout.decode()

    @contextmanager
    def serve(self) -> Iterator[Session]:
        pipe, command = subprocess.PIPE, [*self.command, "--demo"]
        with subprocess.Popen(
            command, cwd=self.folder, env=self.env, stdin=pipe, stdout=pipe
        ) as process:
            try:
                session, client = Session(process), {"name": "main job", "version": "1"}
                greeting = session.request(
                    "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client
                )
                assert greeting["serverInfo"]["version"] == VERSION, greeting
                session.send(method="notifications/initialized")
                yield session
            finally:
                process.kill()


def serve_over_stdio(installed: Installed) -> int:
    with installed.serve() as session:
        assert "fofa_search" in {tool["name"] for tool in session.request("tools/list")["tools"]}
        found = session.call("fofa_search", query=QUERY, size=5)
        assert len(found["data"]) == 5, found
        saved = session.call("fofa_export", query=QUERY, file="a.jsonl", limit=7)
        assert saved["summary"]["rows_written"] == 7, saved
        assert len((installed.home / "data/exports/a.jsonl").read_bytes().splitlines()) == 7
        assert session.process.stdin
        session.process.stdin.close()
        assert session.process.wait(HANG_SECONDS) == 0
    return int(found["summary"]["total"])


def export_and_resume(installed: Installed, total: int) -> None:
    def export(name: str, *flags: str) -> list[list[str]]:
        installed.run("export", "-o", name, "-f", "host,port,title", *flags, stdin=QUERY)
        with (installed.folder / name).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))[1:]

    assert len(export("资产 list.csv", "--limit", "130", "--page-size", "50")) == 130
    resumed = export("资产 list.csv", "--resume", "--limit", "10000")
    assert len(resumed) == total and resumed == export("whole.csv")
    assert not (installed.folder / "资产 list.csv.resume").exists()


def keep_an_inventory(installed: Installed) -> None:
    def inventory(verb: str, *args: str) -> Any:
        return json.loads(installed.run("inventory", verb, "示例 公司", *args, "--json"))

    assert inventory("collect", "example.com")["summary"]["complete"]
    assert "remote-desktop" in {finding["check"] for finding in inventory("findings")["data"]}
    fixes = inventory("findings", "--top", "10")["data"]
    assert len(fixes) == 10 and all(fix["reason"] for fix in fixes), fixes
    assert "known-exploited" in {fix["check"] for fix in fixes}, fixes
    installed.variables["FOFA_DEMO_DAY"] = "7"
    inventory("collect")
    assert inventory("changes")["data"]
    installed.run("inventory", "report", "示例 公司", "-o", "报告 1.html")
    assert "示例 公司" in (installed.folder / "报告 1.html").read_text(encoding="utf-8")


def main(command: Sequence[str]) -> None:
    with tempfile.TemporaryDirectory(prefix="工作 folder ") as folder:
        installed = Installed(command, Path(folder))
        assert installed.run("--version").split()[-1] == VERSION
        assert {line.split()[0] for line in installed.run("selftest").splitlines()} == {"held"}
        total = serve_over_stdio(installed)
        export_and_resume(installed, total)
        keep_an_inventory(installed)
    print(
        f"{' '.join(command)}: served MCP, resumed an export of {total} rows, listed the top fixes and wrote a report"
    )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
