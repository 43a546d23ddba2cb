// Calls tools of the official "everything" server directly and through fofa-mcp, both with the
// official TypeScript client, and compares all that the client sees.
// Usage: npm --prefix scripts/sdk run build && node scripts/sdk/dist/everything.js PATH_TO_FOFA_MCP

import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";

import { type CallToolResult, Client, type VersionNegotiationMode } from "@modelcontextprotocol/client";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/client/stdio";

import { withGateway } from "./gateway.js";

const SERVER = fileURLToPath(new URL("../node_modules/.bin/mcp-server-everything", import.meta.url));
const DIRECT = { command: process.execPath, args: [SERVER, "stdio"] };
const LIFECYCLES: VersionNegotiationMode[] = ["legacy", { pin: "2026-07-28" }];

// None of these reaches the network, as the server's gzip tool would.
const CALLS: [string, Record<string, unknown>][] = [
  ["echo", { message: "示例 \u{1f980}\n" }],
  ["get-sum", { a: 0.1, b: 2 }],
  ["get-sum", { a: "not a number" }],
  ["get-tiny-image", {}],
  ["get-annotated-message", { messageType: "success", includeImage: true }],
  ["get-structured-content", { location: "Chicago" }],
  ["get-resource-reference", { resourceType: "Text", resourceId: 1 }],
  ["get-resource-reference", { resourceType: "Text", resourceId: -1 }],
  ["get-resource-links", { count: 2 }],
  ["trigger-long-running-operation", { duration: 0.3, steps: 3 }],
  ["trigger-elicitation-request", {}],
];

/** All that a client sees of one call. */
interface Seen {
  content: CallToolResult["content"];
  structuredContent: unknown;
  isError: boolean;
  progress: unknown[];
  questions: unknown[];
  resources: unknown[];
}

/** The server writes the time of day into its resources. */
function withoutTimes<T>(value: T): T {
  return JSON.parse(JSON.stringify(value), (key: string, member: unknown) => {
    if (typeof member !== "string") return member;
    const text = key === "blob" ? Buffer.from(member, "base64").toString() : member;
    return text.replace(/\d+:\d\d:\d\d(\s[AP]M)?/g, "TIME");
  });
}

async function observe(launch: StdioServerParameters, mode: VersionNegotiationMode, prefix: string): Promise<Seen[]> {
  const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } };
  const client = new Client({ name: "sdk-check", version: "1.0.0" }, options);
  const questions: unknown[] = [];
  const progress: unknown[] = [];
  client.setRequestHandler("elicitation/create", async ({ params }) => {
    questions.push([params.message, "requestedSchema" in params && params.requestedSchema]);
    return { action: "accept", content: { name: "Ada", check: true } };
  });
  // `onprogress` would miss a report that is read together with the result.
  client.setNotificationHandler("notifications/progress", ({ params }) => void progress.push(params));
  try {
    await client.connect(new StdioClientTransport(launch));
    // The client holds results against the output schemas that it has listed.
    await client.listTools();
    const seen: Seen[] = [];
    for (const [tool, args] of CALLS) {
      const call = { name: prefix + tool, arguments: args, _meta: { progressToken: tool } };
      const { content, structuredContent, isError = false } = await client.callTool(call);
      const links = content.filter((block) => block.type === "resource_link");
      const read = await Promise.all(links.map(({ uri }) => client.readResource({ uri })));
      const resources = read.map(({ contents }) => contents);
      const during = { progress: progress.splice(0), questions: questions.splice(0) };
      seen.push(withoutTimes({ content, structuredContent, isError, resources, ...during }));
    }
    return seen;
  } finally {
    await client.close();
  }
}

const executable = process.argv[2];
assert(executable, "give the path of the fofa-mcp executable");

const direct = await observe(DIRECT, "legacy", "");
const count = (part: (seen: Seen) => number): number => direct.reduce((sum, seen) => sum + part(seen), 0);
const covered = {
  errors: count((seen) => Number(seen.isError)),
  progress: count((seen) => seen.progress.length),
  questions: count((seen) => seen.questions.length),
  resources: count((seen) => seen.resources.length),
};
assert.deepEqual(covered, { errors: 2, progress: 3, questions: 1, resources: 2 });

await withGateway(executable, { ...DIRECT, expose: true, sandbox: false }, async (gateway) => {
  for (const mode of LIFECYCLES) {
    assert.deepEqual(await observe(gateway.launch, mode, "other__"), direct);
    console.log(`${JSON.stringify(mode)}: ${CALLS.length} calls are the same through fofa-mcp`, covered);
  }
});
