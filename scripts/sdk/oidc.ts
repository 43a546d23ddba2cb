// Tries every route with access tokens from a real OpenID Connect provider on loopback.
// Usage: node scripts/sdk/dist/oidc.js PATH_TO_FOFA_MCP

import assert from "node:assert/strict";
import { createHmac, createPrivateKey, generateKeyPairSync, randomUUID, sign, type JsonWebKey } from "node:crypto";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import Provider, { type JWK } from "oidc-provider";

import { listen, withTeam, type Team } from "./team.js";

const AUDIENCE = "https://fofa.example.com/mcp";
const GROUPS: Record<string, string[]> = {
  analyst: ["staff", "sec-web"],
  both: ["sec-web", "sec-red"],
  brief: ["sec-web"],
  leaver: ["sec-web"],
  intern: ["staff"],
};
const BRIEF_SECONDS = 3;
const SCOPE = "fofa";

function newKey(): JWK {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}

/** Each subject is a client of the provider, so that a token takes no browser. */
class Issuer {
  url = "";
  /** It then has only the metadata of RFC 8414. */
  hidesOpenId = false;
  private handle: ReturnType<Provider["callback"]> | undefined;

  static async start(key: JWK): Promise<Issuer> {
    const issuer = new Issuer();
    const server = createServer((asked, answer) => {
      if (issuer.hidesOpenId && asked.url === "/.well-known/openid-configuration") answer.writeHead(404).end();
      else void issuer.handle?.(asked, answer);
    });
    issuer.url = await listen(server);
    issuer.signWith(key);
    return issuer;
  }

  signWith(key: JWK): void {
    const provider = new Provider(this.url, {
      jwks: { keys: [key] },
      clients: Object.keys(GROUPS).map((id) => ({
        client_id: id,
        client_secret: "test",
        grant_types: ["client_credentials"],
        redirect_uris: [],
        response_types: [],
      })),
      features: {
        devInteractions: { enabled: false },
        clientCredentials: { enabled: true },
        resourceIndicators: { getResourceServerInfo: (_, audience) => ({ audience, scope: SCOPE, accessTokenFormat: "jwt" }) },
      },
      extraTokenClaims: (_, token) => ({ groups: GROUPS[token.clientId ?? ""] }),
      ttl: { ClientCredentials: (_, token) => (token.clientId === "brief" ? BRIEF_SECONDS : 600) },
    });
    this.handle = provider.callback();
  }

  async token(subject: string, resource = AUDIENCE): Promise<string> {
    const answer = await fetch(`${this.url}/token`, {
      method: "POST",
      headers: { authorization: `Basic ${btoa(`${subject}:test`)}` },
      body: new URLSearchParams({ grant_type: "client_credentials", resource, scope: SCOPE }),
    });
    const { access_token } = (await answer.json()) as { access_token: string };
    assert(access_token, `the provider answers ${answer.status}`);
    return access_token;
  }
}

/** The claims of `token`, under another header and signature. */
function forged(token: string, header: object, sign: (content: string) => string): string {
  const content = `${Buffer.from(JSON.stringify(header)).toString("base64url")}.${token.split(".")[1]}`;
  return `${content}.${sign(content)}`;
}

/** `token` with some claims changed, as the issuer might have signed it. */
function reissued(token: string, key: JWK, changes: object): string {
  const claims = JSON.parse(Buffer.from(token.split(".")[1] ?? "", "base64url").toString()) as object;
  const parts = [{ alg: "RS256", kid: key.kid, typ: "JWT" }, { ...claims, ...changes }];
  const content = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
  const privateKey = createPrivateKey({ key: key as JsonWebKey, format: "jwk" });
  return `${content}.${sign("sha256", Buffer.from(content), privateKey).toString("base64url")}`;
}

async function checkReasons(team: Team, good: string, key: JWK): Promise<void> {
  const cases: [object, number, RegExp][] = [
    [{ nonce: "n" }, 200, /oidc:analyst/],
    [{ scope: undefined, scp: `other ${SCOPE}` }, 200, /oidc:analyst/],
    [{ at_hash: "h" }, 401, /ID token/],
    [{ typ: "ID" }, 401, /ID token/],
    [{ nonce: "n", scope: undefined }, 401, /ID token/],
    [{ scope: "other" }, 403, /error="insufficient_scope".*scope="fofa"/],
    [{ groups: ["staff"] }, 403, /none of this account/],
    [{ groups: undefined }, 403, /has no claim/],
    [{ groups: undefined, _claim_names: { groups: "src1" } }, 403, /too many/],
  ];
  for (const [changes, status, words] of cases) {
    const answer = await fetch(new URL("/", team.url), { headers: { authorization: `Bearer ${reissued(good, key, changes)}` } });
    assert.equal(answer.status, status, JSON.stringify(changes));
    assert.match(`${answer.headers.get("www-authenticate")} ${await answer.text()}`, words);
  }
  const signIn = await fetch(new URL("/sign-in", team.url), { method: "POST", body: new URLSearchParams({ token: good }), redirect: "manual" });
  const cookie = signIn.headers.get("set-cookie")?.split(";")[0] ?? "";
  assert.equal((await fetch(new URL("/", team.url), { headers: { cookie } })).status, 200);
}

async function connect(team: Team, token: () => string): Promise<Client> {
  const client = new Client({ name: "oidc-check", version: "1.0.0" }, { versionNegotiation: { mode: "legacy" } });
  await client.connect(new StreamableHTTPClientTransport(team.url, { authProvider: { token: async () => token() } }));
  return client;
}

