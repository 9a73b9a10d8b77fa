import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { apiVersion } from "@hostwright/core";
import { systemClock } from "@hostwright/engine";
import { eventually, Sandbox } from "@hostwright/lab/process";
import { HetznerCloudSimulator, serve } from "@hostwright/testkit";
import { expect, onTestFinished, test } from "vitest";
import { documents, hostwright, launch, writeFiles } from "../../test/command.ts";

function scratch() {
  const sandbox = new Sandbox("run");
  onTestFinished(() => sandbox.stop());
  return sandbox.dir;
}

/** Every port is chosen by the system, and read from the log. */
function manager(dir, source, ...flags) {
  const ports = ["--metrics-address", "0", "--web-address", "0"];
  const running = launch(["run", source, "--state", join(dir, "state"), ...ports, ...flags]);
  onTestFinished(async () => {
    running.child.kill();
    await running.ended;
  });
  const urlOf = (what) =>
    eventually(what, () => new RegExp(`${what} at (http://[\\d.]+:\\d+)`).exec(running.stdout)?.[1]);
  const text = async (what, path) => (await fetch((await urlOf(what)) + path)).text();
  const until = (path, part) => eventually(part, async () => (await text("metrics", path)).includes(part));
  return { running, urlOf, text, until };
}

async function cloud(dir) {
  const simulator = new HetznerCloudSimulator({ clock: systemClock, instant: true });
  const { origin, close } = await serve(simulator);
  onTestFinished(close);
  writeFiles(join(dir, "state/secrets/cloud"), simulator.secret(origin));
  const resource = (kind, name, spec) => ({ apiVersion, kind, metadata: { name }, spec });
  const provider = resource("HostProvider", "cloud", {
    type: "hetznerCloud",
    fleet: "a",
    secretRef: { name: "cloud" },
  });
  const host = (name) => resource("Host", name, { provider: "cloud", hetznerCloud: simulator.hostBlock(1) });
  return (...names) => writeFiles(dir, { "inventory/fleet.yaml": documents([provider, ...names.map(host)]) });
}

const readyHosts = (count) => `hostwright_hosts{provider="cloud",phase="Provisioned",ready="true"} ${count}`;

test("the bundle serves metrics, the page and the webhook on ports of their own, and stops cleanly", async () => {
  const dir = scratch();
  const write = await cloud(dir);
  write("web-1");
  writeFiles(dir, { "state/secrets/hook/secret": "open sesame\n" });
  const flags = ["--interval", "1h", "--webhook-secret", "hook", "--webhook-address", "0"];
  const { running, urlOf, text, until } = manager(dir, join(dir, "inventory"), ...flags);
  await until("/metrics", readyHosts(1));
  expect(await text("metrics", "/metrics")).toMatch(/^hostwright_provider_requests_total\{.*access="write"\} [1-9]/m);
  expect(await text("metrics", "/api/fleet")).toContain("This port serves");
  expect(await text("page", "/")).toContain("<title>Hostwright</title>");
  expect(await text("page", "/main.js")).toContain("fetch(`api/");

  write("web-1", "web-2");
  const delivery = await fetch(await urlOf("webhook"), {
    method: "POST",
    headers: { "x-gitlab-token": "open sesame" },
  });
  expect(delivery.status).toBe(202);
  await until("/metrics", readyHosts(2));
  expect(JSON.parse(await text("page", "/api/fleet"))).toMatchObject({
    source: { healthy: true },
    found: { count: 2 },
  });

  running.child.kill("SIGTERM");
  expect([await running.ended, running.stderr]).toEqual([0, ""]);
});

test("a standby is ready, and an address that is taken is an error", async () => {
  const dir = scratch();
  (await cloud(dir))("web-1");
  const inventory = join(dir, "inventory");
  const leader = manager(dir, inventory);
  await leader.until("/readyz", "ok");

  const standby = manager(dir, inventory, "--web-address", "off");
  await standby.until("/readyz", "ok");
  expect(await standby.text("metrics", "/metrics")).toContain('hostwright_lease_held{lease="inventory"} 0');
  await eventually("the standby's word", () => standby.running.stdout.includes("Standing by"));
  expect(standby.running.stdout).not.toContain("web page");

  const { running } = manager(dir, inventory, "--web-address", new URL(await leader.urlOf("page")).host);
  expect(await running.ended).toBe(1);
  expect(running.stderr).toContain("the address is in use. Give another address with --web-address.");
});

test("it is alive while the first fetch hangs, and ready once that has failed", async () => {
  const git = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => void git.close().closeAllConnections());
  await once(git, "listening");
  const asked = once(git, "request");
  const { urlOf, text, until } = manager(scratch(), `http://127.0.0.1:${git.address().port}/fleet.git`);
  const [, response] = await asked;
  expect(await text("metrics", "/healthz")).toBe("ok\n");
  expect((await fetch(`${await urlOf("metrics")}/readyz`)).status).toBe(503);
  expect(await text("metrics", "/metrics")).toContain("hostwright_store_healthy");

  git.on("request", (_request, later) => later.writeHead(500).end());
  response.writeHead(500).end();
  await until("/readyz", "ok");
  await until("/metrics", "hostwright_source_healthy 0");
});

test.each([
  [["inventory", "--webhook-address", "0"], "--webhook-address needs --webhook-secret"],
  [["--kubernetes", "--webhook-secret", "hook"], "--webhook-secret needs a source"],
  [["inventory", "--web-address", "on"], "Give a port, or an address"],
])("run %j is refused", async (args, cause) => {
  expect(await hostwright(["run", ...args])).toMatchObject({ status: 1, stderr: expect.stringContaining(cause) });
});
