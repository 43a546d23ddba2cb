"""A FOFA on loopback for benchmarks, quick enough that the client is what gets measured.

Every query matches the same assets. Their rows are rendered once and repeat in a cycle.
"""

import functools
import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TypeVar
from urllib.parse import parse_qsl, urlsplit

# FOFA's largest page, so that no page holds a row twice.
CYCLE = 10_000
# An allowance that no run uses up, and no points that a lost reply could have cost.
ACCOUNT = {
    "error": False,
    "vip_level": 5,
    "remain_api_query": 10**9,
    "remain_api_data": 10**12,
    "fofa_point": 0,
    "remain_free_point": 0,
}
NO_BUDGET = {"FOFA_MAX_REQUESTS_PER_SESSION": str(10**9), "FOFA_MAX_TOTAL_RESULTS": str(10**9)}

# The text of one field of the asset with that number.
Cell = Callable[[str, int], str]


def typical_cell(field: str, n: int) -> str:
    return {
        "ip": f"192.0.2.{n % 256}",
        "port": ("443", "80", "8443")[n % 3],
        "protocol": ("https", "http", "https")[n % 3],
        "host": f"h{n}.example.com",
        "domain": "example.com",
        "icp": "京ICP备00000000号",
        "title": f'示例系统 {n}, "Example" sign-in',
        "server": "nginx/1.24.0",
    }.get(field, f"{field} {n}")


def in_lap(text: bytes, lap: int) -> bytes:
    """Gives each later lap of the cycle other host names, since an export stops at a repeated page."""
    return text.replace(b".example.com", b".lap%d.example.com" % lap) if lap else text


def check_hosts(hosts: list[str], rows: int) -> None:
    """Asserts that these are the hosts of a whole first page."""
    assert hosts == [f"h{n}.example.com" for n in range(rows)], f"{len(hosts)} rows: {hosts[:3]}"


def response(body: bytes, status: bytes = b"200 OK") -> bytes:
    head = b"HTTP/1.1 %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    return head % (status, len(body)) + body


class StandIn(ThreadingHTTPServer):
    # Every call in flight may connect at once.
    request_queue_size = 512

    def __init__(self, total: int, cell: Cell) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.total = total
        self.cell = cell
        self.rows = functools.cache(self.render)

    def environment(self, home: Path) -> dict[str, str]:
        """For a fofa-mcp that talks to this server alone, unpaced."""
        kept = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        return kept | {
            "FOFA_HOME": str(home),
            "FOFA_API_BASE": f"http://127.0.0.1:{self.server_port}/api/v1",
            "FOFA_KEY": "0123456789abcdef" * 2,
            "FOFA_REQUESTS_PER_SEC": "0",
        }

    def render(self, fields: str) -> list[bytes]:
        def row(n: int) -> bytes:
            cells = [self.cell(field, n) for field in fields.split(",")]
            # FOFA gives a lone field without its brackets.
            return json.dumps(cells if len(cells) > 1 else cells[0], ensure_ascii=False).encode()

        return [row(n) for n in range(min(self.total, CYCLE))]

    def search(self, params: Mapping[str, str], *, by_cursor: bool) -> bytes:
        size = int(params["size"])
        start = int(params.get("next", (int(params.get("page", 1)) - 1) * size))
        count = max(0, min(size, self.total - start))
        head: dict[str, object] = {"error": False, "consumed_fpoint": 0, "size": self.total}
        if by_cursor:
            head["next"] = str(start + count) if start + count < self.total else ""
        rows, end = self.rows(params["fields"]), start + count
        page = b",".join(
            in_lap(b",".join(rows[max(start - lap * CYCLE, 0) : end - lap * CYCLE]), lap)
            for lap in range(start // CYCLE, (end - 1) // CYCLE + 1)
            if count
        )
        return b'%s,"results":[%s]}' % (json.dumps(head).encode().removesuffix(b"}"), page)


class Handler(BaseHTTPRequestHandler):
    server: StandIn
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # A client may be killed at any point.
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        match url.path.removeprefix("/api/v1"):
            case "/info/my":
                body = json.dumps(ACCOUNT).encode()
            case "/search/all" | "/search/next" as path:
                params = dict(parse_qsl(url.query))
                body = self.server.search(params, by_cursor=path == "/search/next")
            case _:
                self.send_error(404)
                return
        self.wfile.write(response(body))


AnyStandIn = TypeVar("AnyStandIn", bound=StandIn)


@contextmanager
def running(server: AnyStandIn) -> Iterator[AnyStandIn]:
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def serve(total: int, cell: Cell = typical_cell) -> AbstractContextManager[StandIn]:
    return running(StandIn(total, cell))
