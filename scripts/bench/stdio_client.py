"""The least of an MCP client over stdio, so that the server is what gets measured. Linux only."""

import itertools
import json
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from command import memory_mb

GREETING = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
EXIT_SECONDS = 10


class Reply(NamedTuple):
    # From the request's writing until the reply's line is read. Parsing is off the clock.
    seconds: float
    size: int
    result: Any


def encode(method: str, params: Mapping[str, object], **members: object) -> bytes:
    message = {"jsonrpc": "2.0", "method": method, "params": params, **members}
    return json.dumps(message).encode() + b"\n"


class Client:
    def __init__(self, process: subprocess.Popen[bytes], log: Path) -> None:
        assert process.stdin and process.stdout
        self.pid, self.input, self.output, self.log = (
            process.pid,
            process.stdin,
            process.stdout,
            log,
        )
        self.ids = itertools.count(1)

    def send(self, line: bytes) -> None:
        self.input.write(line)
        self.input.flush()

    def read_line(self) -> bytes:
        line = self.output.readline()
        assert line, f"the server has ended:\n{self.log.read_text()[-2000:]}"
        return line

    def request(self, method: str, params: Mapping[str, object]) -> Reply:
        request_id = next(self.ids)
        request = encode(method, params, id=request_id)
        started = time.perf_counter()
        self.send(request)
        while True:
            line = self.read_line()
            seconds = time.perf_counter() - started
            message = json.loads(line)
            if "id" in message:
                assert message["id"] == request_id and "result" in message, line[:2000]
                return Reply(seconds, len(line), message["result"])

    def call(self, tool: str, **arguments: object) -> Reply:
        """Calls a tool that must succeed. Gives its structured content, and its text's size."""
        reply = self.request("tools/call", {"name": tool, "arguments": arguments})
        assert not reply.result.get("isError"), reply.result["content"]
        size = sum(len(block["text"].encode()) for block in reply.result["content"])
        return Reply(reply.seconds, size, reply.result["structuredContent"])

    def memory_mb(self, measure: str = "VmHWM") -> float:
        return memory_mb(self.pid, measure)


@contextmanager
def launch(command: Sequence[str], environment: Mapping[str, str], log: Path) -> Iterator[Client]:
    """Starts and greets a server, whose stderr goes to `log`. It must end cleanly with its input."""
    pipe = subprocess.PIPE
    with (
        log.open("wb") as stderr,
        subprocess.Popen(
            command, env=environment, stdin=pipe, stdout=pipe, stderr=stderr, bufsize=1 << 16
        ) as process,
    ):
        try:
            client = Client(process, log)
            client.request("initialize", GREETING)
            client.send(encode("notifications/initialized", {}))
            yield client
            client.input.close()
            assert process.wait(EXIT_SECONDS) == 0, log.read_text()[-2000:]
        finally:
            process.kill()
