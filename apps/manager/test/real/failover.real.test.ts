import { existsSync } from "node:fs";
import { join } from "node:path";
import { second } from "@hostwright/core";
import { kubeAvailable } from "@hostwright/lab/kube";
import { eventually } from "@hostwright/lab/process";
import { vendors } from "@hostwright/simulation";
import { serve, serveTransport } from "@hostwright/testkit";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { writeFiles } from "../command.ts";
import { type ClusterLab, readiness, startClusterLab } from "./cluster-lab.ts";
import { withMishaps, withoutKeepAlive } from "./running.ts";

const names = Array.from({ length: 50 }, (_, index) => `web-${index + 1}`);
const strikeAt = 20;
/** Of the requests that were on their way at the signal, those after this create are lost. */
const lastToArrive = 25;

interface Replica {
  requests: number;
  creates: number;
  struck?: boolean;
  manager?: ReturnType<ClusterLab["run"]>;
}

let lab: ClusterLab;

/** Two managers make 50 hosts. The one that sends the 20th create gets the signal before it gets the reply. */
async function interrupt(context, type, signal) {
  const fleet = await lab.namespace(context, `${type}-${signal}`.toLowerCase());
  const { simulator } = vendors[type]({ clock: Date, instant: true });
  simulator.lagListings(second);
  const creates = () => simulator.deeds.filter(({ kind }) => kind === "create").length;
  let victim: Replica | undefined;

  /** Each has a port of its own at the one vendor, which tells who is asking. */
  async function startManager(name) {
    const replica: Replica = { requests: 0, creates: 0 };
    const served = await serveTransport(async (request) => {
      const before = creates();
      if (replica.struck && before >= lastToArrive) return { kind: "unanswered", reason: "lost on its way" };
      const response = simulator.handle(request);
      replica.requests++;
      replica.creates += creates() - before;
      if (!victim && creates() === strikeAt) {
        victim = replica;
        replica.struck = true;
        replica.manager.child.kill(signal);
      }
      return { kind: "answered", response };
    });
    context.onTestFinished(() => served.close());
    writeFiles(join(fleet.dir, name, "cloud"), simulator.secret(served.origin));
    replica.manager = fleet.run("--secrets", join(fleet.dir, name));
    await eventually(`${name} to start`, () => replica.manager.log().some(({ reason }) => reason === "Started"));
    return replica;
  }

  const replicas = await Promise.all(["first", "second"].map(startManager));
  // Together they are shorter than a Lease, so the successor does not wait for them as well.
  const timing = { listingLag: "3s", requestTimeout: "10s" };
  await fleet.create("HostProvider", "cloud", { type, fleet: "prod", secretRef: { name: "cloud" }, ...timing });
  await fleet.reaches("HostProvider", "cloud", "Listed");
  await Promise.all(
    names.map((name) => fleet.create("Host", name, { provider: "cloud", [type]: simulator.hostBlock(0) })),
  );

  await eventually("the signal", () => victim);
  await eventually("50 servers", () => creates() >= names.length, 120_000);
  async function expectFleetWhole() {
    const isReady = (host) => readiness(host)?.status === "True";
    await eventually("all hosts to be Ready", async () => (await fleet.hosts()).every(isReady));
    const bound = (await fleet.hosts()).map(({ metadata, status }) => `${metadata.name} ${status.serverId}`);
    expect(
      simulator
        .servers()
        .map(({ name, id }) => `${name} ${id}`)
        .sort(),
    ).toEqual(bound.sort());
    expect(simulator.deeds.map(({ kind }) => kind)).toEqual(names.map(() => "create"));
  }
  await expectFleetWhole();
  const successor = replicas.find((replica) => replica !== victim);
  expect(successor.creates).toBeGreaterThan(0);
  return { victim, successor, expectFleetWhole };
}

describe.skipIf(!kubeAvailable()).concurrent("two managers in the middle of creating 50 hosts", () => {
  beforeAll(async () => {
    lab = await startClusterLab([]);
  });
  afterAll(() => lab?.stop());

  // Equinix allows equal names, so nothing but the managers prevents a second server.
  test("end with exactly 50 servers when the active one is killed", async (context) => {
    const { victim } = await interrupt(context, "equinix", "SIGKILL");
    expect(victim.manager.child.signalCode).toBe("SIGKILL");
  });

  test("and when it is frozen between making a request and writing it", async (context) => {
    const fleet = await lab.namespace(context, "mid-request");
    const { simulator } = vendors.equinix({ clock: Date, instant: true });
    const served = await serve(withoutKeepAlive(simulator));
    context.onTestFinished(() => served.close());
    writeFiles(join(fleet.dir, "cloud"), simulator.secret(served.origin));
    const marker = join(fleet.dir, "frozen");
    const env = { KUBECONFIG: lab.login.kubeconfig, NODE_OPTIONS: withMishaps, FREEZE_FILE: marker };
    const flags = ["--kubernetes", "--namespace", "mid-request", "--secrets", fleet.dir];
    const leader = lab.run(context, flags, env);
    // The request is still within its deadline when the manager wakes, so only the Lease can stop it.
    const spec = { type: "equinix", fleet: "prod", secretRef: { name: "cloud" }, requestTimeout: "10m" };
    await fleet.create("HostProvider", "cloud", spec);
    const block = { provider: "cloud", equinix: simulator.hostBlock(0) };
    await Promise.all(names.slice(0, 5).map((name) => fleet.create("Host", name, block)));
    await eventually("the freeze", () => existsSync(marker));
    const successor = lab.run(context, flags, env);
    await eventually("the takeover", () => successor.log().some(({ reason }) => reason === "LookingForServer"));
    leader.child.kill("SIGCONT");
    leader.child.kill("SIGTERM");
    expect([await leader.ended, leader.stderr]).toEqual([0, ""]);
    expect(simulator.servers().length).toBeLessThan(5);
  });

  test.for(["equinix", "hetznerCloud"])("and when it is frozen and wakes up later, on %s", async (type, context) => {
    const { victim, successor, expectFleetWhole } = await interrupt(context, type, "SIGSTOP");
    const asleepAt = victim.requests;
    victim.struck = false;
    victim.manager.child.kill("SIGCONT");
    successor.manager.child.kill("SIGTERM");
    expect(await successor.manager.ended).toBe(0);
    await eventually("the woken manager to ask the vendor again", () => victim.requests > asleepAt);
    victim.manager.child.kill("SIGTERM");
    expect(await victim.manager.ended).toBe(0);
    await expectFleetWhole();
  });
});
