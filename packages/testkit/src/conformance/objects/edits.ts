import assert from "node:assert/strict";
import { type CloudObject, describeRule, type FirewallRule, type Rule, rulesOf, type Target } from "@hostwright/core";
import type { RigObject } from "../../rig-object.ts";
import { type Case, minute, type World } from "../world.ts";
import { about, controls, hostUsing, made, sample, ssh } from "./samples.ts";

const byHand: Rule = { direction: "in", protocol: "tcp", port: "5432", cidr: "0.0.0.0/0" };

const laterRules: FirewallRule[] = [
  { ...ssh, cidrs: ["192.0.2.0/24", "198.51.100.7/32"], description: 'the "office" & co' },
  { direction: "in", protocol: "udp", port: "30000-32767", cidrs: ["2001:DB8:0::/48"] },
  { direction: "in", protocol: "tcp", cidrs: ["10.0.0.0/8"] },
  { direction: "in", protocol: "esp", cidrs: ["203.0.113.0/24"] },
  { direction: "out", protocol: "tcp", port: 443, cidrs: ["0.0.0.0/0"] },
];

function rulesIn(object: Pick<CloudObject, "rules"> | undefined): string[] {
  return (object?.rules ?? []).map(describeRule).sort();
}

function portsIn({ ports = [] }: CloudObject): number[] {
  return ports.toSorted((a, b) => a - b);
}

async function changeRules(firewall: RigObject, rules: readonly FirewallRule[]): Promise<void> {
  const [from, to] = [rulesIn(await firewall.read()), rulesIn({ rules: rulesOf(rules) })];
  firewall.spec = { rules };
  const changed = await firewall.converge(async () => {
    const now = rulesIn(await firewall.read());
    assert.deepEqual(
      now.filter((rule) => !from.includes(rule) && !to.includes(rule)),
      [],
      "it is more open on the way",
    );
    assert.deepEqual(
      from.filter((rule) => to.includes(rule) && !now.includes(rule)),
      [],
      "it is more closed on the way",
    );
  });
  assert.deepEqual(rulesIn(changed), to);
}

/** A balancer, and two running hosts that are not yet its targets. */
async function balanced(world: World): Promise<{ balancer: RigObject; targets: Target[] }> {
  const balancer = await made(world, "HostLoadBalancer");
  const targets: Target[] = [];
  for (const n of [1, 2]) {
    const host = hostUsing(world, n, balancer.needs);
    const { id, addresses } = await world.rig.provision(host);
    targets.push({ host: host.name, serverId: id, addresses });
  }
  return { balancer, targets };
}

export const editCases: readonly Case[] = [
  about(
    "HostFirewall",
    "rules change, and on the way it is never more open or more closed than both ends",
    async (world) => {
      const firewall = await made(world, "HostFirewall");
      for (const rules of [laterRules, [ssh], []]) await changeRules(firewall, rules);
    },
  ),
  about("HostFirewall", "a rule that was added by hand is seen, and closed", async (world) => {
    const firewall = await made(world, "HostFirewall");
    const before = rulesIn(await firewall.read());
    controls(world).openRule(firewall.id ?? "", byHand);
    assert.deepEqual(rulesIn(await firewall.find()), [...before, describeRule(byHand)].sort());
    assert.deepEqual(rulesIn(await firewall.converge()), before);
  }),
  about("HostFirewall", "an adopted one keeps a rule that another tool has only just added", async (world) => {
    const firewall = await sample(world, "HostFirewall");
    const id = controls(world).addStranger("HostFirewall", "theirs");
    Object.assign(firewall, { id, adopted: true, spec: { rules: [] } });
    const stale = await firewall.converge();
    controls(world).openRule(id, byHand);
    firewall.spec = { rules: [ssh] };
    await firewall.step(stale);
    assert.deepEqual(rulesIn(await firewall.converge()), rulesIn({ rules: [byHand, ...rulesOf([ssh])] }));
  }),
  about("HostLoadBalancer", "targets come and go, with their health", async (world) => {
    const { balancer, targets } = await balanced(world);
    for (const wanted of [targets, targets.slice(1)]) {
      balancer.targets = wanted;
      assert.equal((await balancer.converge()).targets?.length, wanted.length);
    }
    for (const health of ["healthy", "unhealthy"] as const) {
      controls(world).setHealth(targets[1]?.serverId ?? "", health);
      await world.rig.wait(5 * minute);
      const shown = await balancer.read();
      assert.deepEqual([shown?.targets?.map((target) => target.health), shown?.usedBy], [[health], []]);
    }
  }),
  about("HostLoadBalancer", "ports change, and it keeps its addresses and its targets", async (world) => {
    const { balancer, targets } = await balanced(world);
    balancer.targets = targets;
    const before = await balancer.converge();
    assert.ok(before.addresses?.length, "it has no address");
    assert.deepEqual(portsIn(before), [80, 6443]);
    const moved = { port: 6443, targetPort: 7443, proxyProtocol: true, healthCheck: { port: 9000, path: "/up" } };
    for (const ports of [
      [moved, { port: 8132 }],
      [{ port: 6443 }, { port: 8132 }],
    ]) {
      balancer.spec = { ports };
      const changes = balancer.declared.diff(balancer.subject, (await balancer.read()) ?? before);
      assert.ok(
        changes.some(({ effect }) => effect === "inPlace"),
        "`diff` misses a changed port",
      );
      const after = await balancer.converge();
      assert.deepEqual(
        [after.id, after.addresses, portsIn(after), after.targets?.length],
        [before.id, before.addresses, [6443, 8132], 2],
      );
      assert.deepEqual(balancer.declared.diff(balancer.subject, after), []);
    }
  }),
];
