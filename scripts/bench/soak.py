"""Makes many calls through faults, cancellations and policy swaps, and checks what held. Linux only.

Every call that is not cancelled gets exactly one answer, its own. The budget agrees with what the
stand-in saw, no key appears, and memory levels off.
"""

import argparse
import json
import queue
import shutil
import statistics
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Any

import faults
import stand_in
from faults import Fault
from stdio_client import Client, encode, launch

POLICY = Path(__file__).resolve().parents[2] / "host" / "components" / "policy.wasm"
AT_A_TIME = 32
CALLS_A_SWAP = 500
MEMORY_SAMPLES = 100
# From the second quarter of the run to the last. The first fills the caches.
MAX_MEMORY_GROWTH = 1.1
# Far longer than a call with all its retries.
MAX_SILENCE_SECONDS = 60
SETTLING_SECONDS = 0.5

KEYS = {"FOFA_KEY": "5eed0a1b2c3d4e5f" * 2, "FOFA_KEY_BACKUP": "f9e8d7c6b5a45eed" * 2}
SETTINGS = {
    "FOFA_TIMEOUT_SEC": "1",
    "FOFA_MAX_RETRIES": "1",
    "FOFA_RETRY_BACKOFF_SEC": "0.01",
    "FOFA_MAX_RESPONSE_BYTES": str(faults.MAX_RESPONSE_BYTES),
    "FOFA_LOG_LEVEL": "DEBUG",
}
# An answer's fields tell which policy gave it. The last cannot load, so the one before stays.
CONFIGS = (
    'policy.settings.default_fields = ["title", "server"]',
    'policy.path = "copy.wasm"\npolicy.settings.default_fields = ["title", "os"]',
    'policy.path = "missing.wasm"',
)
ERRORS = {
    Fault.RESET: "network_error",
    Fault.STALL: "network_error",
    Fault.CUT_TRANSFER: "network_error",
    Fault.TOO_FAST: "rate_limit",
    Fault.CUT_JSON: "response_parse_error",
    Fault.OVERSIZED: "response_too_large",
    Fault.OVERSIZED_UNANNOUNCED: "response_too_large",
}
RETRIED = ("network_error", "rate_limit")

# A line from the server, which is empty at its end, or the number of a call to cancel.
Events = queue.SimpleQueue[bytes | int]


def swap_policy(home: Path, turn: int) -> None:
    draft = home / "draft.toml"
    draft.write_text(CONFIGS[turn % len(CONFIGS)])
    draft.replace(home / "fofa-mcp.toml")


def assert_no_key(text: bytes) -> None:
    for key in KEYS.values():
        at = text.find(key.encode())
        assert at < 0, f"a key appears: {text[max(0, at - 200) : at + 200]!r}"


def expected_outcome(plan: faults.Plan) -> str:
    error = ERRORS.get(plan.fault)
    return error if error and (plan.is_lasting or error not in RETRIED) else "ok"


def check_memory(samples_mb: list[float], peak_mb: float) -> None:
    size = len(samples_mb) // 4
    quarters = [statistics.median(samples_mb[n * size :][:size]) for n in range(4)]
    medians = ", ".join(f"{mb:.1f}" for mb in quarters)
    print(f"Resident memory by quarter: {medians} MB; peak {peak_mb:.1f} MB")
    assert quarters[3] <= quarters[1] * MAX_MEMORY_GROWTH, "memory does not level off"


