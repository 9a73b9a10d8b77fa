import { fault } from "@hostwright/errors";
import * as Type from "typebox";
import { expect, onTestFinished, test } from "vitest";
import { listen, selfSigned } from "../test/servers.ts";
import { createHttp, path } from "./http.ts";
import { fieldOf, mapOf } from "./replies.ts";

const now = Date.UTC(2027, 0, 1);
const read = { operation: "list", method: "GET", path: "/servers" };
const write = { operation: "create", method: "POST", path: "/servers", json: {} };
const servers = ({ json }) => json.servers;

function answer(status, body, headers = {}) {
  return (response) => response.writeHead(status, headers).end(typeof body === "string" ? body : JSON.stringify(body));
}

async function client(respond, { tls, gate, ...options } = {}) {
  const server = await listen(respond, tls);
  const connection = {
    secret: tls ? { "ca.crt": tls.cert } : {},
    clock: { now: () => now },
    gate: { admit: () => undefined, report: () => {}, ...gate },
    requestTimeoutMs: 30_000,
  };
  const classify = (_call, { json }) => json?.error && { class: "InvalidSpec", ...json.error };
  const http = createHttp(connection, { baseUrl: `${server.origin}/v1/`, sensitive: ["s3cret"], classify, ...options });
  onTestFinished(() => http.close());
  return { ...server, send: (call, decode = servers) => http.send(call, decode) };
}

test("values stay text in the path, the query and a form", async () => {
  const { send, requests } = await client(answer(200, { servers: [] }), { tls: selfSigned() });
  const query = { name: "a&b=c", tag: ["x", 1], none: undefined };
  expect(await send({ ...read, path: path`/servers/${"a/b?c"}/${".."}`, query })).toEqual({ ok: true, value: [] });
  await send({ ...write, form: query });
  expect(requests).toMatchObject([
    { url: "/v1/servers/a%2Fb%3Fc/%252E?name=a%26b%3Dc&tag=x&tag=1", body: "" },
    { headers: { "content-type": "application/x-www-form-urlencoded" }, body: "name=a%26b%3Dc&tag=x&tag=1" },
  ]);
});

test.each([
  ["an HTML 200", answer(200, "<html>private</html>")],
  ["an HTML 404", answer(404, "<html>private</html>")],
  ["a stranger's JSON", answer(200, { note: "private" })],
  ["a stranger's 401", answer(401, "private")],
  ["a redirect", answer(302, "private", { location: "/login" })],
  ["a cut connection", (response) => response.destroy()],
])("%s is Transient for a read and OutcomeUnknown for a write", async (_what, respond) => {
  const { send } = await client(respond);
  const results = [await send(read), await send(write), await send({ ...write, write: false })];
  expect(results.map((result) => result.fault.class)).toEqual(["Transient", "OutcomeUnknown", "Transient"]);
  expect(JSON.stringify(results)).not.toContain("private");
});

test("a write that found no server is Transient", async () => {
  const { send, close } = await client(() => {});
  await close();
  expect((await send(write)).fault.class).toBe("Transient");
});

test("a deadline shortens the wait, and nothing is sent after it", async () => {
  const { send, requests } = await client(() => {});
  expect((await send({ ...write, deadline: now })).fault.class).toBe("Transient");
  expect(requests).toEqual([]);
  const { fault: late } = await send({ ...write, deadline: now + 100 });
  expect(late.message).toMatch(/^no answer within [01]s$/);
});

test("the gate can refuse a request, and hears of the allowance", async () => {
  const [refusal, reports] = [fault("Transient", "gate", "no lease"), []];
  const { send, requests } = await client(answer(200, { servers: [] }, { remaining: "7" }), {
    gate: { admit: (spend) => (spend.write ? refusal : undefined), report: (allowance) => reports.push(allowance) },
    allowance: ({ headers }) => ({ perHour: 10, remaining: Number(headers.remaining) }),
  });
  expect([await send(write), (await send(read)).ok]).toEqual([{ ok: false, fault: refusal }, true]);
  expect([requests.length, reports]).toEqual([1, [{ perHour: 10, remaining: 7 }]]);
});

test("a vendor's error keeps its words and loses the secrets", async () => {
  const error = { code: "bad", message: "s3cret\nmay not send hunter2" };
  const { send } = await client(answer(422, { error }, { "x-request-id": "r-1" }));
  expect((await send({ ...write, sensitive: ["hunter2"] })).fault).toEqual({
    ...fault("InvalidSpec", "create", "[redacted] may not send [redacted]"),
    status: 422,
    code: "bad",
    requestId: "r-1",
  });
});

test("an error table that trips over an odd body does not make `send` reject", async () => {
  for (const classify of [(_call, { json }) => json.error.deep.code, () => ({ class: "InvalidSpec", message: 7 })]) {
    const { send } = await client(answer(500, { error: null }), { classify });
    expect((await send(write)).fault.class).toBe("OutcomeUnknown");
  }
});

test.each([
  ["120", 120_000],
  [new Date(now + 5000).toUTCString(), 5000],
  ["999999", 3_600_000],
  ["soon", undefined],
])("Retry-After: %s is a wait of %s ms", async (header, wait) => {
  const { send } = await client(answer(429, "", { "retry-after": header }));
  const { fault: throttled } = await send(read);
  expect([throttled.class, throttled.retryAfterMs]).toEqual(["RateLimited", wait]);
});

test("a reply of another shape names the field and no secret, and leaves a write's outcome unknown", async () => {
  const { send } = await client(answer(200, { labels: { s3cret: ["root-password"] } }));
  const labels = ({ json }) => fieldOf(json, "labels", mapOf(Type.String()));
  const message =
    "the reply cannot be read: labels.[redacted] must be string; check the endpoint and any proxy before it";
  expect([(await send(read, labels)).fault, (await send(write, labels)).fault]).toMatchObject([
    { class: "Transient", operation: "list", message },
    { class: "OutcomeUnknown", operation: "create", message },
  ]);
});
