import { type FaultInjector, type Rig, type RigOptions, unwrap } from "@hostwright/testkit";
import { expect, test } from "vitest";

/** A cloud, simulated or real, and what a person with other tools can do in it. */
export interface Stage {
  connect(project?: "ours" | "other", options?: Partial<RigOptions>): Promise<Rig>;
  /** Stands before Nova, at least. */
  readonly faults: FaultInjector;
  /** The path is below the service's version. */
  request(
    service: "nova" | "neutron" | "octavia",
    line: string,
    body?: object,
    project?: "ours" | "other",
  ): Promise<{ status: number; json: unknown }>;
  until(check: () => Promise<boolean>): Promise<unknown>;
  /** Returns the new id. */
  add(kind: "images" | "networks" | "securityGroups" | "serverGroups", name: string): Promise<string>;
  /** Another project shares a security group with ours, or publishes a community image. Returns the new id. */
  addForeign(kind: "images" | "securityGroups", name: string): Promise<string>;
  /** An image that needs this much memory and disk. */
  addDemandingImage(name: string, needs: { min_ram?: number; min_disk?: number }): Promise<string>;
  addKeyPair(name: string): Promise<void>;
  addFloatingIp(): Promise<string>;
  floatingIps(): Promise<string[]>;
  republishImage(name: string): Promise<string>;
  setLocked(id: string, locked: boolean): Promise<void>;
  vanish(id: string): Promise<void>;
  limitInstances(limit: number | undefined): Promise<void>;
}

export const block = { flavor: "small", image: "first", networks: ["private"] };
/** A server without ports is built several times faster. */
const unplugged = { ...block, networks: [] };
const nobody = "00000000-0000-4000-8000-000000000000";

const toNova = ({ url }) => url.includes("/v2.1/");
const isCreate = ({ method, url }) => method === "POST" && url.endsWith("/servers");
export const floatingOf = ({ addresses }) =>
  addresses.filter(({ type }) => type === "ExternalIP").map((a) => a.address);

