import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { post } from "./webhook.ts";

const notice = { event: "stalled", ended: false, title: "web-1 is stalled", count: 1, names: ["web-1"] };

async function receiver(status = 200, headers = {}) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(await json(request));
    response.writeHead(status, headers).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  return { url: `http://127.0.0.1:${server.address().port}/hooks/s3cret`, bodies, close };
}

test("a vendor's words can neither mention anybody nor carry markup in Slack", async () => {
  const { url, bodies } = await receiver();
  const detail = "<!channel> <https://x.example|click> @here *bold* a@b.example\nRun: rm";
  expect(await post({ url: `${url}\n`, format: "slack\n" }, { ...notice, detail })).toBeUndefined();
  expect(bodies).toMatchObject([{ mrkdwn: false, parse: "none" }]);
  expect(bodies[0].text).toBe(
    "Hostwright: web-1 is stalled.\n&lt;!channel&gt; &lt;https://x.example|click&gt; @\u200bhere *bold* a@b.example Run: rm",
  );
});

test("nor can they make a link or an image where Markdown is read, or turn text round in any field", async () => {
  const { url, bodies } = await receiver();
  const hostile = { ...notice, names: ["a\u202eb"], detail: "![x](https://x.example)\u2028\x9b2J" };
  for (const format of ["slack", "json"]) await post({ url, format }, hostile);
  expect(bodies[0].text).toContain("![x]\u200b(https://x.example)  2J");
  expect(bodies[1]).toMatchObject({ names: ["a b"], detail: "![x](https://x.example)  2J" });
});

test("JSON that is sent to a chat service by mistake has nothing for it to show", async () => {
  const { url, bodies } = await receiver();
  await post({ url }, notice);
  expect(bodies).toEqual([{ ...notice, summary: "Hostwright: web-1 is stalled." }]);
});

test("a redirect is not followed, and no failure shows the URL", async () => {
  const elsewhere = await receiver();
  const { url, close } = await receiver(307, { location: elsewhere.url });
  expect([await post({ url }, notice), elsewhere.bodies]).toEqual(["the receiver answered 307", []]);
  await close();
  expect(await post({ url }, notice)).toMatch(/^the receiver could not be reached: connect ECONNREFUSED \*\*\*:\d+$/);
});

test.each([
  [undefined, "is missing"],
  [{ url: "file:///etc/passwd" }, "no http or https URL"],
  [{ url: "http://127.0.0.1:1", format: "teams" }, "neither json nor slack"],
])("the secret %j is refused with its cause", async (secret, why) => {
  expect(await post(secret, notice)).toContain(why);
});
