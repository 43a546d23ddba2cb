"""Uses a team's pages in headless Chromium, over TLS, with 60 clients and 400 records.

Usage: PYTHONPATH=scripts/bench python scripts/team_pages.py PATH_TO_FOFA_MCP [FOLDER_FOR_SCREENSHOTS]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import browser
from playwright.sync_api import APIResponse, Page, expect
from team_server import META, REVISION, Team

CLIENTS, RECORDS = 60, 400
CONFIG = """
http = { cert = "cert.pem", key = "key.pem" }
budget.daily.rows = 50000
topics.web.budget.daily = { requests = 500, rows = 5000 }
topics.red.budget.daily = { requests = 1 }
topics.red.settings.scope.domains = ["example.com"]
"""
OLD_TOPIC = "topics.old = {}"
CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    " -addext subjectAltName=DNS:fofa.example.com -keyout key.pem -out cert.pem"
)
QUERY = 'domain="example.com"'


class Visit:
    """One browser on the server's pages."""

    def __init__(self, page: Page, mcp_url: str, screenshots: Path | None) -> None:
        self.page, self.mcp_url, self.screenshots = page, mcp_url, screenshots
        self.url = mcp_url.removesuffix("/mcp")

    def go(self, path: str) -> None:
        self.page.goto(self.url + path)

    def press(self, name: str) -> None:
        self.page.get_by_role("button", name=name, exact=True).click()

    def look(self, name: str) -> None:
        browser.check_inert(self.page)
        for width in (browser.NARROW, browser.WIDE):
            browser.check_fits(self.page, width)
            for cell in self.page.locator("tbody tr:first-child td:not(:empty)").all():
                box = cell.bounding_box()
                assert box and box["x"] + box["width"] <= width, f"{name}: a cell is off screen"
            if self.screenshots:
                self.page.screenshot(path=self.screenshots / f"{name}-{width}.png", full_page=True)

    def sign_in(self, path: str, token: str) -> None:
        self.page.context.clear_cookies()
        self.go(path)
        self.page.get_by_label("Token").fill(token)
        self.press("Sign in")

    def add(self, name: str, topic: str = "web") -> str:
        self.go("/admin")
        self.page.locator("#add").get_by_label("Name").fill(name)
        self.page.locator("#add").get_by_label("Topic").select_option(topic)
        self.page.get_by_role("button", name="Add client").dblclick()
        expect(self.page.locator("main b")).to_have_text(name)
        browser.check_inert(self.page)
        return self.page.locator("#token").inner_text()

    def call(self, token: str, tool: str, **arguments: object) -> APIResponse:
        params = {"name": tool, "arguments": arguments, "_meta": META}
        headers = {
            "Authorization": f"Bearer {token}",
            "MCP-Protocol-Version": REVISION,
            "Mcp-Method": "tools/call",
            "Mcp-Name": tool,
        }
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self.page.request.post(self.mcp_url, headers=headers, data=message, timeout=0)


def make_history(visit: Visit, tokens: dict[str, str]) -> None:
    names = list(tokens)
    for n in range(RECORDS):
        query = f'host="h{n}.example.com"'
        visit.call(tokens[names[n % CLIENTS]], "fofa_check_query", query=query)
    visit.call(tokens["web-2"], "fofa_search", query=QUERY)
    visit.call(tokens["red-1"], "fofa_search", query=QUERY, size=5)
    visit.call(tokens["red-1"], "fofa_host", host="example.org")


