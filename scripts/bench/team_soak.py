"""Has 200 clients call over HTTP, through faults, revocations and a kill -9. Linux only.

No budget is overrun, every call that reached FOFA has its record, no secret appears, and memory
levels off.
"""

import argparse
import asyncio
import json
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

import faults
import stand_in
from command import memory_mb
from soak import KEYS, MEMORY_SAMPLES, SETTINGS, assert_no_key, check_memory, expected_outcome
from team_server import Connection, Served, Team

CLIENTS = 200
# A timeout that the load itself could cause would be a fault that no plan has.
PATIENT = {"FOFA_TIMEOUT_SEC": "10", "FOFA_MAX_CALL_SECONDS": "300"}
# One client in this many is revoked, and as many have a budget that runs out.
EVERY = 10


class Soak:
    """Call n is made by client n % CLIENTS."""

    def __init__(self, team: Team, plans: list[faults.Plan], limit: int) -> None:
        self.team, self.plans, self.limit = team, plans, limit
        topics = ("small" if client % EVERY == 0 else "large" for client in range(CLIENTS))
        self.tokens = [
            team.run("clients", "add", f"c{n}", "--topic", t) for n, t in enumerate(topics)
        ]
        self.next_call = list(range(CLIENTS))
        self.outcomes: dict[int, str] = {}
        self.revoking: set[int] = set()
        self.after_revocation: set[int] = set()
        self.revoked: set[int] = set()
        self.memory_mb: list[float] = []

    async def serve_until(self, server: Served, answered: int, *, kills: bool) -> None:
        callers = [asyncio.create_task(self.call(server, client)) for client in range(CLIENTS)]
        revoker = None if kills else asyncio.create_task(self.revoke())
        first, self.memory_mb = len(self.outcomes), []
        while len(self.outcomes) < answered and not all(caller.done() for caller in callers):
            if (
                len(self.outcomes) - first
                >= len(self.memory_mb) * (answered - first) / MEMORY_SAMPLES
            ):
                self.memory_mb.append(memory_mb(server.process.pid, "VmRSS"))
            await asyncio.sleep(0.002)
        if kills:
            server.process.kill()
            server.process.wait()
        await asyncio.gather(*callers, *filter(None, [revoker]))

    async def revoke(self) -> None:
        for client in range(1, CLIENTS, EVERY):
            self.revoking.add(client)
            await asyncio.to_thread(self.team.run, "clients", "revoke", f"c{client}")
            self.revoked.add(client)

    async def call(self, server: Served, client: int) -> None:
        connection = Connection(server.url, self.tokens[client])
        while (n := self.next_call[client]) < len(self.plans) and server.process.poll() is None:
            self.next_call[client] += CLIENTS
            if client in self.revoked:
                self.after_revocation.add(n)
            arguments = {"query": faults.query(n), "task_id": f"task-{n}", "size": faults.ROWS}
            try:
                async with asyncio.timeout(self.patience(n)):
                    self.outcomes[n] = self.check(
                        n, *await connection.call("fofa_search", arguments)
                    )
            except TimeoutError:
                self.outcomes[n] = "hung up"
            except (OSError, asyncio.IncompleteReadError):
                assert server.process.poll() is not None, f"call {n} lost its connection"
                self.outcomes[n] = "killed"
        connection.close()

    def patience(self, n: int) -> float | None:
        """A client cancels by hanging up."""
        seconds = {faults.Fault.CANCEL_AT_ONCE: 0.005, faults.Fault.CANCEL_WHILE_HELD: 2}
        return seconds.get(self.plans[n].fault)

    def check(self, n: int, status: int, body: bytes) -> str:
        client = n % CLIENTS
        assert_no_key(body)
        if status == 401:
            assert client in self.revoking, body
            return "revoked"
        assert status == 200 and n not in self.after_revocation, (n, status, body)
        result = json.loads(body)["result"]["structuredContent"]
        outcome: str = "ok" if result["ok"] else result["error"]["type"]
        allowed = {expected_outcome(self.plans[n])}
        allowed |= {"policy_denied"} if client % EVERY == 0 else set()
        allowed |= {"cancelled"} if client in self.revoking else set()
        assert outcome in allowed and result["task_id"] == f"task-{n}", (self.plans[n], result)
        if result["ok"]:
            assert [row["title"].split()[0] for row in result["data"]] == [str(n)] * faults.ROWS
        return outcome

    def check_books(self, sent: set[int]) -> None:
        lines = self.team.run("audit", "--json", "--plan", "fofa").splitlines()
        recorded = {(record["task_id"], record["client"]) for record in map(json.loads, lines)}
        assert {(f"task-{n}", f"c{n % CLIENTS}") for n in sent} <= recorded, "a call has no record"
        assert not sent & self.after_revocation, "a revoked client reached FOFA"
        by_client = Counter(n % CLIENTS for n in sent)
        for listed in json.loads(self.team.run("clients", "list", "--json")):
            used, limit = listed["monthly"]["requests"].values()
            seen = by_client[int(listed["name"][1:])]
            assert seen <= used and (limit is None or used == limit == self.limit), (seen, listed)
        print(f"Outcomes: {dict(Counter(self.outcomes.values()))}")
        print(f"{len(sent):,} calls reached FOFA; {len(lines):,} have a record")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable")
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--brief", action="store_true", help="too short for memory to level off")
    options = parser.parse_args()
    plans, started = faults.make_plans(options.calls, options.seed, races_from=0), time.monotonic()
    limit = options.calls // CLIENTS // 2
    with (
        tempfile.TemporaryDirectory() as folder,
        stand_in.running(faults.FaultyStandIn(plans, lambda _: None)) as fofa,
    ):
        home = Path(folder)
        config = f"topics.large = {{}}\ntopics.small.budget.monthly.requests = {limit}"
        # A client whose budget is spent goes on calling, faster than the default allows.
        config += f"\nhttp.free_calls_per_minute = {options.calls}"
        (home / "fofa-mcp.toml").write_text(config)
        settings = stand_in.NO_BUDGET | SETTINGS | PATIENT | KEYS
        soak = Soak(Team([options.executable], fofa.environment(home) | settings), plans, limit)
        with soak.team.serve(home / "first.log") as server:
            asyncio.run(soak.serve_until(server, options.calls // 5, kills=True))
        with soak.team.serve(home / "second.log") as server:
            asyncio.run(soak.serve_until(server, options.calls, kills=False))
            if not options.brief:
                check_memory(soak.memory_mb, memory_mb(server.process.pid))
            server.process.send_signal(signal.SIGTERM)
            assert server.process.wait() == 0
        soak.check_books(set(fofa.attempts))
        for file in [*home.glob("*.log"), *home.glob("data/*.*")]:
            content = file.read_bytes()
            assert_no_key(content)
            assert b"fofa_mcp_" not in content, f"{file.name} holds a token"
    print(f"Passed in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