async function call(team: Team, token: string, name: string, args = {}): Promise<Record<string, unknown>> {
  const client = await connect(team, () => token);
  const result = await client.callTool({ name, arguments: args }).finally(() => client.close());
  return result.structuredContent as Record<string, unknown>;
}

async function checkDiscovery(team: Team, issuer: Issuer): Promise<void> {
  const challenge = (await fetch(team.url, { method: "POST" })).headers.get("www-authenticate");
  const address = /resource_metadata="(.*?)"/.exec(challenge ?? "")?.[1];
  assert(address && challenge?.includes(`scope="${SCOPE}"`), challenge ?? "no challenge");
  const metadata = (await (await fetch(address)).json()) as Record<string, unknown>;
  assert.deepEqual([metadata.resource, metadata.authorization_servers], [team.url.href, [issuer.url]]);
}

async function checkExpiry(team: Team, issuer: Issuer): Promise<string> {
  const expiring = await issuer.token("brief");
  let token = expiring;
  const client = await connect(team, () => token);
  const session = client.transport?.sessionId ?? "";
  const headers = { authorization: `Bearer ${token}`, accept: "text/event-stream", "mcp-session-id": session };
  const stream = await fetch(team.url, { headers });
  assert.equal(stream.status, 200);
  await Promise.race([stream.text(), sleep(60_000, undefined, { ref: false }).then(() => assert.fail("the stream outlives its token"))]);
  token = await issuer.token("brief");
  await client.ping();
  await client.close();
  return expiring;
}

async function check(team: Team, issuer: Issuer, key: JWK): Promise<void> {
  await checkDiscovery(team, issuer);
  const beforeRotation = await issuer.token("analyst");
  const health = await call(team, beforeRotation, "fofa_health");
  assert.deepEqual([health.client, health.topic], ["oidc:analyst", "web"]);
  const exported = await call(team, beforeRotation, "fofa_export", { query: 'domain="example.com"', limit: 5 });
  await assert.rejects(call(team, beforeRotation, "fofa_search", { query: `title="${beforeRotation}"` }));

  const nextKey = newKey();
  issuer.signWith(nextKey);
  issuer.hidesOpenId = true;
  const good = await issuer.token("analyst");
  assert.equal((await call(team, good, "fofa_health")).ok, true);
  await checkReasons(team, good, nextKey);
  const [leaver, otherTopics] = [await issuer.token("leaver"), await issuer.token("both")];
  await call(team, leaver, "fofa_health");
  team.run("clients", "revoke", "leaver");
  assert.equal((await call(team, otherTopics, "fofa_health")).topic, "red", "the first group in the config counts");
  const hmac = (content: string): string => createHmac("sha256", nextKey.n ?? "").update(content).digest("base64url");

  const refused: [string, string, number][] = [
    ["a wrong audience", await issuer.token("analyst", "https://other.example.com"), 401],
    // It has the very same key, so only its name gives it away.
    ["a wrong issuer", await (await Issuer.start(nextKey)).token("analyst"), 401],
    ["alg: none", forged(good, { alg: "none", kid: nextKey.kid }, () => ""), 401],
    ["the public key as a secret", forged(good, { alg: "HS256", kid: nextKey.kid }, hmac), 401],
    ["another token's signature", `${good.replace(/[^.]*$/, "")}${leaver.split(".")[2]}`, 401],
    [`the withdrawn key ${key.kid}`, beforeRotation, 401],
    ["an expired token", await checkExpiry(team, issuer), 401],
    ["a revoked subject", leaver, 401],
    ["an unmapped group", await issuer.token("intern"), 403],
  ];
  const file = String(exported.url);
  const adminRoutes = ["GET /admin", ...["sign-in", "add", "revoke", "sign-out"].map((page) => `POST /admin/${page}`)];
  const statusOf = async (route: string, token: string): Promise<number> => {
    const [method, path = ""] = route.split(" ");
    const body = method === "POST" ? new URLSearchParams({ token }) : undefined;
    return (await fetch(new URL(path, team.url), { method, body, headers: { authorization: `Bearer ${token}` } })).status;
  };
  const work = (): string[] => team.run("audit", "--json").split("\n").filter((line) => !line.includes('"plan":"access"'));
  const recorded = work();
  for (const [what, token, status] of refused) {
    const routes = ["POST /mcp", "GET /mcp", "DELETE /mcp", "POST /cli", "GET /", `GET ${file}`, ...adminRoutes];
    const statuses = await Promise.all(routes.map((route) => statusOf(route, token)));
    assert.deepEqual(statuses, routes.map(() => status), what);
  }
  assert.deepEqual(work(), recorded, "a refused token has done work");
  for (const route of adminRoutes) assert.equal(await statusOf(route, good), 403, route);
  assert.deepEqual([await statusOf(`GET ${file}`, good), await statusOf(`GET ${file}`, otherTopics)], [200, 404]);
  assert.doesNotMatch(team.log.join("\n") + team.run("audit", "--json"), /eyJ/, "a token was written down");
  console.log(`OIDC: discovery, rotation and renewal work, and ${refused.length} kinds of token are refused on every route`);
}

const executable = process.argv[2];
assert(executable, "give the path of the fofa-mcp executable");
const key = newKey();
const issuer = await Issuer.start(key);
const config = `
[topics.web]
[topics.red]
[http.oidc]
issuer = "${issuer.url}"
audience = "${AUDIENCE}"
scopes = ["${SCOPE}"]
topics = { sec-web-admins = "web", sec-red = "red", sec-web = "web" }
`;
await withTeam(executable, config, (team) => check(team, issuer, key));
