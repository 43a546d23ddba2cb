"""Times memory_search over 1,000 and over 100,000 notes.

Storing them one call at a time would take minutes. So a test plan puts them into the memory plan's
store in batches, through the host's own indexing, and the real plan then searches them.

Usage: python scripts/bench/memory.py target/dist/fofa-mcp
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import stand_in

SMALL, LARGE = 1_000, 100_000
RUNS = 101
MAX_GROWTH = 10

LOADER = Path(__file__).resolve().parents[2] / "fixtures/guests/hostile-plan.wasm"
BATCH = 500

NETWORKS = ("192.0.2", "198.51.100", "203.0.113")
PRODUCTS = ("nginx", "apache", "tomcat", "jenkins", "gitlab", "redis", "grafana", "weblogic")
REMARKS = ("存在漏洞", "登录页面", "弱口令", "证书过期", "已经修复", "目录遍历")
# The only note with these words, and the oldest, so the last that a search comes to.
NEEDLE = "zebrafish at needle.example.org, 2001:db8::7 蜜罐"

# The kind of query, the query, and whether it finds anything.
QUERIES = (
    ("Rare word", "zebrafish", True),
    ("Absent word", "platypus", False),
    ("Word in every note", "exposed", True),
    ("Two common words", "nginx exposed", True),
    ("Rare and common word", "zebrafish exposed", True),
    ("Common words, never together", "nginx apache", True),
    ("Rare Chinese word", "蜜罐", True),
    ("Common Chinese word", "漏洞", True),
    ("One Chinese character", "洞", True),
    ("Rare domain", "h7.example.com", True),
    ("Domain in every note", "example.com", True),
    ("Address", "198.51.100.7", True),
    ("Absent address of common parts", "192.0.113.100", False),
)


def note(n: int, chance: random.Random) -> str:
    address = f"{NETWORKS[n % 3]}.{n % 254}"
    product, remark = chance.choice(PRODUCTS), chance.choice(REMARKS)
    return f"h{n}.example.com ({address}) has an exposed {product} console. 该系统{remark}。"


def put(n: int, content: str) -> dict[str, str]:
    """The loader's step for a note, in the form in which the memory plan stores one."""
    subjects = dict.fromkeys(("domains", "addresses", "cves", "keywords"), ())
    body = json.dumps({"category": "general", "content": content, "subjects": subjects})
    return {"do": "put", "in": "note", "id": f"{n:x}", "body": body, "text": f"{content}\ngeneral"}


class Memory:
    """The plan `memory`, over MCP."""

    def __init__(self, requests: IO[str], responses: IO[str]) -> None:
        self.requests, self.responses = requests, responses
        client = {"name": "bench", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)

    def request(self, method: str, **params: object) -> Any:
        message = {"jsonrpc": "2.0", "id": time.monotonic_ns() % 2**31, "method": method}
        print(json.dumps(message | {"params": params}), file=self.requests, flush=True)
        return json.loads(self.responses.readline())["result"]

    def call(self, method: str, **params: object) -> Any:
        arguments = {"plan": "memory", "method": method, "params": params}
        result = self.request("tools/call", name="call_plan", arguments=arguments)
        assert not result.get("isError"), result
        return result["structuredContent"]["data"]

    def milliseconds(self, query: str, *, finds: bool) -> float:
        started = time.perf_counter()
        found = self.call("search", query=query)
        seconds = time.perf_counter() - started
        assert bool(found["notes"]) is finds, (query, found)
        return seconds * 1000


@contextmanager
def serve(executable: str, home: Path, settings: str) -> Iterator[Memory]:
    (home / "fofa-mcp.toml").write_text(f"[plans.memory]\n{settings}", encoding="utf-8")
    with stand_in.serve(0) as fofa:
        env, pipe = fofa.environment(home) | {"FOFA_LOG_LEVEL": "ERROR"}, subprocess.PIPE
        with subprocess.Popen(
            [executable], env=env, stdin=pipe, stdout=pipe, encoding="utf-8"
        ) as p:
            assert p.stdin and p.stdout
            yield Memory(p.stdin, p.stdout)


@contextmanager
def filled(executable: str, count: int) -> Iterator[Memory]:
    with tempfile.TemporaryDirectory() as folder:
        home, chance = Path(folder), random.Random(1)
        with serve(executable, home, f"path = '{LOADER}'") as loader:
            for first in range(0, count, BATCH):
                numbers = range(first, first + BATCH)
                loader.call(
                    "write", steps=[put(n, note(n, chance) if n else NEEDLE) for n in numbers]
                )
        with serve(executable, home, "") as memory:
            assert memory.call("recall")["total"] == count
            yield memory


def main(executable: str) -> None:
    growths = []
    with filled(executable, SMALL) as few, filled(executable, LARGE) as many:
        print(f"| Kind | Query | {SMALL:,} notes | {LARGE:,} notes | Ratio |\n{'|---' * 5}|")
        for kind, query, finds in QUERIES:
            # In turns, so that other work on the machine slows both alike.
            runs = [[m.milliseconds(query, finds=finds) for m in (few, many)] for _ in range(RUNS)]
            small, large = map(statistics.median, zip(*runs, strict=True))
            growths.append(large / small)
            print(f"| {kind} | `{query}` | {small:.2f} ms | {large:.2f} ms | {growths[-1]:.1f} |")
    assert max(growths) <= MAX_GROWTH, "time grows too fast"


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
