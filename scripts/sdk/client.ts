// Lists and calls every tool through the official TypeScript MCP SDK, over stdio and HTTP.
// Usage: npm --prefix scripts/sdk run build && node scripts/sdk/dist/client.js PATH_TO_FOFA_MCP

import assert from "node:assert/strict";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Client, StreamableHTTPClientTransport, type Transport, type VersionNegotiationMode } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { withTeam } from "./team.js";

const QUERY = 'domain="example.com"';
// The initialize handshake, and the first protocol revision that has none.
const LIFECYCLES: VersionNegotiationMode[] = ["legacy", { pin: "2026-07-28" }];

interface Search {
  demo: boolean;
  summary: { has_more: boolean; total: number };
  pagination: { next_token: string };
  data: { ip: string; port: string; domain: string }[];
}

interface Written {
  path: string;
  url: string;
}

/** Checks what every result has in common, and remembers which tools were called. */
class Caller {
  readonly called = new Set<string>();

  constructor(private readonly client: Client, private readonly headers?: Record<string, string>) {}

  /** The lines of the file that a call has written. */
  async linesOf({ path, url }: Written): Promise<string[]> {
    const { headers } = this;
    const text = headers ? await (await fetch(url, { headers })).text() : await readFile(path, "utf8");
    return text.trimEnd().split("\n");
  }

  async call<Body>(name: string, args: Record<string, unknown> = {}, ok = true): Promise<Body> {
    this.called.add(name);
    const result = await this.client.callTool({ name, arguments: args });
    const [block, ...others] = result.content;
    assert(block?.type === "text" && others.length === 0);
    const body: Body & { ok: boolean } = JSON.parse(block.text);
    assert.deepEqual(body, result.structuredContent);
    assert.deepEqual([body.ok, !result.isError], [ok, ok], block.text);
    return body;
  }
}

async function callEveryTool(tools: Caller): Promise<void> {
  const health = await tools.call<{ service: string; accounts_configured: number }>("fofa_health");
  assert.deepEqual([health.service, health.accounts_configured], ["fofa-mcp", 1]);

  const account = await tools.call<{ data: { email: string } }>("fofa_account_info");
  assert.equal(account.data.email, "d***@example.com");

  const first = await tools.call<Search>("fofa_search", { query: QUERY, size: 5 });
  assert(first.demo && first.summary.has_more);
  assert.deepEqual(first.data.map((row) => row.domain), Array(5).fill("example.com"));

  const { next_token } = first.pagination;
  const second = await tools.call<Search>("fofa_search_next", { query: QUERY, size: 5, next_token, cursor_page: 2 });
  const both = await tools.call<Search>("fofa_search", { query: QUERY, size: 10 });
  assert.deepEqual([...first.data, ...second.data], both.data);

  const built = await tools.call<Search>("fofa_search_structured", { domain: "example.com", port: "80,443", size: 50 });
  assert.deepEqual(new Set(built.data.map((row) => row.port)), new Set(["80", "443"]));

  const stats = await tools.call<{ summary: { total: number }; data: { field: string }[] }>("fofa_stats", {
    query: QUERY,
    fields: ["country"],
    top_n: 3,
  });
  assert.deepEqual(stats.data.map((group) => group.field), Array(3).fill("country"));
  assert.equal(stats.summary.total, first.summary.total);

  const [asset] = first.data;
  assert(asset);
  const host = await tools.call<{ data: { port: number[] } }>("fofa_host", { host: asset.ip });
  assert(host.data.port.includes(Number(asset.port)));

  const checked = await tools.call<{ data: { valid: boolean; sent: string } }>("fofa_check_query", { query: QUERY });
  assert.deepEqual([checked.data.valid, checked.data.sent], [true, QUERY]);

  const exported = await tools.call<Written>("fofa_export", { query: QUERY, limit: 10, format: "jsonl" });
  const lines = await tools.linesOf(exported);
  assert.deepEqual(lines.map((line) => JSON.parse(line)), both.data);

  const name = "acme";
  const collected = await tools.call<{ summary: { assets: number } }>("inventory_collect", { name, targets: ["example.com"] });
  const { assets } = collected.summary;
  const owned = await tools.call<{ data: { count: number }[] }>("inventory_query", { name, group_by: ["ownership"] });
  assert.equal(owned.data.reduce((sum, group) => sum + group.count, 0), assets);
  const findings = await tools.call<{ data: { check: string }[] }>("inventory_findings", { name, severity: "high" });
  assert(findings.data.some((finding) => finding.check === "remote-desktop"));
  const changes = await tools.call<{ data: unknown[] }>("inventory_changes", { name });
  assert.deepEqual(changes.data, []);
  const report = await tools.call<Written>("inventory_report", { name, format: "jsonl" });
  assert.equal((await tools.linesOf(report)).length, assets);
  const history = await tools.call<{ data: { complete: boolean }[] }>("inventory_history", { name });
  assert.deepEqual(history.data.map((day) => day.complete), [true]);
  const mark = await tools.call<{ summary: { state: string } }>("inventory_mark", { name, where: 'protocol="rdp"', not_ours: true });
  assert.equal(mark.summary.state, "proposed");

  const plans = await tools.call<{ data: { name: string }[] }>("discover_plans");
  assert.deepEqual(plans.data.map((plan) => plan.name), ["fofa", "inventory"]);
  const params = { query: QUERY, size: 10 };
  const routed = await tools.call<Search>("call_plan", { plan: "fofa", method: "search", params });
  assert.deepEqual(routed.data, both.data);

  const refused = await tools.call<{ error: { type: string } }>("fofa_search", { query: 'title="unclosed' }, false);
  assert.equal(refused.error.type, "invalid_query");
}

/** Only HTTP has `headers`. */
async function check(transport: Transport, mode: VersionNegotiationMode, headers?: Record<string, string>): Promise<void> {
  const client = new Client({ name: "sdk-check", version: "1.0.0" }, { versionNegotiation: { mode } });
  try {
    await client.connect(transport);
    const listed = new Set((await client.listTools()).tools.map((tool) => tool.name));
    const tools = new Caller(client, headers);
    await callEveryTool(tools);
    assert.deepEqual(tools.called, listed, "every listed tool needs a call here");
    const [syntax] = (await client.listResources()).resources;
    assert(syntax);
    const [page] = (await client.readResource({ uri: syntax.uri })).contents;
    assert(page && "text" in page && page.text.includes("&&"));
    console.log(`TypeScript SDK, ${headers ? "HTTP" : "stdio"}, ${client.getNegotiatedProtocolVersion()}: listed and called ${listed.size} tools`);
  } finally {
    await client.close();
  }
}

const executable = process.argv[2];
assert(executable, "give the path of the fofa-mcp executable");
const home = await mkdtemp(join(tmpdir(), "fofa-mcp-"));
const env = { FOFA_HOME: home, FOFA_LOG_LEVEL: "ERROR" };
try {
  for (const mode of LIFECYCLES) {
    await check(new StdioClientTransport({ command: executable, args: ["--demo"], env }), mode);
  }
} finally {
  await rm(home, { recursive: true });
}
await withTeam(executable, "", async (team) => {
  const headers = { authorization: `Bearer ${team.run("clients", "add", "sdk")}` };
  for (const mode of LIFECYCLES) {
    await check(new StreamableHTTPClientTransport(team.url, { requestInit: { headers } }), mode, headers);
  }
});
