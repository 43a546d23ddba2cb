"""A stand-in for FOFA that fails by a seeded plan, and echoes the key wherever it can."""

import base64
import json
import random
import re
import socket
import struct
from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import stand_in

ROWS = 5
MAX_RESPONSE_BYTES = 1 << 16


class Fault(Enum):
    NONE = auto()
    RESET = auto()
    STALL = auto()
    TOO_FAST = auto()
    CUT_TRANSFER = auto()
    CUT_JSON = auto()
    OVERSIZED = auto()
    OVERSIZED_UNANNOUNCED = auto()
    CANCEL_WHILE_HELD = auto()
    # These two race with the server, which may have sent the request or counted its rows, or not.
    CANCEL_AT_ONCE = auto()
    CANCEL_AS_ANSWERED = auto()


RACES = (Fault.CANCEL_AT_ONCE, Fault.CANCEL_AS_ANSWERED)
# Of a hundred calls, and 1 where not named. A stall holds its place for a whole timeout.
WEIGHTS = {Fault.NONE: 90.7, Fault.STALL: 0.3}


class Plan(NamedTuple):
    fault: Fault
    # Else only the first attempt fails.
    is_lasting: bool


def make_plans(calls: int, seed: int, *, races_from: int) -> list[Plan]:
    chance = random.Random(seed)
    faults = chance.choices(list(Fault), [WEIGHTS.get(fault, 1) for fault in Fault], k=calls)
    return [
        Plan(
            Fault.NONE if fault in RACES and n < races_from else fault,
            fault is Fault.CANCEL_WHILE_HELD or chance.random() < 0.25,
        )
        for n, fault in enumerate(faults)
    ]


def query(n: int) -> str:
    return f'host="call-{n}.example.com"'


class FaultyStandIn(stand_in.StandIn):
    def __init__(self, plans: list[Plan], cancel: Callable[[int], None]) -> None:
        super().__init__(ROWS, stand_in.typical_cell)
        self.RequestHandlerClass = FaultyHandler
        self.plans, self.cancel = plans, cancel
        self.attempts: Counter[int] = Counter()


class FaultyHandler(stand_in.Handler):
    server: FaultyStandIn

    def do_GET(self) -> None:
        if urlsplit(self.path).path.endswith("/info/my"):
            self.wfile.write(stand_in.response(json.dumps(stand_in.ACCOUNT).encode()))
            return
        params = dict(parse_qsl(urlsplit(self.path).query))
        n = int(re.findall(rb"call-(\d+)", base64.b64decode(params["qbase64"]))[0])
        self.server.attempts[n] += 1
        fault, is_lasting = self.server.plans[n]
        row = [f"{n} {params['key']}" for _ in params["fields"].split(",")]
        # More matches than rows, so that every answer leaves a paging token behind.
        page = {"error": False, "size": ROWS * 2, "query": self.path, "results": [row] * ROWS}
        is_due = is_lasting or self.server.attempts[n] == 1
        self.answer(n, fault if is_due else Fault.NONE, json.dumps(page).encode())

    def answer(self, n: int, fault: Fault, body: bytes) -> None:
        if fault in (Fault.CANCEL_WHILE_HELD, Fault.CANCEL_AS_ANSWERED):
            self.server.cancel(n)
        match fault:
            case Fault.RESET:
                no_lingering = struct.pack("ii", 1, 0)
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_lingering)
                # Closes once the handler's files have, before the server can shut down politely.
                self.connection.close()
                self.close_connection = True
            case Fault.STALL | Fault.CANCEL_WHILE_HELD:
                self.rfile.read()
            case Fault.TOO_FAST:
                error = json.dumps({"error": True, "errmsg": f"[45012] {self.path}"}).encode()
                self.wfile.write(stand_in.response(error, b"429 Too Many\r\nRetry-After: 0"))
            case Fault.CUT_TRANSFER:
                self.wfile.write(stand_in.response(body)[: -len(body) // 4])
                self.close_connection = True
            case Fault.CUT_JSON:
                self.wfile.write(stand_in.response(body[: -len(body) // 4]))
            case Fault.OVERSIZED:
                self.wfile.write(stand_in.response(body.ljust(MAX_RESPONSE_BYTES + 1)))
            case Fault.OVERSIZED_UNANNOUNCED:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n" + body.ljust(MAX_RESPONSE_BYTES * 4))
                self.close_connection = True
            case _:
                self.wfile.write(stand_in.response(body))
