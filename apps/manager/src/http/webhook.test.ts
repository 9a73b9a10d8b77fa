import { createHmac } from "node:crypto";
import { MemorySecrets } from "@hostwright/testkit";
import { expect, onTestFinished, test } from "vitest";
import { listen, onDemand } from "./listen.ts";
import { webhookApp } from "./webhook.ts";

const secret = "a shared secret";
const push = '{"ref":"refs/heads/main","message":"Grüße"}';
const hmac = (key, text, encoding = "hex") => createHmac("sha256", key).update(text).digest(encoding);

const senders = {
  GitHub: (key) => ({ "x-hub-signature-256": `sha256=${hmac(key, push)}` }),
  Gitea: (key) => ({ "x-gitea-signature": hmac(key, push) }),
  GitLab: (key) => ({ "x-gitlab-token": key }),
};

async function webhook(stored = { secret }) {
  const secrets = new MemorySecrets({ hook: stored });
  const seen = { nudges: 0, warnings: [] };
  const log = { debug() {}, warn: (_fields, message) => seen.warnings.push(message) };
  const app = webhookApp({ secrets, secretName: "hook", log, nudge: () => seen.nudges++ });
  const { url, close } = await listen({ host: "127.0.0.1", port: 0 }, () => onDemand(() => app));
  onTestFinished(close);
  const post = async (headers, body = push) =>
    (await fetch(`${url}/any/path`, { method: "POST", headers, body })).status;
  return { app, url, secrets, seen, post };
}

test.each(Object.entries(senders))("%s triggers a fetch only with the right secret", async (_name, sign) => {
  const { post, seen } = await webhook();
  expect([await post(sign("another")), await post(sign(`${secret}!`)), seen.nudges]).toEqual([401, 401, 0]);
  expect([await post(sign(secret)), seen.nudges]).toEqual([202, 1]);
});

test("GitLab's signing token is accepted, also beside an older one", async () => {
  const key = Buffer.alloc(32, 0xe7);
  const { post } = await webhook({ secret: `whsec_${key.toString("base64")}` });
  const signature = `v1,b2xk v1,${hmac(key, `id-1.1800000000.${push}`, "base64")}`;
  const headers = { "webhook-id": "id-1", "webhook-timestamp": "1800000000", "webhook-signature": signature };
  expect([await post(headers), await post({ ...headers, "webhook-id": "id-2" })]).toEqual([202, 401]);
});

test("a changed body, a short signature and none at all are refused, with one warning", async () => {
  const { post, seen, url } = await webhook();
  const statuses = [
    await post(senders.GitHub(secret), `${push} `),
    await post({ "x-hub-signature-256": "sha256=" }),
    await post({}),
    (await fetch(url, { headers: senders.GitLab(secret) })).status,
  ];
  expect([statuses, seen.nudges, seen.warnings.length]).toEqual([[401, 401, 401, 405], 0, 1]);
});

test("it is off while the secret is empty, and takes a new one at once", async () => {
  const { post, secrets, seen } = await webhook({ secret: "\n" });
  expect(seen.warnings).toEqual(['The push webhook is off until the secret "hook" has the key `secret`.']);
  expect(await post(senders.GitHub(""))).toBe(503);
  secrets.set("hook", { secret: "\uFEFFfirst\r\n" });
  expect(await post(senders.GitHub("first"))).toBe(202);
  secrets.set("hook", { secret: "second" });
  expect([await post(senders.GitHub("first")), await post(senders.GitHub("second"))]).toEqual([401, 202]);
});

test("a body is read up to 25 MiB and no further", async () => {
  const { app, post } = await webhook();
  const largest = Buffer.alloc(25 * 1024 * 1024);
  expect(await post({ "x-gitea-signature": hmac(secret, largest) }, largest)).toBe(202);

  const endless = new ReadableStream({ pull: (stream) => stream.enqueue(largest.subarray(0, 1 << 20)) });
  const request = { method: "POST", headers: senders.Gitea(secret), duplex: "half" };
  expect((await app.request("/", { ...request, body: endless })).status).toBe(413);
  const announced = { ...request.headers, "content-length": String(largest.length + 1) };
  expect((await app.request("/", { ...request, headers: announced })).status).toBe(413);
});
