import { once } from "node:events";
import { connect, createServer } from "node:net";
import { pipeline } from "node:stream/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { listen, selfSigned } from "../test/servers.ts";
import { openNetwork } from "./network.ts";

function send(url, request = {}, tls = {}) {
  const network = openNetwork(tls);
  onTestFinished(() => network.close());
  return network.send({ method: "POST", url, headers: {}, body: "{}", timeoutMs: 30_000, ...request });
}

const hello = (response) => response.end("hello");

test("a request and its answer pass unchanged", async () => {
  const { origin, requests } = await listen((response) => response.writeHead(418, { "X-Id": "7" }).end("thé"));
  const exchange = await send(`${origin}/a%2Fb?c=d`, { headers: { "x-token": "t" }, body: "é" });
  expect(exchange).toMatchObject({
    kind: "answered",
    response: { status: 418, headers: { "x-id": "7" }, body: "thé" },
  });
  expect(requests).toMatchObject([{ method: "POST", url: "/a%2Fb?c=d", headers: { "x-token": "t" }, body: "é" }]);
});

test.each([301, 302, 307, 308])("a %i is not followed", async (status) => {
  const elsewhere = await listen(hello);
  const { origin } = await listen((response) => response.writeHead(status, { location: elsewhere.origin }).end());
  expect((await send(origin, { method: "GET", body: undefined })).response.status).toBe(status);
  expect(elsewhere.requests).toEqual([]);
});

test("a refused connection is unsent", async () => {
  const { origin, close } = await listen(hello);
  await close();
  expect(await send(origin)).toEqual({ kind: "unsent", reason: expect.stringContaining("ECONNREFUSED") });
});

test.each([
  ["before the answer", (response) => response.destroy()],
  [
    "within the body",
    (response) => response.writeHead(200, { "content-length": 9 }).write("[]", () => response.destroy()),
  ],
])("a connection that is cut %s is unanswered, and is not tried again", async (_when, respond) => {
  const { origin, requests } = await listen(respond);
  for (const method of ["POST", "PUT"]) expect((await send(origin, { method })).kind).toBe("unanswered");
  expect(requests).toHaveLength(2);
});

test.each([
  ["no headers", (_response, expire) => expire()],
  ["no end to the body", (response, expire) => response.write("[", () => setImmediate(expire))],
])("the deadline ends a reply with %s", async (_what, respond) => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  const { origin } = await listen((response) => respond(response, () => vi.advanceTimersByTime(30_000)));
  expect(await send(origin)).toEqual({ kind: "unanswered", reason: expect.stringContaining("no answer within") });
});

test("a request whose deadline passes in the TLS handshake is unsent, and stays so", async () => {
  const tls = selfSigned();
  const { origin, requests, server } = await listen(hello, tls);
  const relay = createServer().listen(0, "127.0.0.1");
  await once(relay, "listening");
  const connected = once(relay, "connection");
  const exchange = await send(`https://127.0.0.1:${relay.address().port}`, { timeoutMs: 100 }, { ca: tls.cert });
  expect(exchange).toMatchObject({ kind: "unsent", reason: expect.stringContaining("no answer within") });
  const [socket] = await connected;
  relay.close();
  const upstream = connect(server.address().port, "127.0.0.1");
  // The client may reset the connection as it drops the request.
  await Promise.allSettled([pipeline(socket, upstream, socket)]);
  await send(origin, { method: "PUT" }, { ca: tls.cert });
  expect(requests.map(({ method }) => method)).toEqual(["PUT"]);
});

test("the fence is asked once the connection stands, and its objection sends nothing", async () => {
  const tls = selfSigned();
  const { origin, requests, server } = await listen(hello, tls);
  let objection: string | undefined;
  server.once("connection", () => (objection = "too late"));
  const fence = () => objection;
  expect(await send(origin, { fence }, { ca: tls.cert })).toEqual({ kind: "unsent", reason: "too late" });
  objection = undefined;
  await send(origin, { method: "PUT", fence }, { ca: tls.cert });
  expect(requests.map(({ method }) => method)).toEqual(["PUT"]);
});

test("a reply past the size limit is refused", async () => {
  const { origin } = await listen((response) => response.end(Buffer.alloc(64 * 1024 * 1024 + 1)));
  expect(await send(origin)).toEqual({ kind: "unanswered", reason: expect.stringContaining("max size") });
});

test("a certificate is accepted only from the given authority, and for this address", async () => {
  const [ours, misnamed] = [selfSigned(), selfSigned("DNS:other.example")];
  const [server, impostor] = [await listen(hello, ours), await listen(hello, misnamed)];
  expect((await send(server.origin)).kind).toBe("unsent");
  expect((await send(server.origin, {}, { ca: misnamed.cert })).kind).toBe("unsent");
  expect((await send(impostor.origin, {}, { ca: misnamed.cert })).kind).toBe("unsent");
  expect([server.requests, impostor.requests]).toEqual([[], []]);
  for (const ca of [ours.cert, `\uFEFF${ours.cert.replaceAll("\n", "\r\n")}`]) {
    expect((await send(server.origin, {}, { ca })).kind).toBe("answered");
  }
});

test("a client certificate is presented, and one that is no certificate sends nothing", async () => {
  const [ours, client] = [selfSigned(), selfSigned()];
  const { origin, requests } = await listen(hello, { ...ours, ca: client.cert, requestCert: true });
  expect((await send(origin, {}, { ca: ours.cert, cert: "text", key: "text" })).kind).toBe("unsent");
  expect((await send(origin, {}, { ca: ours.cert, ...client })).kind).toBe("answered");
  expect(requests).toHaveLength(1);
});

test("a request that cannot be written is unsent", async () => {
  const { origin, requests } = await listen(hello);
  expect((await send(origin, { headers: { authorization: "Bearer tok\u2019n" } })).kind).toBe("unsent");
  expect(requests).toEqual([]);
});

test("closing twice does no harm", async () => {
  const network = openNetwork({});
  await network.send({ method: "GET", url: (await listen(hello)).origin, headers: {}, timeoutMs: 30_000 });
  await network.close();
  await expect(network.close()).resolves.toBeUndefined();
});

test("a proxy's login that has no password is sent too", async () => {
  const { origin, requests } = await listen(hello);
  onTestFinished(() => void vi.unstubAllEnvs());
  for (const name of ["NO_PROXY", "no_proxy"]) vi.stubEnv(name, "");
  vi.stubEnv("HTTP_PROXY", origin.replace("//", "//t%40ken@"));
  await send("http://vendor.test/");
  expect(requests).toMatchObject([{ headers: { "proxy-authorization": `Basic ${btoa("t@ken:")}` } }]);
});