class Soak:
    def __init__(self, client: Client, fofa: faults.FaultyStandIn, events: Events, home: Path):
        self.client, self.fofa, self.events, self.home = client, fofa, events, home
        self.in_flight: set[int] = set()
        self.cancelled: set[int] = set()
        self.outcomes: dict[int, str] = {}
        self.policies: Counter[str] = Counter()
        self.memory_mb: list[float] = []
        self.budget: dict[str, int] = {}
        threading.Thread(target=self.forward_lines, daemon=True).start()

    def forward_lines(self) -> None:
        for line in self.client.output:
            self.events.put(line)
        self.events.put(b"")

    def run(self, calls: range) -> None:
        for n in calls:
            while len(self.in_flight) >= AT_A_TIME:
                self.take_event()
            if n % CALLS_A_SWAP == 0:
                swap_policy(self.home, n // CALLS_A_SWAP)
            if n % (len(self.fofa.plans) // MEMORY_SAMPLES) == 0:
                self.memory_mb.append(self.client.memory_mb("VmRSS"))
            self.search(n)
        while self.in_flight:
            self.take_event()

    def search(self, n: int) -> None:
        arguments = {"query": faults.query(n), "task_id": f"task-{n}", "size": faults.ROWS}
        params = {"name": "fofa_search", "arguments": arguments}
        self.in_flight.add(n)
        self.client.send(encode("tools/call", params, id=f"call-{n}"))
        if self.fofa.plans[n].fault is Fault.CANCEL_AT_ONCE:
            self.cancel(n)

    def cancel(self, n: int) -> None:
        if n in self.in_flight:
            self.in_flight.remove(n)
            self.cancelled.add(n)
            self.client.send(encode("notifications/cancelled", {"requestId": f"call-{n}"}))

    def next_event(self) -> bytes | int:
        try:
            return self.events.get(timeout=MAX_SILENCE_SECONDS)
        except queue.Empty:
            raise AssertionError(f"no answer to calls {sorted(self.in_flight)}") from None

    def take_event(self) -> None:
        event = self.next_event()
        assert event != b"", f"the server has ended:\n{self.client.log.read_text()[-2000:]}"
        self.handle(event)

    def handle(self, event: bytes | int) -> None:
        if isinstance(event, int):
            self.cancel(event)
            return
        assert_no_key(event)
        match json.loads(event):
            case {"method": "notifications/tools/list_changed"}:
                pass
            case {"id": "health", "result": {"structuredContent": result}}:
                self.budget = result["budget"]
            case {"id": str(call), "result": {"structuredContent": result}}:
                self.check_answer(int(call.removeprefix("call-")), result)
            case message:
                raise AssertionError(f"unexpected: {message}")

    def check_answer(self, n: int, result: Any) -> None:
        assert n not in self.outcomes, f"call {n} was answered twice"
        self.in_flight.discard(n)
        plan = self.fofa.plans[n]
        self.outcomes[n] = outcome = "ok" if result["ok"] else result["error"]["type"]
        assert outcome == expected_outcome(plan), f"call {n}, {plan}: {result}"
        assert result["task_id"] == f"task-{n}", result
        if result["ok"]:
            assert [row["title"].split()[0] for row in result["data"]] == [str(n)] * faults.ROWS
            self.policies[",".join(result["fields"])] += 1

    def check_budget(self) -> None:
        """A call counts once, however often it was tried. Only a lost race leaves any doubt."""
        # Nothing tells when the last cancellation has taken hold.
        time.sleep(SETTLING_SECONDS)
        self.budget = {}
        self.client.send(encode("tools/call", {"name": "fofa_health"}, id="health"))
        while not self.budget:
            self.take_event()
        seen, answered = set(self.fofa.attempts), self.outcomes.keys()
        raced = {n for n in self.cancelled - answered if self.fofa.plans[n].fault in faults.RACES}
        rows = list(self.outcomes.values()).count("ok") * faults.ROWS
        for name, least, doubt in (
            ("requests_used", len(seen), len(raced - seen)),
            ("results_seen", rows, len(raced & seen) * faults.ROWS),
        ):
            verdict = f"{name} is {self.budget[name]:,}: {least:,} seen, {doubt:,} more in doubt"
            assert least <= self.budget[name] <= least + doubt, verdict
            print(f"After {len(self.cancelled | answered):,} calls, {verdict}")

    def finish(self) -> None:
        """Reads on to the server's end, where a second answer could still hide."""
        self.client.input.close()
        while (event := self.next_event()) != b"":
            self.handle(event)
        assert_no_key(self.client.log.read_bytes())
        print(f"Answers: {dict(Counter(self.outcomes.values()))}")
        print(f"Cancelled: {len(self.cancelled):,}. Requests: {self.fofa.attempts.total():,}")
        print(f"Answers by policy: {dict(self.policies)}")
        assert len(self.policies) == 2, "the policy was never swapped"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable")
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if options.calls < CALLS_A_SWAP * len(CONFIGS):
        parser.error(f"it takes {CALLS_A_SWAP * len(CONFIGS)} calls to try every policy")
    # With no race in the first half, its budget must agree exactly.
    half, events, started = options.calls // 2, Events(), time.perf_counter()
    plans = faults.make_plans(options.calls, options.seed, races_from=half)
    with (
        tempfile.TemporaryDirectory() as folder,
        stand_in.running(faults.FaultyStandIn(plans, events.put)) as fofa,
    ):
        home = Path(folder)
        shutil.copy(POLICY, home / "copy.wasm")
        swap_policy(home, 0)
        environment = fofa.environment(home) | stand_in.NO_BUDGET | SETTINGS | KEYS
        with launch([options.executable], environment, home / "stderr") as client:
            soak = Soak(client, fofa, events, home)
            for calls in (range(half), range(half, options.calls)):
                soak.run(calls)
                soak.check_budget()
            check_memory(soak.memory_mb, client.memory_mb())
            soak.finish()
    print(f"Passed in {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    main()
