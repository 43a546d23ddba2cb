"""Lists and calls every tool through the official Python MCP SDK, over stdio and HTTP.

Usage: PYTHONPATH=scripts/bench python scripts/sdk/client.py PATH_TO_FOFA_MCP
"""

import asyncio
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent, TextResourceContents
from team_server import Team

QUERY = 'domain="example.com"'
# The initialize handshake, and the first protocol revision that has none.
LIFECYCLES = ("legacy", "2026-07-28")


class Caller:
    """Checks what every result has in common, and remembers which tools were called."""

    def __init__(self, client: Client, http: httpx2.AsyncClient | None = None) -> None:
        self.client, self.http = client, http
        self.called: set[str] = set()

    async def __call__(self, tool: str, *, ok: bool = True, **arguments: object) -> Any:
        self.called.add(tool)
        result = await self.client.call_tool(tool, arguments)
        (block,) = result.content
        assert isinstance(block, TextContent)
        body = json.loads(block.text)
        assert body == result.structured_content, block.text
        assert body["ok"] is ok and bool(result.is_error) is not ok, block.text
        return body

    async def lines_of(self, result: Any) -> list[bytes]:
        """The lines of the file that a call has written."""
        if self.http is None:
            return Path(result["path"]).read_bytes().splitlines()
        return (await self.http.get(result["url"])).raise_for_status().content.splitlines()


async def call_every_tool(call: Caller) -> None:
    health = await call("fofa_health")
    assert (health["service"], health["accounts_configured"]) == ("fofa-mcp", 1), health

    account = await call("fofa_account_info")
    assert account["data"]["email"] == "d***@example.com", account

    first = await call("fofa_search", query=QUERY, size=5)
    assert first["demo"] and first["summary"]["has_more"], first
    assert [row["domain"] for row in first["data"]] == ["example.com"] * 5, first

    token = first["pagination"]["next_token"]
    second = await call("fofa_search_next", query=QUERY, size=5, next_token=token, cursor_page=2)
    both = await call("fofa_search", query=QUERY, size=10)
    assert first["data"] + second["data"] == both["data"], second

    built = await call("fofa_search_structured", domain="example.com", port="80,443", size=50)
    assert {row["port"] for row in built["data"]} == {"80", "443"}, built

    stats = await call("fofa_stats", query=QUERY, fields=["country"], top_n=3)
    assert [group["field"] for group in stats["data"]] == ["country"] * 3, stats
    assert stats["summary"]["total"] == first["summary"]["total"], stats

    asset = first["data"][0]
    host = await call("fofa_host", host=asset["ip"])
    assert int(asset["port"]) in host["data"]["port"], host

    checked = await call("fofa_check_query", query=QUERY)
    assert (checked["data"]["valid"], checked["data"]["sent"]) == (True, QUERY), checked

    exported = await call("fofa_export", query=QUERY, limit=10, format="jsonl")
    lines = await call.lines_of(exported)
    assert [json.loads(line) for line in lines] == both["data"], exported

    collected = await call("inventory_collect", name="acme", targets=["example.com"])
    assets = collected["summary"]["assets"]
    owned = await call("inventory_query", name="acme", group_by=["ownership"])
    assert sum(group["count"] for group in owned["data"]) == assets > 0, owned
    findings = await call("inventory_findings", name="acme", severity="high")
    assert "remote-desktop" in [finding["check"] for finding in findings["data"]], findings
    changes = await call("inventory_changes", name="acme")
    assert changes["data"] == [], changes
    report = await call("inventory_report", name="acme", format="jsonl")
    assert len(await call.lines_of(report)) == assets, report
    history = await call("inventory_history", name="acme")
    assert [day["complete"] for day in history["data"]] == [True], history
    mark = await call("inventory_mark", name="acme", where='protocol="rdp"', not_ours=True)
    assert mark["summary"]["state"] == "proposed", mark

    plans = await call("discover_plans")
    assert [plan["name"] for plan in plans["data"]] == ["fofa", "inventory"], plans
    params = {"query": QUERY, "size": 10}
    routed = await call("call_plan", plan="fofa", method="search", params=params)
    assert routed["data"] == both["data"], routed

    refused = await call("fofa_search", ok=False, query='title="unclosed')
    assert refused["error"]["type"] == "invalid_query", refused


async def check(client: Client, http: httpx2.AsyncClient | None = None) -> int:
    async with client:
        listed = {tool.name for tool in (await client.list_tools()).tools}
        call = Caller(client, http)
        await call_every_tool(call)
        syntax, _fields = (await client.list_resources()).resources
        (page,) = (await client.read_resource(syntax.uri)).contents
        assert isinstance(page, TextResourceContents) and "&&" in page.text, page
    assert listed == call.called, f"listed or called, but not both: {listed ^ call.called}"
    return len(listed)


async def main(executable: str, home: Path) -> None:
    for lifecycle in LIFECYCLES:
        env = {"FOFA_HOME": str(home / lifecycle), "FOFA_CODE_CACHE": str(home / "cache")}
        env |= {"FOFA_LOG_LEVEL": "ERROR"}
        server = StdioServerParameters(command=executable, args=["--demo"], env=env)
        count = await check(Client(server, mode=lifecycle, read_timeout_seconds=60))
        print(f"Python SDK, stdio, {lifecycle}: listed and called {count} tools")

        team = Team([executable, "--demo"], env)
        headers = {"Authorization": f"Bearer {team.run('clients', 'add', 'sdk')}"}
        with team.serve(home / "log") as served:
            async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
                transport = streamable_http_client(served.url, http_client=http)
                count = await check(Client(transport, mode=lifecycle), http)
        print(f"Python SDK, HTTP, {lifecycle}: listed and called {count} tools")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(sys.argv[1], Path(folder)))
