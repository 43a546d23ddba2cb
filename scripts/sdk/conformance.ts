// The client that the MCP conformance suite runs: fofa-mcp, with the scenario's server behind it.
// Usage: FOFA_MCP=PATH conformance client --scenario NAME --command "node scripts/sdk/dist/conformance.js"
// package.json pins the suite's last release that starts on Node.js 20.

import assert from "node:assert/strict";

import { withGateway } from "./gateway.js";

interface Call {
  tool: string;
  args: Record<string, unknown>;
  answer: RegExp;
}

// Pinning shakes hands, which is all that `initialize` asks for.
const CALLS: Record<string, Call[]> = {
  initialize: [],
  tools_call: [{ tool: "add_numbers", args: { a: 2, b: 3 }, answer: /is 5$/ }],
  "sse-retry": [{ tool: "test_reconnection", args: {}, answer: /completed successfully/ }],
};

const { FOFA_MCP: executable, MCP_CONFORMANCE_SCENARIO: scenario = "" } = process.env;
const [url, calls] = [process.argv[2], CALLS[scenario]];
assert(executable, "set FOFA_MCP to the path of the fofa-mcp executable");
assert(url && calls, `run this through the suite, with one of: ${Object.keys(CALLS).join(", ")}`);

await withGateway(executable, { url }, async (gateway) => {
  for (const { tool, args, answer } of calls) {
    const result = JSON.parse(gateway.run("call", "other", tool, JSON.stringify(args)));
    assert.match(result.data.content[0].text, answer);
  }
});
