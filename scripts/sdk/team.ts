// A temporary home folder in which fofa-mcp serves the demo to a team, on loopback.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export interface Team {
  /** Where MCP is served. */
  url: URL;
  /** Runs a subcommand, and gives its stdout. Throws unless it succeeds. */
  run(...args: string[]): string;
  /** The server's stderr so far. */
  log: string[];
}

export async function withTeam(command: string, config: string, use: (team: Team) => Promise<void>): Promise<void> {
  const home = await mkdtemp(join(tmpdir(), "fofa-mcp-"));
  await writeFile(join(home, "fofa-mcp.toml"), config);
  const env = { FOFA_HOME: home };
  const run = (...args: string[]): string =>
    execFileSync(command, ["--demo", ...args], { env, encoding: "utf8", stdio: "pipe" }).trim();
  const server = spawn(command, ["--demo", "serve", "--http", "127.0.0.1:0"], { env });
  const ended = once(server, "close");
  const log: string[] = [];
  try {
    const url = await new Promise<URL>((resolve, reject) => {
      void ended.then(() => reject(new Error(log.join("\n"))));
      createInterface(server.stderr).on("line", (line) => {
        log.push(line);
        const address = /^listening on (.*)/.exec(line)?.[1];
        if (address) resolve(new URL(address));
      });
    });
    await use({ url, run, log });
  } finally {
    server.kill();
    await ended;
    await rm(home, { recursive: true });
  }
}

/** Gives the origin at which `server` now listens. It does not keep the process alive. */
export async function listen(server: Server): Promise<string> {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