def check_clients(visit: Visit) -> None:
    page, rows = visit.page, visit.page.locator("#clients tbody tr")
    expect(rows).to_have_count(CLIENTS + 2)
    page.get_by_label("Sort by").select_option("today")
    visit.press("Show")
    expect(rows.first).to_contain_text("web-2")
    expect(rows.first).to_contain_text("100 of 5000")
    expect(rows.nth(1)).to_contain_text("used up")
    expect(rows.filter(has_text="old-1")).to_contain_text("topic deleted")
    expect(page.locator("#local tr", has_text="web")).to_contain_text("1 of 500")
    visit.look("admin")
    page.get_by_label("Name, topic or state").fill("RED-1")
    visit.press("Show")
    expect(rows).to_have_count(6)

    form = page.locator("#add")
    form.get_by_label("Name").fill("typed")
    form.get_by_label("Topic").select_option("red")
    form.get_by_label("Expires").fill("6m")
    visit.press("Add client")
    expect(page.get_by_role("alert")).to_contain_text("minutes or months")
    expect(form.get_by_label("Name")).to_have_value("typed")
    expect(form.get_by_label("Topic")).to_have_value("red")

    token = visit.add("leaver")
    expect(page.locator("main")).to_contain_text("Topic: web")
    visit.look("token")
    visit.go("/admin?find=leaver")
    assert token not in page.content()
    page.get_by_role("link", name="Revoke").click()
    assert visit.call(token, "fofa_health").status == 200
    visit.look("revoke")
    visit.press("Revoke")
    expect(rows).to_contain_text(["revoked"])
    assert visit.call(token, "fofa_health").status == 401


def check_audit(visit: Visit, tokens: dict[str, str]) -> None:
    page, rows = visit.page, visit.page.locator("#audit tbody tr")
    visit.go("/admin/audit")
    visit.look("audit")
    page.get_by_label("Method").fill("fofa_check_query")
    visit.press("Filter")
    queries = page.locator("#audit .query").all_text_contents()
    while (older := page.get_by_role("link", name="Older")).count():
        older.click()
        page.wait_for_load_state()
        queries += page.locator("#audit .query").all_text_contents()
    assert len(queries) == len(set(queries)) == RECORDS

    visit.go("/admin")
    page.get_by_role("link", name="red-1", exact=True).click()
    expect(rows.first).to_contain_text("example.org")
    expect(rows.first.locator(".reason")).to_contain_text("scope")
    visit.press("Filter")
    visit.call(tokens["red-1"], "fofa_check_query", query='title="latest"')
    visit.press("Filter")
    expect(rows.first).to_contain_text("latest")
    page.get_by_label("Through").fill("2020-01-01")
    visit.press("Filter")
    expect(page.locator("#audit")).to_contain_text("No record matches")


def check_forged_forms(visit: Visit, home: Path) -> None:
    page, forged = visit.page, home / "forged.html"
    visit.go("/admin")
    page.locator("#add [name=csrf]").evaluate("field => field.value = 'guess'")
    page.locator("#add").get_by_label("Name").fill("forged")
    page.locator("#add").get_by_label("Topic").select_option("web")
    visit.press("Add client")
    expect(page.get_by_role("alert")).to_contain_text("Nothing has changed")

    fields = "<input name=name value=forged><input name=topic value=web><button>Go</button>"
    forged.write_text(f'<form method=post action="{visit.url}/admin/add">{fields}</form>')
    page.goto(forged.as_uri())
    with page.expect_response(f"{visit.url}/admin/add") as answered:
        visit.press("Go")
    assert answered.value.status == 403


def check_analysts_page(visit: Visit, tokens: dict[str, str]) -> None:
    page, own = visit.page, tokens["web-0"]
    visit.call(own, "inventory_collect", name="acme", targets="example.com")
    visit.call(own, "fofa_export", query=QUERY, limit=5, file="mine.csv")
    for where in ('port="22"', 'port="6379"'):
        why = "Its title says that it belongs to a supplier."
        visit.call(own, "inventory_mark", name="acme", where=where, not_ours=True, reason=why)
    visit.sign_in("/", own)
    visit.look("analyst")
    page.get_by_role("link", name="中文").click()
    expect(page.locator("#proposals h2")).to_have_text("待确认的标记")
    visit.look("analyst-zh")
    page.get_by_role("link", name="English").click()

    page.get_by_role("button", name="Reject").first.click()
    expect(page.get_by_role("status")).to_have_text("Mark 2 is rejected.")
    page.get_by_role("link", name="All").click()
    expect(page.locator(".assets")).to_contain_text("192.0.2.22")
    visit.look("assets")
    page.get_by_role("link", name="Back").click()
    page.get_by_role("button", name="Confirm").dblclick()
    expect(page.locator("#proposals")).to_contain_text("None is waiting")

    page.get_by_label("Assets, in").fill('port="3389"')
    page.get_by_label("Decision").select_option("accept")
    page.get_by_label("Check").fill("no-such-check")
    page.get_by_label("Until").fill("2027-03-31")
    page.get_by_label("Reason").fill("behind a gateway")
    visit.press("Mark")
    expect(page.get_by_role("alert")).to_contain_text("no-such-check")
    visit.look("mistake")
    page.get_by_label("Check").fill("remote-desktop")
    visit.press("Mark")
    expect(page.get_by_role("status")).to_contain_text("Mark 3 is in force")

    with page.expect_download() as started:
        page.get_by_role("link", name="mine.csv").click()
    assert started.value.suggested_filename == "mine.csv"
    page.get_by_role("link", name="Report").click()
    expect(page.locator("body")).to_contain_text("behind a gateway")
    assert page.evaluate("window.origin") == "null"

    for other, sees_inventory in (("web-2", True), ("red-1", False)):
        visit.sign_in("/", tokens[other])
        expect(page.locator("#spending")).to_be_visible()
        assert ("acme" in page.content()) == sees_inventory and "mine.csv" not in page.content()
    visit.sign_in("/", own)
    visit.press("Delete")
    expect(page.locator("#files tr")).to_have_count(0)


