import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { createServer, type Server } from "node:https";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { eventually, Sandbox } from "@hostwright/lab/process";
import { afterAll, beforeAll, expect, it } from "vitest";
import { env, git, repository } from "../../test/git.ts";
import { accounts, folder, host, hostNames, load, whyUnreadable } from "../../test/inventory.ts";
import { providers } from "../../test/providers.ts";
import { createLoader, openSource } from "../index.ts";

const token = "a-token-for-this-test";
const basic = btoa(`git:${token}`);
const sandbox = new Sandbox("git-https");
const hanging = new Set<ServerResponse>();
let server: Server;
let origin: string;
let ca: string;

async function backend(request: IncomingMessage, response: ServerResponse) {
  const url = new URL(request.url ?? "", origin);
  const cgi = {
    GIT_PROJECT_ROOT: sandbox.dir,
    GIT_HTTP_EXPORT_ALL: "1",
    GIT_PROTOCOL: String(request.headers["git-protocol"]),
    REQUEST_METHOD: request.method,
    PATH_INFO: url.pathname,
    QUERY_STRING: url.search.slice(1),
    CONTENT_TYPE: request.headers["content-type"],
  };
  const child = spawn("git", ["http-backend"], { env: { ...env, ...cgi } });
  request.pipe(child.stdin.on("error", () => {}));
  const output = await buffer(child.stdout);
  const end = output.indexOf("\r\n\r\n");
  const headers = output.toString("latin1", 0, end).split("\r\n");
  response
    .writeHead(
      200,
      headers.flatMap((line) => line.split(": ")),
    )
    .end(output.subarray(end + 4));
}

/** As a web server that knows nothing of Git. */
async function serveFile({ url = "" }: IncomingMessage, response: ServerResponse) {
  const bytes = await readFile(join(sandbox.dir, "fleet/.git", url.replace(/^\/plain|\?.*/g, ""))).catch(() => {});
  response.writeHead(bytes ? 200 : 404).end(bytes);
}

function serve(request: IncomingMessage, response: ServerResponse) {
  const name = request.url?.split("/")[1];
  if (name === "hangs") hanging.add(response.on("close", () => hanging.delete(response)));
  else if (name === "moved") response.writeHead(302, { location: request.url?.replace("moved", "fleet") }).end();
  else if (name === "page") response.writeHead(200, { "content-type": "text/html" }).end("<h1>Back soon</h1>\n");
  else if (name === "plain") void serveFile(request, response);
  else if (name === "echoes") response.writeHead(403, { "content-type": "text/plain" }).end(`${token} ${basic}`);
  else if (request.headers.authorization === `Basic ${basic}`) void backend(request, response);
  else response.writeHead(401, { "www-authenticate": 'Basic realm="git"' }).end();
}

beforeAll(async () => {
  repository(join(sandbox.dir, "fleet"), { "accounts.yaml": accounts, "a.yaml": host("a") });
  const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out crt -subj /CN=test";
  execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], {
    cwd: sandbox.dir,
    stdio: "pipe",
  });
  ca = readFileSync(join(sandbox.dir, "crt"), "utf8");
  server = createServer({ cert: ca, key: readFileSync(join(sandbox.dir, "key")) }, serve).listen(0, "127.0.0.1");
  await once(server, "listening");
  origin = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
});

afterAll(async () => {
  server.close().closeAllConnections();
  await sandbox.stop();
});

function at(name: string) {
  return { location: `${origin}/${name}`, cacheDir: folder(), env, credentials: () => ({ token, "ca.crt": ca }) };
}

it("reads the token anew on each load, and stores it nowhere", async () => {
  let current = "stale";
  const options = { ...at("fleet"), credentials: () => ({ token: current, "ca.crt": ca }) };
  const [loader, source] = [createLoader(providers), openSource(options)];
  expect(whyUnreadable(await loader.load(source))).toContain("the token is missing or was refused");
  current = `${token}\r\n`;
  expect(hostNames(await loader.load(source))).toEqual(["a"]);
  expect(() => execFileSync("grep", ["-r", "-e", token, "-e", basic, options.cacheDir])).toThrow(
    expect.objectContaining({ status: 1 }),
  );
});

it("takes a login out of the URL", async () => {
  const options = {
    ...at("fleet"),
    location: `${origin.replace("//", `//git:${token}@`)}/fleet`,
    credentials: () => ({ "ca.crt": ca }),
  };
  expect(openSource(options).description).toBe(`${origin}/fleet`);
  expect(hostNames(await load(options))).toEqual(["a"]);
});

it("reads from a server that cannot leave the history out", async () => {
  git(join(sandbox.dir, "fleet"), ["update-server-info"]);
  expect(hostNames(await load(at("plain")))).toEqual(["a"]);
});

it("verifies the certificate, whatever the environment says", async () => {
  const options = { ...at("fleet"), credentials: () => ({ token }), env: { ...env, GIT_SSL_NO_VERIFY: "1" } };
  expect(whyUnreadable(await load(options))).toContain("certificate");
});

it.each([
  ["moved", /follows no redirect/],
  ["page", /not valid|empty/],
  ["echoes", /\[redacted\] \[redacted\].*403/],
])("takes a server that answers with %s for unreadable", async (name, expected) => {
  expect(whyUnreadable(await load(at(name)))).toMatch(expected);
});

it("ends git and its helpers at the deadline or on a signal", async () => {
  expect(whyUnreadable(await load({ ...at("hangs"), timeoutMs: 1000 }))).toContain("did not finish within 1s");
  await eventually("the connection to close", () => hanging.size === 0);

  const stop = new AbortController();
  const loading = createLoader(providers).load(openSource(at("hangs")), stop.signal);
  await eventually("the request", () => hanging.size === 1);
  stop.abort();
  expect(whyUnreadable(await loading)).toContain("was stopped");
  await eventually("the connection to close", () => hanging.size === 0);
});
