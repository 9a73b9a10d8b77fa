import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { HetznerCloudSimulator, serveTransport, transportTo } from "@hostwright/testkit";
import { expect, onTestFinished, test } from "vitest";
import { cloudSite } from "../cloud-site.ts";
import { bundle, launch } from "../command.ts";
import { readiness, startClusterLab } from "./cluster-lab.ts";

async function built(args, env?) {
  const running = launch(args, { env });
  const status = await running.ended;
  return { status, stdout: running.stdout, stderr: running.stderr };
}

/** The environment of a process whose clocks show this time now. Its own time zone has no summer time. */
function clockAt(time) {
  const shift = Date.parse(time) - Date.now();
  const preload = `
    const Real = Date;
    globalThis.Date = class extends Real {
      constructor(...given) { super(...(given.length > 0 ? given : [Real.now() + ${shift}])); }
      static now() { return Real.now() + ${shift}; }
      static [Symbol.hasInstance](it) { return it instanceof Real; }
    };
    Object.defineProperty(performance, "timeOrigin", { value: performance.timeOrigin + ${shift} });`;
  return { shift, env: { TZ: "Asia/Tokyo", NODE_OPTIONS: `--import=data:text/javascript;base64,${btoa(preload)}` } };
}

test("a roll waits for its window across a change to summer time", async () => {
  const site = await cloudSite();
  // On 28 March 2027 Berlin's clocks go from 02:00 to 03:00, so this opens at 01:00 UTC, and a week before at 02:00.
  const windows = [{ schedule: "0 3 * * sun", duration: "1h", timeZone: "Europe/Berlin" }];
  const write = (image) =>
    site.write(site.pool("workers", { replicas: 2, windows }, { hetznerCloud: site.simulator.hostBlock(1, image) }));
  const at = (time, ...args) => built([...args, ...site.flags], clockAt(time).env);
  const waitsUntil = (time) => ({ status: 0, stdout: expect.stringContaining(`opens at ${time}`) });

  write("first");
  expect(await at("2027-03-19T12:00:00Z", "sync", site.inventory)).toMatchObject({ status: 0 });
  const [old, before] = [site.names(), site.simulator.deeds.length];
  write("second");
  expect(await at("2027-03-20T12:00:00Z", "plan", site.inventory)).toMatchObject(waitsUntil("2027-03-21T02:00:00Z"));
  for (const command of [["plan", site.inventory], ["sync", site.inventory], ["status"]])
    expect(await at("2027-03-26T12:00:00Z", ...command)).toMatchObject(waitsUntil("2027-03-28T01:00:00Z"));
  expect(site.simulator.deeds).toHaveLength(before);

  const { shift, env } = clockAt("2027-03-28T00:59:54Z");
  const manager = launch(["run", site.inventory, "--metrics-address", "0", "--web-address", "off", ...site.flags], {
    env,
  });
  onTestFinished(() => void manager.child.kill("SIGKILL"));
  await eventually("the roll", async () => {
    const [{ status }] = await site.items("--kind", "pools");
    return status.updatedReplicas === 2 && status.conditions[0].reason === "Available";
  });
  manager.child.kill();
  await manager.ended;
  expect([site.names().length, site.names().filter((name) => old.includes(name))]).toEqual([2, []]);
  // This process and that one read the time a few milliseconds apart.
  expect(site.simulator.deeds[before].at + shift).toBeGreaterThan(Date.parse("2027-03-28T01:00:00Z") - 100);

  // By winter time, the window would be open now.
  const rolled = site.names();
  write("first");
  expect(await at("2027-03-28T02:30:00Z", "sync", site.inventory)).toMatchObject(waitsUntil("2027-04-04T01:00:00Z"));
  expect(site.names()).toEqual(rolled);
});

