// A temporary home folder in which fofa-mcp has pinned one other server.

import { execFileSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

export interface Gateway {
  /** How a client starts the MCP server. */
  launch: { command: string; args: string[]; env: Record<string, string> };
  /** Runs a subcommand, and gives its stdout. Throws unless it succeeds. */
  run(...args: string[]): string;
}

/** `entry` holds the keys of `[servers.other]`. */
export async function withGateway(
  command: string,
  entry: Record<string, string | string[] | boolean>,
  use: (gateway: Gateway) => Promise<void>,
): Promise<void> {
  const home = await mkdtemp(join(tmpdir(), "fofa-mcp-"));
  const env = { FOFA_HOME: home, FOFA_LOG_LEVEL: "ERROR" };
  const run = (...args: string[]): string => execFileSync(command, ["--demo", ...args], { env, encoding: "utf8" });
  try {
    const lines = Object.entries(entry).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
    await writeFile(join(home, "fofa-mcp.toml"), ["[servers.other]", ...lines].join("\n"));
    run("servers", "pin");
    await use({ launch: { command, args: ["--demo"], env }, run });
  } finally {
    await rm(home, { recursive: true });
  }
}