/** What must hold of the provider against both the simulator and the real services. Pages hold two items. */
export function contractTests(stage: () => Stage) {
  test("a server with every kind of reference lives, changes in place, and leaves nothing behind", async () => {
    const cloud = stage();
    const rig = await cloud.connect();
    await cloud.add("securityGroups", "web");
    const databases = await cloud.add("securityGroups", "db");
    await cloud.add("serverGroups", "apart");
    await cloud.addKeyPair("ops key");
    const host = rig.host("full-1", {
      ...block,
      flavor: 2,
      securityGroups: ["default", "web"],
      keyPair: "ops key",
      availabilityZone: "nova",
      serverGroup: "apart",
      configDrive: true,
      floatingIP: { network: "public" },
      metadata: { team: "a", "cost centre": "7" },
    });
    host.pool = "workers";
    unwrap(await rig.session.verify(host.subject));

    const server = await rig.provision(host);
    const [address] = floatingOf(server);
    expect(server).toMatchObject({ name: "full-1", mark: host.mark, power: "on", location: "nova" });
    expect(server.providerID).toBe(`openstack:///${server.id}`);
    expect(server.addresses.map(({ type }) => type)).toEqual(["InternalIP", "ExternalIP"]);
    expect(await cloud.floatingIps()).toEqual([address]);
    expect(unwrap(await rig.session.describe(server))).toMatchObject({
      flavor: "large",
      networks: ["private"],
      securityGroups: ["default", "web"],
      keyPair: "ops key",
      floatingIP: { address },
    });

    host.name = "renamed-1";
    host.pool = undefined;
    host.block = { ...host.block, securityGroups: [databases, "web"], metadata: { team: "b" } };
    const changed = await rig.converge(host);
    expect(changed.mark).toEqual(host.mark);
    expect(changed.details.securityGroups.map(({ name }) => name)).toEqual(["db", "web"]);
    expect(changed.details.metadata).toEqual({ team: "b" });
    expect(floatingOf(changed)).toEqual([address]);

    await rig.destroy(host);
    expect(await cloud.floatingIps()).toEqual([]);
    expect(await rig.cloud.delete(rig.serverTask(host, changed))).toEqual({ kind: "accepted" });
  });

  test("a vanished server's allocated address is released, and one that the Host named is kept", async () => {
    const cloud = stage();
    const rig = await cloud.connect();
    const named = await cloud.addFloatingIp();
    const first = rig.host("vanishing-1", { ...block, floatingIP: { address: named } });
    const second = rig.host("vanishing-2", { ...block, floatingIP: { network: "public" } });
    await Promise.all([rig.create(first), rig.create(second)]);
    expect(floatingOf(await rig.converge(first))).toEqual([named]);
    const running = await rig.converge(second);
    expect(await cloud.floatingIps()).toHaveLength(2);

    const thief = rig.host(second.name, first.block);
    const stealing = await rig.session.update(rig.serverTask(thief, running), rig.diff(thief, running));
    expect(stealing).toMatchObject({ fault: { class: "Conflict", message: expect.stringContaining("is in use") } });
    expect(await rig.cloud.sweep(rig.task(second))).toEqual({ kind: "accepted" });
    expect(await cloud.floatingIps()).toHaveLength(2);

    for (const host of [first, second]) await cloud.vanish(host.serverId);
    for (const host of [first, second]) {
      expect(await rig.read(host.serverId)).toEqual({ kind: "gone" });
      expect(await rig.cloud.sweep(rig.task(host))).toEqual({ kind: "accepted" });
    }
    expect(await cloud.floatingIps()).toEqual([named]);
  });

  test("an address goes when its Host no longer asks for it, and a leaked one with any host's sweep", async () => {
    const cloud = stage();
    const rig = await cloud.connect();
    const address = await cloud.addFloatingIp();
    const before = await cloud.floatingIps();
    const host = rig.host("public-1", block);
    for (const floatingIP of [{ address }, { network: "public" }]) {
      host.block = { ...block, floatingIP };
      expect(floatingOf(await rig.provision(host))).toHaveLength(1);
      host.block = block;
      await rig.converge(host);
      await rig.until(host, (server) => floatingOf(server).length === 0);
      expect(await cloud.floatingIps()).toEqual(before);
    }
    host.block = { ...block, floatingIP: { network: "public" } };
    await cloud.vanish((await rig.converge(host)).id);
    await rig.list();
    expect(await rig.cloud.sweep(rig.task(rig.host("another-1", block)))).toEqual({ kind: "accepted" });
    expect(await cloud.floatingIps()).toEqual(before);
  });

  test("another project's security group and community image are used, and never in place of our own", async () => {
    const cloud = stage();
    const [image] = [await cloud.addForeign("images", "theirs"), await cloud.addForeign("images", "second")];
    for (const name of ["theirs", "default"]) await cloud.addForeign("securityGroups", name);
    const rig = await cloud.connect();
    const host = rig.host("borrower-1", { ...block, image: "theirs", securityGroups: ["default", "theirs"] });
    const { details } = await rig.provision(host);
    expect([details.imageId, details.securityGroups.map(({ name }) => name)]).toEqual([image, ["default", "theirs"]]);
    unwrap(await rig.session.verify(rig.host("borrower-2", { ...block, image: "second" }).subject));
    await rig.destroy(host);
  });

  test("what would fail after a delete is refused before it", async () => {
    const cloud = stage();
    const rig = await cloud.connect();
    const server = await rig.provision(rig.host("kept-1", unplugged));
    const refusal = async (fields) => {
      const host = rig.host("kept-1", { ...unplugged, ...fields });
      return (await rig.session.verify(host.subject, { server, by: "delete" })).fault?.message;
    };
    expect(await refusal({ fallbacks: [{ flavor: "withdrawn" }] })).toBeUndefined();
    for (const [needs, message] of [
      [{ min_ram: 65 }, /65 MiB of memory/],
      [{ min_disk: 2 }, /disk of 2 GiB/],
    ]) {
      const image = await cloud.addDemandingImage("demanding", needs);
      expect(await refusal({ image })).toMatch(message);
      expect((await rig.create(rig.host("kept-2", { ...unplugged, image }))).fault.class).toBe("InvalidSpec");
    }
    expect(await refusal({ floatingIP: { network: "private" } })).toMatch(/not an external network/);
    expect(await refusal({ floatingIP: { address: "192.0.2.1" } })).toMatch(/no floating IP 192.0.2.1/);
    await cloud.limitInstances(0);
    expect(await refusal({})).toMatch(/of 0 instances/);
    await cloud.limitInstances(undefined);
  });

  test("power, reboot, locks and unmarking", async () => {
    const cloud = stage();
    const rig = await cloud.connect();
    const host = rig.host("plain-1", { ...unplugged, metadata: { team: "a" } });
    const running = await rig.provision(host);
    const task = rig.serverTask(host, running);

    await cloud.setLocked(running.id, true);
    const locked = { kind: "failed", fault: { class: "Conflict", code: "InstanceIsLocked" } };
    expect(await rig.cloud.delete(task)).toMatchObject(locked);
    expect(await rig.until(host)).toMatchObject({
      protection: expect.stringMatching(/locked/),
      setAside: expect.stringMatching(/locked/),
    });
    expect(running).not.toHaveProperty("neverBooted");
    await cloud.setLocked(running.id, false);

    for (const on of [true, false, false]) {
      expect(await rig.session.power(task, on)).toEqual({ kind: "accepted" });
      await rig.until(host, ({ state, power }) => state === "settled" && power === (on ? "on" : "off"));
    }
    await rig.act(host, (now) => rig.session.reboot(now));
    await rig.until(host, ({ state, power }) => state === "settled" && power === "on");

    await rig.act(host, (now) => rig.session.unmark(now));
    const { mark, details } = await rig.until(host);
    expect([mark, details.metadata, details.imageName]).toEqual([undefined, { team: "a" }, undefined]);
  });

  test("a failed build carries Nova's words, and a lack of room leads on to the fallback", async () => {
    const rig = await stage().connect();
    const broken = rig.host("broken-1", { ...unplugged, image: "broken" });
    const big = rig.host("big-1", { ...unplugged, flavor: "huge", fallbacks: [{ flavor: "large" }] });
    await Promise.all([rig.create(broken), rig.create(big)]);
    const faultOf = async (host) =>
      (await rig.until(host, ({ fault }) => /valid host|not boot/.test(fault?.message))).fault;
    expect(await faultOf(broken)).toMatchObject({ class: "OperationFailed" });
    expect(await faultOf(big)).toMatchObject({ class: "Capacity" });

    expect([(await rig.find(broken)).neverBooted, (await rig.find(big)).neverBooted]).toEqual([true, true]);

    await rig.destroy(big);
    await rig.create(big, { placement: 1 });
    const server = await rig.until(big);
    expect([server.details.flavor, rig.diff(big, server)]).toEqual(["large", []]);
  });

  test("a create whose reply is lost is found by its token, among namesakes and across pages", async () => {
    const cloud = stage();
    const rig = await cloud.connect();
    const host = rig.host("twin-1", unplugged);
    const tokens = [];
    cloud.faults.inject({ kind: "lost" }, { when: isCreate, times: 3 });
    for (const _ of [1, 2, 3]) {
      expect(await rig.create(host)).toMatchObject({ kind: "failed", fault: { class: "OutcomeUnknown" } });
      tokens.push(host.token);
    }
    await rig.until(host);
    const twins = (await rig.list()).filter(({ name }) => name === "twin-1");
    expect(twins.map(({ mark }) => mark.token).sort()).toEqual(tokens);
  });

  test("Nova answering 404 to everything is no news of any server", async () => {
    const cloud = stage();
    const rig = await cloud.connect();
    const host = rig.host("blind-1", unplugged);
    const { server } = await rig.create(host);
    const inNovasShape = (message) => ({
      kind: "fail",
      status: 404,
      body: JSON.stringify({ itemNotFound: { code: 404, message } }),
    });
    for (const injection of [
      { kind: "proxy", status: 404 },
      inNovasShape("The resource could not be found."),
      inNovasShape(`Instance ${nobody} could not be found.`),
    ]) {
      cloud.faults.inject(injection, { when: toNova, times: Infinity });
      expect(await rig.session.list()).toMatchObject({ ok: false, fault: { class: "Transient" } });
      expect(await rig.session.read(server.id)).toMatchObject({ ok: false, fault: { class: "Transient" } });
      expect(await rig.cloud.delete(rig.serverTask(host, server))).toMatchObject({ kind: "failed" });
      cloud.faults.clear();
    }
    expect((await rig.read(server.id)).kind).toBe("present");
    expect((await rig.read(nobody)).kind).toBe("gone");
  });

  test("an image name that has moved to a new image is drift, and another project sees nothing", async () => {
    const cloud = stage();
    const before = await cloud.add("images", "ubuntu:24.04");
    const rig = await cloud.connect();
    const host = rig.host("drifting-1", { ...unplugged, image: "ubuntu:24.04" });
    const { id } = await rig.provision(host);
    const after = await cloud.republishImage("ubuntu:24.04");
    const later = await cloud.connect("ours", { settings: { regionalProviderID: true } });
    const server = await later.until(host);
    expect(later.diff(host, server)).toEqual([{ field: "image", from: before, to: after, effect: "drift" }]);
    expect(server.providerID).toBe(`openstack://RegionOne/${id}`);

    const theirs = unwrap(await (await cloud.connect("other")).session.list());
    expect(theirs.servers).toEqual([]);
    expect(theirs.accountId).not.toBe(unwrap(await rig.session.list()).accountId);
  });

  test("an unknown or ambiguous name is refused, with the candidates, before anything is made", async () => {
    const cloud = stage();
    const rig = await cloud.connect();
    const twice = async (kind) => [await cloud.add(kind, "twice"), await cloud.add(kind, "twice")].sort().join(", ");
    const creates = cloud.faults.count(isCreate);
    for (const [fields, words] of [
      [{ networks: ["twice"] }, await twice("networks")],
      [{ image: "twice" }, await twice("images")],
      [{ securityGroups: ["twice"] }, await twice("securityGroups")],
      [{ flavor: "tiny" }, "there are huge, large, small"],
      [{ image: "missing" }, '"missing"'],
      [{ image: nobody }, `No image found with ID ${nobody}`],
      [{ serverGroup: "missing" }, '"missing"'],
    ]) {
      const host = rig.host("refused-1", { ...block, ...fields });
      const fault = { class: "InvalidSpec", message: expect.stringContaining(words) };
      expect(await rig.create(host)).toMatchObject({ fault });
      expect(await rig.session.verify(host.subject)).toMatchObject({ fault });
    }
    expect(cloud.faults.count(isCreate)).toBe(creates);
  });

  test("what Nova refuses at once is InvalidSpec or Quota", async () => {
    const cloud = stage();
    const rig = await cloud.connect();
    const keyless = rig.host("refused-2", { ...unplugged, keyPair: "missing" });
    const invalid = { fault: { class: "InvalidSpec" } };
    expect(await rig.create(keyless)).toMatchObject(invalid);
    expect(await rig.session.verify(keyless.subject)).toMatchObject(invalid);
    const astray = rig.host("refused-2", { ...unplugged, availabilityZone: "moon" });
    expect(await rig.create(astray)).toMatchObject(invalid);
    expect((await rig.session.verify(astray.subject)).fault?.message).toMatch(/"moon"; there are nova/);

    // The longest user data that the provider lets through gets as far as the quota.
    const host = rig.host("refused-2", unplugged);
    host.bootData = { userData: "x".repeat(49_149) };
    await cloud.limitInstances(0);
    expect(await rig.create(host)).toMatchObject({ fault: { class: "Quota", status: 403 } });
    await cloud.limitInstances(undefined);
    expect((await rig.list()).filter(({ name }) => name === "refused-2")).toEqual([]);
  });
}
