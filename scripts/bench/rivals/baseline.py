"""The least that a FOFA server on the Python MCP SDK can do: fetch, and name the columns."""

import base64
import os
import socket
import sys
from typing import Any

import httpx2
import uvicorn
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


if sys.argv[1:] == ["--http"]:
    # This is the SDK's quickest way over HTTP. The address is printed once it takes connections.
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    app = server.streamable_http_app(json_response=True, stateless_http=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
else:
    server.run()
