"""Uses the admin page in headless Chromium, over TLS, as an admin would.

Usage: PYTHONPATH=scripts/bench python scripts/admin_page.py PATH_TO_FOFA_MCP [FOLDER_FOR_SCREENSHOTS]
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import browser
from playwright.sync_api import APIResponse, Page, expect
from team_server import META, REVISION, Team

CONFIG = """
http = { cert = "cert.pem", key = "key.pem" }
budget.daily.rows = 50000
topics.web.budget.daily = { requests = 500, rows = 1000 }
"""
CERTIFICATE = (
    "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    " -addext subjectAltName=DNS:fofa.example.com -keyout key.pem -out cert.pem"
)


class Admin:
    def __init__(self, page: Page, mcp_url: str, screenshots: Path | None) -> None:
        self.page, self.mcp_url, self.screenshots = page, mcp_url, screenshots
        self.url = mcp_url.replace("/mcp", "/admin")

    def look(self, name: str) -> None:
        browser.check_inert(self.page)
        for width in (browser.NARROW, browser.WIDE):
            browser.check_fits(self.page, width)
            if self.screenshots:
                self.page.screenshot(path=self.screenshots / f"{name}-{width}.png", full_page=True)

    def sign_in(self, token: str) -> None:
        self.page.goto(self.url)
        self.page.get_by_label("Token").fill(token)
        self.page.get_by_role("button", name="Sign in").click()

    def add(self, name: str) -> str:
        form = self.page.locator("#clients form.fields")
        form.get_by_label("Name").fill(name)
        form.get_by_label("Topic").select_option("web")
        form.get_by_role("button").click()
        token = self.page.locator("#token").inner_text()
        expect(self.page.locator("main b")).to_have_text(name)
        browser.check_inert(self.page)
        self.page.get_by_role("link", name="Done").click()
        return token

    def call(self, token: str, tool: str, **arguments: object) -> APIResponse:
        params = {"name": tool, "arguments": arguments, "_meta": META}
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": REVISION,
            "Mcp-Method": "tools/call",
            "Mcp-Name": tool,
        }
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return self.page.request.post(self.mcp_url, headers=headers, data=message)


def check_a_clients_life(admin: Admin) -> None:
    page, token = admin.page, admin.add("web-1")
    assert admin.call(token, "fofa_search", query='domain="example.com"').status == 200
    page.reload()
    row = page.locator("#clients tbody tr", has_text="web-1")
    expect(row).to_contain_text("1 of 500")
    expect(row).to_contain_text("100 of 1000")
    assert token not in page.content()
    admin.look("admin")

    page.locator("#audit").get_by_label("Client").fill("web-1")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator("#audit td.method")).to_have_text(["fofa_search"])
    row.get_by_role("button", name="Revoke").click()
    expect(row).to_contain_text("revoked")
    assert admin.call(token, "fofa_health").status == 401


def check_hostile_texts(admin: Admin) -> None:
    page = admin.page
    for text in browser.HOSTILE_TEXTS:
        admin.call(admin.add(text), text)
        page.locator("#audit").get_by_label("Client").fill(text)
        page.get_by_role("button", name="Filter").click()
        expect(page.locator("#audit td.client, #audit td.method")).to_have_text([text, text])
        expect(page.locator("#audit").get_by_label("Client")).to_have_value(text)
        browser.check_inert(page)
    assert set(browser.HOSTILE_TEXTS) <= set(page.locator("#clients .name").all_text_contents())
    page.goto(admin.url)
    admin.look("hostile")


def check_forged_forms(admin: Admin, home: Path) -> None:
    page, forged = admin.page, home / "forged.html"
    page.locator("#clients form.fields [name=csrf]").evaluate("field => field.value = 'guess'")
    page.locator("#clients").get_by_label("Name").fill("forged")
    page.locator("#clients").get_by_label("Topic").select_option("web")
    page.get_by_role("button", name="Add client").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing has changed")

    fields = "<input name=name value=forged><input name=topic value=web><button>Go</button>"
    forged.write_text(f'<form method=post action="{admin.url}/add">{fields}</form>')
    page.goto(forged.as_uri())
    with page.expect_response(f"{admin.url}/add") as answered:
        page.get_by_role("button").click()
    assert answered.value.status == 403


def main(executable: str, screenshots: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        (home / "fofa-mcp.toml").write_text(CONFIG)
        subprocess.run(CERTIFICATE.split(), cwd=home, check=True, capture_output=True)
        team = Team([executable, "--demo"], {"FOFA_HOME": folder})
        token = team.run("clients", "add", "root", "--admin")
        # The escaping must hold by itself, so the second pass has no content security policy.
        for bypass_csp in (False, True):
            with team.serve(home / "log") as server, browser.page(bypass_csp=bypass_csp) as page:
                admin = Admin(page, server.url, Path(screenshots) if screenshots else None)
                admin.sign_in("wrong")
                expect(page.get_by_role("status")).to_contain_text("not known")
                admin.look("sign-in")
                admin.sign_in(token)
                (cookie,) = page.context.cookies()
                assert cookie["httpOnly"] and cookie["secure"] and cookie["sameSite"] == "Strict"
                if bypass_csp:
                    check_hostile_texts(admin)
                    continue
                check_a_clients_life(admin)
                check_forged_forms(admin, home)
                for host, status in [("fofa.example.com", 200), ("other.example.com", 403)]:
                    assert page.request.get(admin.url, headers={"Host": host}).status == status
        names = [client["name"] for client in json.loads(team.run("clients", "list", "--json"))]
        assert "forged" not in names
    print("An admin signs in, adds and revokes a client; texts stay text; forged forms are refused")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
