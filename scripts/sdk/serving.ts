// Runs the conformance suite's server scenarios. It sends no token, so a proxy in front adds one.
// Usage: node scripts/sdk/dist/serving.js PATH_TO_FOFA_MCP

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createServer, request } from "node:http";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";

import { listen, withTeam } from "./team.js";

const SCENARIOS = ["server-initialize", "ping", "tools-list", "resources-list", "server-sse-multiple-streams", "dns-rebinding-protection"];
const CONFORMANCE = fileURLToPath(new URL("../node_modules/.bin/conformance", import.meta.url));

const executable = process.argv[2];
assert(executable, "give the path of the fofa-mcp executable");
await withTeam(executable, "", async (team) => {
  const authorization = `Bearer ${team.run("clients", "add", "suite")}`;
  const proxy = createServer((asked, answer) => {
    const options = { method: asked.method, headers: { ...asked.headers, authorization } };
    const passed = request(team.url, options, (answered) => {
      answer.writeHead(answered.statusCode ?? 502, answered.headers).flushHeaders();
      answered.pipe(answer);
    });
    asked.pipe(passed.on("error", () => answer.destroy()));
    answer.on("close", () => passed.destroy());
  });
  const url = `${await listen(proxy)}/mcp`;
  for (const scenario of SCENARIOS) {
    const { stdout } = await promisify(execFile)(CONFORMANCE, ["server", "--url", url, "--scenario", scenario]);
    const verdict = /Passed: ([1-9]\d*)\/\1, 0 failed.*/.exec(stdout);
    assert(verdict, stdout);
    console.log(`${scenario}: ${verdict[0]}`);
  }
});
