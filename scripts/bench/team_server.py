"""A team's server on loopback, and the least of an MCP client for it. Linux only."""

import asyncio
import json
import re
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

REVISION = "2026-07-28"
META = {
    "io.modelcontextprotocol/protocolVersion": REVISION,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": {"name": "benchmark", "version": "1"},
}
# An unoptimised build may first have to compile its guests.
START_SECONDS = 120


class Served(NamedTuple):
    url: str
    process: subprocess.Popen[bytes]


class Team(NamedTuple):
    # The executable, and any global flags.
    program: Sequence[str]
    environment: Mapping[str, str]

    def run(self, *arguments: str) -> str:
        command = [*self.program, *arguments]
        ended = subprocess.run(command, env=self.environment, capture_output=True, check=False)
        assert ended.returncode == 0, ended.stderr.decode()
        return ended.stdout.decode().strip()

    @contextmanager
    def serve(self, log: Path) -> Iterator[Served]:
        command = [*self.program, "serve", "--http", "127.0.0.1:0"]
        with start(command, self.environment, log) as served:
            yield served


@contextmanager
def start(command: Sequence[str], environment: Mapping[str, str], log: Path) -> Iterator[Served]:
    """Starts a server that names its address on stderr, which goes to `log`."""
    with log.open("wb") as stderr, subprocess.Popen(command, env=environment, stderr=stderr) as run:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not (found := re.search(r"https?://127\.0\.0\.1:\d+(?=\D)", log.read_text())):
                assert run.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            yield Served(f"{found[0]}/mcp", run)
        finally:
            run.kill()


class Connection:
    """One client's connection, which is opened again after any failure."""

    def __init__(self, url: str, token: str) -> None:
        self.address, self.token = urlsplit(url), token
        self.streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def call(self, tool: str, arguments: Mapping[str, object]) -> tuple[int, bytes]:
        """Gives the status, and the body unparsed."""
        params = {"name": tool, "arguments": arguments, "_meta": META}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        request = (
            f"POST /mcp HTTP/1.1\r\nHost: {self.address.netloc}\r\n"
            f"Authorization: Bearer {self.token}\r\nAccept: application/json, text/event-stream\r\n"
            f"MCP-Protocol-Version: {REVISION}\r\nMcp-Method: tools/call\r\nMcp-Name: {tool}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        )
        try:
            if self.streams is None:
                self.streams = await asyncio.open_connection("127.0.0.1", self.address.port)
            reader, writer = self.streams
            writer.write(request.encode())
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            status = int(head.split()[1])
            answer = await read_body(reader, head)
        except BaseException:
            self.close()
            raise
        if status != 200:
            self.close()
        return status, answer

    def close(self) -> None:
        if self.streams:
            self.streams[1].close()
            self.streams = None


async def read_body(reader: asyncio.StreamReader, head: bytes) -> bytes:
    if length := re.search(rb"content-length: (\d+)", head):
        return await reader.readexactly(int(length[1]))
    chunks = []
    while True:
        size = int(await reader.readuntil(b"\r\n"), 16)
        chunks.append((await reader.readexactly(size + 2))[:-2])
        if size == 0:
            return b"".join(chunks)
