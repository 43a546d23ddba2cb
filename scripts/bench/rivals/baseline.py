"""The least that a FOFA server on the Python MCP SDK can do: fetch, and name the columns."""

import base64
import os
from typing import Any

import httpx2
from mcp.server import MCPServer

server = MCPServer("baseline", log_level="WARNING")
http = httpx2.AsyncClient(base_url=os.environ["FOFA_API_BASE"])


@server.tool()
async def fofa_search(query: str, fields: str, size: int = 100) -> dict[str, Any]:
    encoded, names = base64.b64encode(query.encode()).decode(), fields.split(",")
    params = {
        "key": os.environ["FOFA_KEY"],
        "qbase64": encoded,
        "fields": fields,
        "size": str(size),
    }
    rows = (await http.get("/search/all", params=params)).json()["results"]
    return {"data": [dict(zip(names, row, strict=True)) for row in rows]}


server.run()