test.skipIf(!kubeAvailable())("ten members reboot one at a time, through a crash of the manager", async (context) => {
  const lab = await startClusterLab([]);
  const simulator = new HetznerCloudSimulator({ clock: { now: Date.now }, instant: true });
  const nodes = async () => (await lab.call("GET", "/api/v1/nodes")).items;
  const statusOf = (bootID) => ({ nodeInfo: { bootID }, conditions: [{ type: "Ready", status: "True" }] });
  const down = new Set();
  const reboots = [];

  /** Plays the kubelet, whose Node goes on saying Ready while the server is down. */
  async function restart(name) {
    down.add(name);
    const cordoned = (await nodes()).filter(({ spec }) => spec.unschedulable).map(({ metadata }) => metadata.name);
    reboots.push({ name, cordoned, down: [...down] });
    if (reboots.length === 3) manager.child.kill("SIGKILL");
    await sleep(300);
    down.delete(name);
    await lab.call("PATCH", `/api/v1/nodes/${name}/status`, { status: statusOf(`boot-${reboots.length}`) });
  }
  const served = await serveTransport(async (request) => {
    const seen = simulator.deeds.length;
    const answer = await transportTo(simulator)(request);
    for (const { kind, server } of simulator.deeds.slice(seen)) if (kind === "reset") void restart(server.name);
    return answer;
  });
  context.onTestFinished(() => Promise.all([served.close(), lab.stop()]));

  const fleet = await lab.namespace(context, "reboots");
  const command = (...args) =>
    built([...args, "--kubernetes", "--namespace", "reboots"], {
      KUBECONFIG: lab.kube.kubeconfig,
      HOSTWRIGHT_ACTOR: "ann",
    });
  const spec = { provider: "cloud", node: { cluster: "main" }, hetznerCloud: simulator.hostBlock(1) };
  await fleet.addSecret("cloud", simulator.secret(served.origin));
  await fleet.create("HostProvider", "cloud", { type: "hetznerCloud", fleet: "prod", secretRef: { name: "cloud" } });
  await fleet.create("HostCluster", "main", {});
  await fleet.create("HostPool", "workers", { replicas: 10, template: { spec } });
  const manager = fleet.run();
  await eventually("ten servers", () => simulator.servers().length === 10);
  const names = simulator.servers().map(({ name }) => name);
  for (const name of names) await lab.call("POST", "/api/v1/nodes", { metadata: { name }, status: statusOf("boot-0") });
  await fleet.reaches("HostPool", "workers", "Available");

  expect(await command("reboot", "pool/workers", "--wait", "30s")).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^10 members of pool\/workers will be drained and rebooted.*has taken the request/s),
  });
  await eventually("the crash", () => manager.child.signalCode);
  expect(reboots).toHaveLength(3);
  fleet.run();
  await eventually("ten reboots", () => reboots.length === 10);
  await eventually("the pool", async () => readiness(await fleet.get("HostPool", "workers")).reason === "Available");

  expect(reboots.map(({ name }) => name).sort()).toEqual(names.sort());
  expect(reboots).toEqual(reboots.map(({ name }) => ({ name, cordoned: [name], down: [name] })));
  expect((await nodes()).filter(({ spec }) => spec.unschedulable)).toEqual([]);
  const { items } = JSON.parse((await command("history", "-o", "json")).stdout);
  const asked = items.filter(({ actor }) => actor === "ann").map(({ action }) => action);
  expect(asked).toEqual(["request-reboot", ...names.map(() => "reboot")]);
});

test("sync shows what it waits for: in place on a terminal, and as plain lines in a log", async () => {
  const site = await cloudSite();
  await site.sync(...["web-1", "web-2"].map((name) => site.host(name, {}, { labels: { tier: "web" } })));
  await site.run("reboot", "-l", "tier=web", "--wait", "0s");
  const args = ["sync", site.inventory, ...site.flags, "--timeout"];
  const waiting = /\d+s {2}2 Provisioned\r?\n {2}web-1: Restarting: Waiting for the host to come back\./;

  const logged = await built([...args, "11s"]);
  expect(logged.stderr).toMatch(new RegExp(`^${waiting.source}\n$`));

  const line = [process.execPath, bundle(), ...args, "3s"].map((word) => `'${word}'`).join(" ");
  const env = { PATH: process.env.PATH, TERM: "xterm", KUBECONFIG: "/dev/null" };
  const screen = await new Promise((resolve) =>
    execFile("script", ["-qec", line, join(site.dir, "typescript")], { env }, (_, stdout) => resolve(stdout)),
  );
  const frames = screen.split("\r\x1b[2A\x1b[J");
  expect(frames.filter((frame) => waiting.test(frame)).length).toBeGreaterThan(1);
  expect(frames.at(-1)).toContain("Timed out");
});
