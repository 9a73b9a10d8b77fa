import { hour, minute } from "@hostwright/core";
import { expect, test } from "vitest";
import { World } from "../../src/world.ts";
import { asNode, converge, deeds, fleet, names, running, serving, usable } from "./support.ts";

const nodes = (count = 1, host = {}, type = "hetznerCloud") =>
  fleet(type, count, { cluster: {}, host: { ...asNode, ...host } });

test("a host is Ready only once its Node is, and its token is revoked after the join", async () => {
  const { world } = await nodes(1, {
    node: { cluster: "main", labels: { a: "1" }, taints: [{ key: "k", effect: "NoSchedule" }] },
  });
  expect(world.cluster.node("web-1")).toMatchObject({
    providerID: world.host("web-1").status.providerID,
    managed: { labels: { a: "1" } },
  });
  expect(world.cluster.calls.map(({ method }) => method).sort()).toEqual(["configure", "issueToken", "revokeToken"]);
  world.kubelets.unwell.add("web-1");
  await world.pass(minute);
  expect(world.condition("Host", "web-1")).toMatchObject({ status: "False", reason: "NodeNotReady" });
});

test("a cluster that does not exist yet holds up only the hosts that need a token", async () => {
  const world = new World();
  const account = world.addAccount("hetznerCloud");
  world.addCluster({ secretRef: { name: "main" } });
  world.writeHost(account, "first", { node: { cluster: "main" } });
  world.writeHost(account, "second", asNode);
  await world.sync(10 * minute);
  expect(running(account).map(({ name }) => name)).toEqual(["first"]);
  expect(world.condition("Host", "second").reason).toBe("WaitingForCluster");
  world.cluster.addNode("first");
  world.secrets.set("main", { kubeconfig: "" });
  await converge(world);
});

test("a blocked drain names its cause, passes its deadline, and is forced only by policy", async () => {
  const { world, account } = await nodes();
  world.cluster.block("web-1", "pods", "pod db/pg-0 is held by the disruption budget db/pg");
  world.edit("Host", "web-1", { state: "Absent" });
  await world.sync(hour);
  expect(world.condition("Host", "web-1", "Stalled")).toMatchObject({
    reason: "DrainOverdue",
    message: expect.stringContaining("db/pg-0"),
  });
  expect(running(account)).toHaveLength(1);
  world.edit("Host", "web-1", { node: { cluster: "main", drain: { force: true } } });
  await converge(world);
  expect([running(account), world.cluster.nodes()]).toEqual([[], []]);
});

test("a withdrawn removal uncordons the Node, and the next one drains again", async () => {
  const { world, account } = await nodes();
  await world.store.annotate(world.host("web-1"), { "hold.hostwright.dev/ceph": "destroy" });
  world.edit("Host", "web-1", { state: "Absent" });
  await world.sync(10 * minute);
  expect([world.condition("Host", "web-1").reason, serving(world).length]).toEqual(["WaitingForHook", 0]);
  world.edit("Host", "web-1", { state: "Provisioned" });
  await converge(world);
  expect(serving(world)).toHaveLength(1);
  await world.store.annotate(world.host("web-1"), { "hold.hostwright.dev/ceph": null });
  world.cluster.block("web-1", "volumes");
  world.edit("Host", "web-1", { state: "Absent" });
  await world.sync(hour);
  expect(running(account)).toHaveLength(1);
});

test("a hold on the Node blocks the drain itself", async () => {
  const { world } = await nodes();
  world.cluster.editNode("web-1", { hooks: { "hold.hostwright.dev/etcd": "" } });
  world.edit("Host", "web-1", { powered: false });
  await world.sync(10 * minute);
  expect([world.condition("Host", "web-1").message, serving(world).length]).toEqual([
    expect.stringContaining("hold.hostwright.dev/etcd"),
    1,
  ]);
});

test("an unreachable cluster is never taken for drained", async () => {
  const { world, account } = await nodes();
  world.cluster.setReachable(false);
  world.edit("Host", "web-1", { state: "Absent" });
  await world.sync(3 * hour);
  expect(running(account)).toHaveLength(1);
  world.cluster.setReachable(true);
  await converge(world);
  expect(running(account)).toEqual([]);
});

test("one commit takes out one named host at a time, across providers", async () => {
  const world = new World();
  world.addCluster();
  const accounts = ["hetznerCloud", "openstack", "ironic"].map((type) => world.addAccount(type));
  const write = (image) => {
    for (const [index, account] of accounts.entries())
      world.writeHost(account, `cp-${index}`, { ...asNode, ...usable(account), updatePolicy: "Replace" }, { image });
  };
  write("first");
  await converge(world);
  const uids = world.cluster.nodes().map(({ uid }) => uid);
  let least = 3;
  world.cluster.subscribe(() => (least = Math.min(least, serving(world).length)));
  write("second");
  await converge(world, 12 * hour);
  expect([least, serving(world).filter(({ uid }) => !uids.includes(uid)).length]).toEqual([2, 3]);
});

test("a named host that is down already leaves no room for another", async () => {
  const { world, account } = await nodes(3);
  world.kubelets.unwell.add("web-1");
  await world.pass(minute);
  await world.request("Host", "web-2", "reboot");
  await world.pass(10 * minute);
  expect([world.condition("Host", "web-2").reason, deeds(account, "reset")]).toEqual(["WaitingForOthers", []]);
  world.kubelets.unwell.clear();
  await converge(world);
  expect([deeds(account, "reset").length, serving(world).length]).toEqual([1, 3]);
});

test("maintenance drains, can power off, and ends with the host back in service", async () => {
  const { world, account } = await nodes(2);
  await world.request("Host", "web-1", "maintain", "off");
  await converge(world);
  await world.pass(hour);
  expect([world.host("web-1").status.phase, running(account)[0].powered, serving(world).length]).toEqual([
    "Maintenance",
    false,
    1,
  ]);
  await world.request("Host", "web-1", "maintain", "end");
  await converge(world);
  expect(
    serving(world)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(names(2));
});

test("changed content of a user data secret is only ever drift", async () => {
  const world = new World();
  const account = world.addAccount("hetznerCloud");
  world.writeHost(account, "web-1", {
    updatePolicy: "Replace",
    userData: { secretRef: { name: "boot" } },
    vars: { who: "it's me" },
  });
  expect(await world.sync()).toBe("blocked");
  world.secrets.set("boot", { value: "\uFEFF#!/bin/sh\r\necho @@hostwright.vars.who|shell@@\r\n" });
  await converge(world);
  expect(running(account)[0].userData).toBe("#!/bin/sh\necho 'it'\\''s me'\n");
  world.secrets.set("boot", { value: "#!/bin/sh\necho other\n" });
  await converge(world);
  expect([world.condition("Host", "web-1", "Drifted").reason, deeds(account, "delete", "install")]).toEqual([
    "SourceChanged",
    [],
  ]);
});

test("a second manager takes over from a frozen one, and fifty hosts get fifty servers", async () => {
  const world = new World({ atomicApply: false });
  const account = world.addAccount("hetznerCloud");
  for (const name of names(50)) world.writeHost(account, name);
  const first = await world.start();
  await world.start();
  await world.commit();
  await world.until(() => deeds(account, "create").length >= 20);
  first.freeze();
  await world.pass(3 * minute);
  first.thaw();
  await world.pass(10 * minute);
  expect(deeds(account, "create")).toHaveLength(50);
  expect(world.hosts().filter(({ status }) => status.phase === "Provisioned")).toHaveLength(50);
});