def check_hostile_texts(visit: Visit) -> None:
    page = visit.page
    for text in browser.HOSTILE_TEXTS:
        token = visit.add(text)
        visit.call(token, text, query=text)
        where = 'port="6379"'
        visit.call(token, "inventory_mark", name="acme", where=where, not_ours=True, reason=text)
        visit.go("/admin/audit")
        page.get_by_label("Client").fill(text)
        visit.press("Filter")
        expect(page.locator("#audit tbody tr").last.locator(".name, .method")).to_have_text(
            [text, text]
        )
        expect(page.get_by_label("Client")).to_have_value(text)
        browser.check_inert(page)
    visit.go("/admin")
    assert set(browser.HOSTILE_TEXTS) <= set(page.locator("#clients .name").all_text_contents())
    visit.look("hostile")
    visit.sign_in("/", token)
    expect(page.locator("#proposals .reason")).to_have_text(browser.HOSTILE_TEXTS[::-1])
    visit.look("hostile-analyst")


def main(executable: str, screenshots: str | None = None) -> None:
    pictures = Path(screenshots) if screenshots else None
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        config = home / "fofa-mcp.toml"
        config.write_text(CONFIG + OLD_TOPIC)
        subprocess.run(CERTIFICATE.split(), cwd=home, check=True, capture_output=True)
        cache = str(Path(executable).resolve().parents[1] / "tmp/code-cache")
        team = Team([executable, "--demo"], {"FOFA_HOME": folder, "FOFA_CODE_CACHE": cache})
        admin = team.run("clients", "add", "root", "--admin")
        team.run("clients", "add", "old-1", "--topic", "old")
        names = [f"{('web', 'red')[n % 2]}-{n}" for n in range(CLIENTS)]
        tokens = {name: team.run("clients", "add", name, "--topic", name[:3]) for name in names}
        team.run("--topic", "web", "search", QUERY, "--size", "1")
        with team.serve(home / "log") as server:
            config.write_text(CONFIG)
            with browser.page() as page:
                visit = Visit(page, server.url, pictures)
                make_history(visit, tokens)
                visit.sign_in("/admin/sign-in", "wrong")
                expect(page.get_by_role("status")).to_contain_text("not known")
                visit.look("sign-in")
                visit.sign_in("/admin", admin)
                (cookie,) = page.context.cookies()
                assert cookie["httpOnly"] and cookie["secure"] and cookie["sameSite"] == "Strict"
                check_clients(visit)
                check_audit(visit, tokens)
                check_forged_forms(visit, home)
                for host, status in [("fofa.example.com", 200), ("other.example.com", 403)]:
                    answer = page.request.get(f"{visit.url}/admin", headers={"Host": host})
                    assert answer.status == status
                check_analysts_page(visit, tokens)
            # The escaping must hold by itself, so this pass has no content security policy.
            with browser.page(bypass_csp=True) as page:
                visit = Visit(page, server.url, pictures)
                visit.sign_in("/admin", admin)
                check_hostile_texts(visit)
        listed = json.loads(team.run("clients", "list", "--json"))
        assert "forged" not in [client["name"] for client in listed]
    print("Both pages work, wide and narrow; texts stay text; forged forms are refused")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
