import { expect, onTestFinished, test } from "vitest";
import { listen, onDemand } from "./listen.ts";
import { Listeners } from "./listeners.ts";

const serve = (address) => listen(address, () => onDemand(() => Promise.reject(new Error("no app"))));

test("a usual address that is taken is logged, and one that was asked for is an error", async () => {
  const first = await serve({ host: "127.0.0.1", port: 0 });
  onTestFinished(first.close);
  const taken = { host: "127.0.0.1", port: Number(new URL(first.url).port) };
  const port = { what: "the page", flag: "--address", usual: taken };
  const warnings = [];
  const listeners = new Listeners({ warn: (_fields, message) => warnings.push(message) });
  const problem = `the page at 127.0.0.1:${taken.port}: the address is in use. Give another address with --address.`;

  await listeners.open(port, undefined, serve);
  expect(warnings).toEqual([`Not serving ${problem}`]);
  await expect(listeners.open(port, taken, serve)).rejects.toThrow(`cannot serve ${problem}`);
});

test("an app that cannot be loaded fails its requests, and not the process", async () => {
  const { url, close } = await serve({ host: "127.0.0.1", port: 0 });
  onTestFinished(close);
  const response = await fetch(url);
  expect([response.status, await response.text()]).toEqual([500, "no app\n"]);
});
