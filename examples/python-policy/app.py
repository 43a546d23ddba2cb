"""A policy with one tool, which lists a domain's TLS certificates that expire before a date."""

import json
import re
from datetime import date

from componentize_py_types import Err
from wit_world import Limits, Shaped, Step, Step_Fetch
from wit_world import WitWorld as Policy
from wit_world.imports.fofa import Paging_Page, Rejection, Request, Request_Search, Search
from wit_world.imports.types import Call, Manifest, Refusal, RefusalKind, Tool

# Our name for each column, and FOFA's.
COLUMNS = {"host": "host", "ip": "ip", "expires": "cert.not_after"}

# No quote or backslash fits, so a domain cannot break out of its place in the query.
DOMAIN = re.compile(r"[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)+")

# FOFA's code for a field that the account's plan lacks.
FIELD_NOT_IN_PLAN = 820001

SCHEMA = {
    "type": "object",
    "properties": {
        "domain": {"type": "string", "description": "A root domain.", "examples": ["example.com"]},
        "before": {"type": "string", "description": "YYYY-MM-DD.", "examples": ["2026-11-01"]},
    },
    "required": ["domain", "before"],
}


def refuse(kind: RefusalKind, message: str) -> Err[Refusal]:
    """Any other exception fails the call without saying why."""
    return Err(Refusal(kind, message))


def build_query(arguments: dict[str, object]) -> str:
    domain = arguments.get("domain")
    if not isinstance(domain, str) or not DOMAIN.fullmatch(domain):
        raise refuse(RefusalKind.INVALID_ARGUMENT, "`domain` must be like example.com, in ASCII.")
    try:
        before = date.fromisoformat(str(arguments.get("before")))
    except ValueError:
        raise refuse(RefusalKind.INVALID_ARGUMENT, "`before` must be like 2026-11-01.") from None
    return f'domain="{domain}" && cert.not_after.before="{before}"'


def read_rows(reply: str) -> list[dict[str, str]]:
    try:
        return [dict(zip(COLUMNS, cells, strict=True)) for cells in json.loads(reply)["results"]]
    except (KeyError, TypeError, ValueError):
        message = "FOFA's reply does not hold the rows asked for. Try again later."
        raise refuse(RefusalKind.RESPONSE_SCHEMA, message) from None


# componentize-py looks for a class of this name.
class WitWorld(Policy):
    def describe(self, settings: str, limits: Limits) -> Manifest:
        if json.loads(settings):
            raise refuse(RefusalKind.CONFIGURATION, "This policy takes no settings. Remove them.")
        tool = Tool(
            name="expiring_certificates",
            description="List a domain's hosts whose TLS certificate expires before a date.",
            input_schema=json.dumps(SCHEMA),
            read_only=True,
            # The host does the paging: it adds `next_token`, and moves the search on.
            resumes=True,
        )
        return Manifest(
            name="python-policy",
            version="0.1.0",
            category="search",
            description="Finds TLS certificates that need renewing",
            instructions="Dates are as FOFA last saw them: a certificate may be renewed by now.",
            tools=[tool],
            references=[],
        )

    def prepare(self, call: Call, limits: Limits) -> Step:
        search = Search(
            query=build_query(json.loads(call.arguments)),
            fields=list(COLUMNS.values()),
            size=limits.default_page_size,
            full=False,
            paging=Paging_Page(1),
        )
        return Step_Fetch(Request_Search(search))

    def shape(self, call: Call, limits: Limits, sent: Request, reply: str) -> Shaped:
        rows = read_rows(reply)
        return Shaped(
            data=json.dumps(rows),
            columns=list(COLUMNS),
            summary=json.dumps({"count": len(rows)}),
            details="{}",
            warnings=[],
        )

    def advise(self, call: Call, sent: Request, error: Rejection) -> str | None:
        if error.code == FIELD_NOT_IN_PLAN:
            return "This tool needs a FOFA plan that includes the field cert.not_after."
        return None
