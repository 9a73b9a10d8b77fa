import { expect, onTestFinished, test } from "vitest";
import { FaultInjector } from "./fault-injector.ts";
import { faultProxy, serve, transportTo } from "./loopback.ts";
import { seededRandom } from "./random.ts";

/** Answers with how many requests have reached it. */
function counter() {
  const seen = [];
  return { seen, handle: (request) => ({ status: 200, headers: { "x-a": "b" }, body: `${seen.push(request)}` }) };
}

async function exchanges(faults, paths) {
  const results = [];
  for (const url of paths) {
    const { kind, response } = await faults.send({ method: "GET", url, headers: {}, timeoutMs: 1 });
    results.push(response?.status === 200 ? response.body : (response?.status ?? kind));
  }
  return results;
}

test.each([
  [{ kind: "fail" }, ["1", 500, "2"]],
  [{ kind: "proxy", status: 404 }, ["1", 404, "2"]],
  [{ kind: "lost" }, ["1", "unanswered", "3"]],
  [{ kind: "dropped" }, ["1", "unanswered", "2"]],
  [{ kind: "unsent" }, ["1", "unsent", "2"]],
  [{ kind: "stale" }, ["1", "1", "2"]],
])("%o at the second call", async (injection, expected) => {
  const faults = new FaultInjector(transportTo(counter()));
  faults.inject(injection, { call: 2 });
  expect(await exchanges(faults, ["/", "/", "/"])).toEqual(expected);
  expect(faults.requests.map(({ injected }) => injected)).toEqual([undefined, injection.kind, undefined]);
});

test("a trigger counts only the requests that it matches", async () => {
  const faults = new FaultInjector(transportTo(counter()));
  faults.inject({ kind: "fail" }, { when: ({ url }) => url === "/a", call: 2, times: 2 });
  expect(await exchanges(faults, ["/a", "/b", "/a", "/b", "/a", "/a"])).toEqual(["1", "2", 500, "3", 500, "4"]);
});

test("the proxy forwards, loses a reply, and counts", async () => {
  const service = counter();
  const served = await serve(service);
  const proxy = await faultProxy(served.origin);
  onTestFinished(() => Promise.all([proxy.close(), served.close()]));
  const post = () => fetch(`${proxy.origin}/a?b=c`, { method: "POST", body: "é" });
  const reply = await post();
  expect([await reply.text(), reply.headers.get("x-a")]).toEqual(["1", "b"]);
  expect(service.seen).toMatchObject([
    { url: `${served.origin}/a?b=c`, body: "é", headers: { host: new URL(proxy.origin).host } },
  ]);
  proxy.faults.inject({ kind: "lost" });
  await expect(post()).rejects.toThrow("fetch failed");
  expect([service.seen.length, proxy.faults.count()]).toEqual([2, 2]);
});

test("a seed repeats, and spreads evenly", () => {
  const draw = (seed) => Array.from({ length: 1000 }, seededRandom(seed));
  expect(draw(1)).toEqual(draw(1));
  expect(draw(1)).not.toEqual(draw(2));
  expect(new Set(draw(1).map((value) => Math.floor(value * 10)))).toEqual(new Set([0, 1, 2, 3, 4, 5, 6, 7, 8, 9]));
});
