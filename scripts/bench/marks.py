"""Gives an inventory 1,000 marks, and times its questions with and without them."""

import hashlib
import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Protocol

from command import Run, median

NOT_OURS, ACCEPTED, OWNER_RULES = 450, 450, 100
TOTAL = NOT_OURS + ACCEPTED + OWNER_RULES
CHECK = "admin-console"

# These questions take some hundredths of a second, so noise needs more runs to even out.
RUNS = 11

Asset = tuple[str, int]


class Inventory(Protocol):
    """Runs `fofa-mcp inventory VERB NAME … --json`."""

    def __call__(self, verb: str, *arguments: str) -> Run: ...


def assets_of(inventory: Inventory, condition: str, count: int) -> list[Asset]:
    listed = inventory("query", condition, "--fields", "host,port", "--size", str(count))
    rows = json.loads(listed.stdout)["data"]
    assert len(rows) == count, (condition, len(rows))
    return [(row["host"], int(row["port"])) for row in rows]


def where(asset: Asset) -> str:
    return f'host=="{asset[0]}" && port="{asset[1]}"'


def copy_mark(logbook: sqlite3.Connection, model: int, condition: str, value: str) -> int | None:
    """Adds a mark like `model`. The tables are those of host/store/src/inventory/logbook/mod.rs."""
    digest = hashlib.sha256(f"{model} {condition}".encode()).hexdigest()
    return logbook.execute(
        """INSERT INTO marks
           SELECT NULL, effect, ?, until, ?, reason, scope_hash, ?,
                  made_by, made_at, confirmed_by, confirmed_at, NULL, NULL, is_by_agent
           FROM marks WHERE id = ?""",
        (value, condition, digest, model),
    ).lastrowid


def add(inventory: Inventory, logbook_file: Path) -> None:
    """The command line makes one of each kind. The rest are copies, which saves some minutes."""
    foreign = assets_of(inventory, f'check!="{CHECK}"', NOT_OURS)
    # Each of these has a title of its own, and so a finding of its own.
    accepted = assets_of(inventory, f'check="{CHECK}" && title="Admin console"', ACCEPTED)
    rules = [f'ip="192.0.2.{n}"' if n % 2 else f'host="h{n}"' for n in range(OWNER_RULES)]

    def mark(condition: str, *flags: str) -> int:
        return int(json.loads(inventory("mark", condition, *flags).stdout)["summary"]["id"])

    not_ours = mark(where(foreign[0]), "--not-ours")
    flags = ("--accept", CHECK, "--until", "2099-01-01", "--reason", "behind the VPN")
    acceptance = mark(where(accepted[0]), *flags)
    rule = mark(rules[0], "--owner", "Team 0")
    with closing(sqlite3.connect(logbook_file)) as logbook, logbook:
        for model, value, assets in ((not_ours, "", foreign), (acceptance, CHECK, accepted)):
            for asset in assets[1:]:
                copy = copy_mark(logbook, model, where(asset), value)
                logbook.execute("INSERT INTO marked_assets VALUES (?, ?, ?)", (copy, *asset))
        for n, condition in enumerate(rules[1:], 1):
            copy_mark(logbook, rule, condition, f"Team {n}")

    summary = json.loads(inventory("findings", "--top", "10").stdout)["summary"]
    assert summary["set_aside"] == {"not_ours": NOT_OURS, "accepted": ACCEPTED}, summary


def measure(
    inventory: Inventory, logbook_file: Path, questions: Mapping[str, Sequence[str]]
) -> tuple[dict[str, tuple[Run, Run]], dict[str, Run]]:
    """Gives each question without and with the marks, and the fix list right after a further one."""

    def ask_all() -> list[Run]:
        return [median([inventory(*words) for _ in range(RUNS)]) for words in questions.values()]

    without = ask_all()
    add(inventory, logbook_file)
    pairs = dict(zip(questions, zip(without, ask_all(), strict=True), strict=True))

    (asset,) = assets_of(inventory, 'port="8443"', 1)
    first = {}
    for condition, flag, *value in ((where(asset), "--not-ours"), ('port="80"', "--owner", "Web")):
        inventory("mark", condition, flag, *value)
        first[flag] = inventory("findings", "--top", "10")
    return pairs, first
