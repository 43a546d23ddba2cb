"""Builds the example policies, and tries each on the demo data.

Usage: python scripts/sdk/examples.py PATH_TO_FOFA_MCP
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from client import QUERY, Caller
from mcp import Client, StdioServerParameters

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")

# Small enough that the expiring certificates take several pages.
PAGE_SIZE = 20

Rows = list[dict[str, str]]


def build_rust(package: str) -> Path:
    build = ["cargo", "build", "--locked", "--package", package, "--target", "wasm32-wasip2"]
    subprocess.run(build, cwd=ROOT, check=True)
    return TARGET / f"wasm32-wasip2/debug/{package.replace('-', '_')}.wasm"


def build_python(folder: str, module: str, wit: str, world: str) -> Path:
    built = TARGET / f"{folder}.wasm"
    build = ["componentize-py", "-d", str(ROOT / wit), "-w", world, "componentize", module]
    subprocess.run([*build, "-o", built], cwd=ROOT / "examples" / folder, check=True)
    return built


@dataclass
class Host:
    """One home folder for every run, so that each component is compiled once."""

    executable: str
    home: Path

    @property
    def env(self) -> dict[str, str]:
        return {"FOFA_HOME": str(self.home), "FOFA_LOG_LEVEL": "ERROR"}

    def check(self, policy: Path) -> None:
        command = [self.executable, "--demo", "policy", "check", str(policy)]
        subprocess.run(command, env=self.env, check=True)

    @asynccontextmanager
    async def serve(self, *flags: str, **variables: str) -> AsyncIterator[Caller]:
        server = StdioServerParameters(
            command=self.executable, args=["--demo", *flags], env=self.env | variables
        )
        async with Client(server, read_timeout_seconds=120) as client:
            yield Caller(client)


async def tool_names(call: Caller) -> set[str]:
    """Those of the policy. The host's are always there."""
    listed = {tool.name for tool in (await call.client.list_tools()).tools}
    return listed - {"fofa_health", "discover_plans", "call_plan"}


async def read_assets(host: Host) -> Rows:
    """What the examples' answers are held against: the rows that the built-in policy gives."""
    fields = ["host", "ip", "domain", "port", "protocol", "os", "country_name", "cert.not_after"]
    async with host.serve(FOFA_MAX_PAGE_SIZE="1000", FOFA_MAX_RESULT_BYTES="1000000") as call:
        found = await call("fofa_search", query=QUERY, fields=fields, size=1000)
    assets: Rows = found["data"]
    assert len(assets) == found["summary"]["total"] > 0, found["summary"]
    return assets


async def counts_only_lets_no_row_out(host: Host, policy: Path, assets: Rows) -> None:
    config = host.home / "counts-only.toml"
    config.write_text(f"[policy]\npath = '{policy}'\n[policy.settings]\nmax_groups = 3\n")
    groupings = {"country": "country_name", "port": "port", "protocol": "protocol", "os": "os"}
    results: list[Any] = []
    async with host.serve(FOFA_CONFIG=str(config)) as call:
        assert await tool_names(call) == {"count_assets"}

        for by, field in groupings.items():
            counted = await call("count_assets", query=QUERY, by=by)
            counts = Counter(asset[field] for asset in assets if asset[field])
            largest = sorted(counts.items(), key=lambda group: (-group[1], group[0]))[:3]
            assert counted["data"] == [{"value": v, "count": n} for v, n in largest], counted
            assert counted["summary"] == {"by": by, "total": len(assets)}, counted
            results.append(counted)

        for by in ("ip", "host", "domain", "title", "port,domain"):
            refused = await call("count_assets", ok=False, query=QUERY, by=by)
            assert refused["error"]["type"] == "policy_denied", refused
            results.append(refused)

        nothing = await call("count_assets", query='domain="absent.example"', by="port")
        assert (nothing["data"], nothing["summary"]["total"]) == ([], 0), nothing

    said = json.dumps(results)
    leaked = {a[field] for a in assets for field in ("host", "ip", "domain") if a[field] in said}
    assert not leaked, leaked
    print(f"counts-only: counted {len(assets)} assets, and named none")


async def python_policy_lists_what_expires(host: Host, policy: Path, assets: Rows) -> None:
    tool = "expiring_certificates"
    certificates = [
        {"host": asset["host"], "ip": asset["ip"], "expires": asset["cert.not_after"]}
        for asset in assets
        if asset["cert.not_after"]
    ]
    before = sorted(row["expires"] for row in certificates)[len(certificates) // 2][:10]
    expiring = [row for row in certificates if row["expires"] < before]
    assert PAGE_SIZE < len(expiring) < len(certificates), before

    async with host.serve("--policy", str(policy), FOFA_DEFAULT_PAGE_SIZE=str(PAGE_SIZE)) as call:
        assert await tool_names(call) == {tool}

        rows: Rows = []
        paging: dict[str, Any] = {}
        while True:
            page = await call(tool, domain="example.com", before=before, **paging)
            rows += page["data"]
            if not page["summary"]["has_more"]:
                break
            at = page["pagination"]
            paging = {"next_token": at["next_token"], "cursor_page": at["page"] + 1}
        assert rows == expiring, rows

        for name, value in (("domain", 'example.com" || port="22'), ("before", "soon")):
            arguments: dict[str, Any] = {"domain": "example.com", "before": before, name: value}
            error = (await call(tool, ok=False, **arguments))["error"]
            assert error["type"] == "invalid_query" and f"`{name}`" in error["message"], error
    print(f"python-policy: listed {len(rows)} of {len(certificates)} certificates")


async def main(executable: str) -> None:
    examples = {
        build_rust("counts-only"): counts_only_lets_no_row_out,
        build_python("python-policy", "app", "wit", "policy"): python_policy_lists_what_expires,
    }
    with tempfile.TemporaryDirectory() as home:
        host = Host(executable, Path(home))
        assets = await read_assets(host)
        for policy, test in examples.items():
            host.check(policy)
            await test(host, policy, assets)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(main(sys.argv[1]))
