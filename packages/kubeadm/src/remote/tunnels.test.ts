import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:https";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { ok } from "@hostwright/errors";
import { expect, onTestFinished, test } from "vitest";
import { Tunnels } from "./tunnels.ts";

const selfSigned =
  "req -x509 -newkey ed25519 -nodes -keyout - -subj /CN=localhost -addext subjectAltName=DNS:localhost";
const pem = execFileSync("openssl", selfSigned.split(" "), { encoding: "utf8", stdio: "pipe" });

async function serving() {
  const server = createServer({ cert: pem, key: pem }, ({ url }, response) => url === "/" && response.end("here"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const dialled = [];
  const tunnels = new Tunnels(async (_pod, port, signal) => {
    dialled.push(connect({ port, host: "127.0.0.1", signal }).on("error", () => {}));
    return dialled.at(-1);
  });
  onTestFinished(() => {
    tunnels.close();
    server.close();
  });
  const login = async () => ({ ca: pem, cert: pem, key: pem });
  const to = { pod: "a", port: server.address().port, servername: "localhost", login, timeoutMs: 5000 };
  async function ask(path = "/", changes = {}) {
    const result = await tunnels.visit("ask", { ...to, ...changes }, async ({ call }) => ok((await call(path)).body));
    return [result.value ?? result.fault.message, dialled.length];
  }
  return { server, tunnels, ask, dialled };
}

test("a tunnel is used again, until it is closed, fails or ends", async () => {
  const { server, tunnels, ask, dialled } = await serving();
  for (const _twice of [1, 2]) expect(await ask()).toEqual(["here", 1]);
  tunnels.close();
  expect(await ask()).toEqual(["here", 2]);
  expect(await ask("/never", { timeoutMs: 100 })).toEqual(["no answer in 0.1 s", 2]);
  expect(await ask()).toEqual(["here", 3]);
  server.closeAllConnections();
  await once(dialled.at(-1), "close");
  await sleep(20);
  expect(await ask()).toEqual(["here", 4]);
});

test("two questions at once get a tunnel each, and a server with another name is refused", async () => {
  const { ask, dialled } = await serving();
  expect((await Promise.all([ask(), ask()])).map(([answer]) => answer)).toEqual(["here", "here"]);
  expect(dialled.filter(({ destroyed }) => !destroyed)).toHaveLength(1);
  expect((await ask("/", { pod: "b", servername: "other" }))[0]).toContain("does not match certificate");
});
