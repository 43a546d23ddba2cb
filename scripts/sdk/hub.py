"""Searches the demo data, stores a note and reads a file through the official filesystem server,
confined, all with the official Python SDK and one fofa-mcp. Then finds each call in the audit.

Usage: npm --prefix scripts/sdk ci && python scripts/sdk/hub.py PATH_TO_FOFA_MCP
"""

import asyncio
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from client import QUERY, Caller
from mcp import Client, StdioServerParameters

MODULES = Path(__file__).resolve().parent / "node_modules"
FILESYSTEM = MODULES / ".bin/mcp-server-filesystem"
NODE = Path(shutil.which("node") or "node").resolve()
SCOPE = "In scope: example.com 示例\n"

# The server is told that it may use the whole home folder, so only the sandbox holds it back.
CONFIG = f"""
[plans.memory]

[servers.files]
command = {json.dumps(str(FILESYSTEM), ensure_ascii=False)}
args = ["."]
sandbox.read = {json.dumps([str(MODULES), str(NODE)], ensure_ascii=False)}
sandbox.write = ["case"]
expose = true

[topics.default]
allow = ["fofa:*", "memory:*", "files:read_*", "files:edit_file"]
"""


async def investigate(client: Client, case: Path) -> None:
    call = Caller(client)
    found = await call("fofa_search", query=QUERY, size=1)
    address = found["data"][0]["ip"]

    note = {"content": f"{address} serves example.com"}
    stored = await call("call_plan", plan="memory", method="store", params=note)
    assert stored["data"]["subjects"]["addresses"] == [address], stored

    scope = {"path": str(case / "scope.txt")}
    read = await call("call_plan", plan="files", method="read_text_file", params=scope)
    assert read["data"]["content"][0]["text"] == SCOPE, read

    # As a tool of its own, where the SDK holds the result against the server's outputSchema.
    listed = {tool.name for tool in (await client.list_tools()).tools}
    assert "files__read_text_file" in listed and "files__write_file" not in listed, listed
    relayed = await client.call_tool("files__read_text_file", scope)
    assert relayed.structured_content == {"content": SCOPE}, relayed

    erase = scope | {"content": ""}
    await call("call_plan", ok=False, plan="files", method="write_file", params=erase)
    assert (case / "scope.txt").read_text(encoding="utf-8") == SCOPE

    async def edit(path: Path, old: str, new: str, ok: bool) -> None:
        params = {"path": str(path), "edits": [{"oldText": old, "newText": new}]}
        await call("call_plan", ok=ok, plan="files", method="edit_file", params=params)

    await edit(case / "scope.txt", "In scope", "Ours", ok=True)
    assert (case / "scope.txt").read_text(encoding="utf-8").startswith("Ours")
    await edit(case.parent / "fofa-mcp.toml", "files:read_*", "files:*", ok=False)
    assert (case.parent / "fofa-mcp.toml").read_text(encoding="utf-8") == CONFIG
    env_file = {"path": str(case.parent / ".env")}
    refused = await call("call_plan", ok=False, plan="files", method="read_file", params=env_file)
    assert "EACCES" in refused["error"]["message"], refused


async def check(executable: str, home: Path) -> None:
    env = {"PATH": os.environ["PATH"], "FOFA_HOME": str(home), "FOFA_LOG_LEVEL": "ERROR"}

    def run(*args: str) -> str:
        return subprocess.check_output([executable, "--demo", *args], env=env, encoding="utf-8")

    (home / "case").mkdir()
    (home / "case/scope.txt").write_text(SCOPE, encoding="utf-8")
    (home / "fofa-mcp.toml").write_text(CONFIG, encoding="utf-8")
    (home / ".env").write_text("FOFA_MAX_PAGE_SIZE=50\n", encoding="utf-8")
    run("servers", "pin")
    (files,) = json.loads(run("servers", "list", "--json"))
    assert (files["state"], files["withheld"], files["sandbox"]) == ("ready", [], "confined"), files

    server = StdioServerParameters(command=executable, args=["--demo"], env=env)
    async with Client(server, read_timeout_seconds=60) as client:
        await investigate(client, home / "case")

    records = map(json.loads, run("audit", "--json").splitlines())
    calls = [(record["plan"], record["method"], record["outcome"]) for record in records]
    assert calls == [
        ("fofa", "fofa_search", "ok"),
        ("memory", "memory_store", "ok"),
        ("files", "read_text_file", "ok"),
        ("files", "read_text_file", "ok"),
        ("files", "write_file", "denied"),
        ("files", "edit_file", "ok"),
        ("files", "edit_file", "failed"),
        ("files", "read_file", "failed"),
    ], calls
    print(run("audit"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(check(sys.argv[1], Path(folder).resolve()))
