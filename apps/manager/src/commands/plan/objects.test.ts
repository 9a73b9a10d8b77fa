import { byType, hour } from "@hostwright/core";
import { describe, expect, test } from "vitest";
import { built, describeAll, makers, project, ssh } from "../../../../../packages/simulation/test/objects/support.ts";
import { converge, loseState } from "../../../../../packages/simulation/test/system/support.ts";
import { planOf } from "../../../test/planning.ts";
import { planOffline } from "./offline.ts";
import { asMarkdown, asText } from "./render.ts";

const inventoryOf = ({ world }) => [...world.inventory.values()];
const remove = ({ world }, ...keys) => {
  for (const key of keys) expect(world.inventory.delete(key)).toBe(true);
};
const everything = ["HostNetwork/inner", "HostFirewall/wall", "HostLoadBalancer/api", "HostPool/web"];
const balancer = (site, spec) => site.balancer({ targets: { pools: ["web"] }, ...spec });

/** Members are counted, as an offline plan does. */
function brief({ items }) {
  const counts = new Map();
  for (const { held, action, kind, name, pool, count = 1, edits = [] } of items) {
    if (action === "record") continue;
    const what = pool || kind === "HostPool" ? "member" : name;
    const line = [`${held ? "held " : ""}${action} ${what}`, ...edits.toSorted()].join("; ");
    counts.set(line, (counts.get(line) ?? 0) + count);
  }
  return [...counts].map(([line, count]) => (count > 1 ? `${line} x${count}` : line)).sort();
}

async function bothPlans(site, base) {
  const live = await planOf(site.world);
  const offline = await planOffline(base, inventoryOf(site), byType([site.account.provider]), Date.UTC(2027, 0));
  expect([...live.errors, ...offline.errors]).toEqual([]);
  expect(JSON.stringify(offline)).not.toMatch(/supposed|192\.0\.2\.1\b|240\.0/);
  return { live, offline };
}

const sshRule = "in tcp 22 from 192.0.2.0/24";
const dns = { direction: "out", protocol: "udp", port: 53, cidrs: ["0.0.0.0/0"] };
const deleting = { policy: "Delete" };

describe.each(makers)("%s", (type) => {
  test("from an empty project, though the network that the servers name is not there yet", async () => {
    const site = project(type);
    const base = inventoryOf(site);
    describeAll(site);
    const { live, offline } = await bothPlans(site, base);
    const expected = [
      "create api",
      "create inner",
      "create member x2",
      `create wall; opens ${sshRule}`,
      "create web-1",
    ];
    expect(brief(live)).toEqual(expected);
    expect(brief(offline)).toEqual(expected);

    site.world.inventory.get("HostPool/web").spec.template.spec[type].image = "no-such-image";
    expect((await planOf(site.world)).errors).toEqual([expect.stringContaining("no-such-image")]);
  });

  test.each([
    ["nothing", {}, () => {}, []],
    [
      "rules",
      {},
      (site) => site.firewall({ rules: [{ ...ssh, cidrs: ["0.0.0.0/0"] }, dns] }),
      [
        `update wall; closes all other outgoing traffic; closes ${sshRule}; opens in tcp 22 from 0.0.0.0/0; opens out udp 53 to 0.0.0.0/0`,
      ],
    ],
    ["a port", {}, (site) => balancer(site, { ports: [{ port: 443 }] }), ["update api; closes port 6443"]],
    ["targets", {}, (site) => site.balancer(), ["update api; removes 2 targets of pool web"]],
    [
      "a move that would lose the address",
      {},
      (site) => {
        const base = { hetznerCloud: { location: "nbg1" }, openstack: { network: "private" } };
        balancer(site, { [type]: base[type] });
      },
      ["drift api"],
    ],
    [
      "removing all under Retain",
      {},
      (site) => remove(site, ...everything),
      ["orphan api", "orphan inner", "orphan member x2", "orphan wall", "orphan web-1"],
    ],
    [
      "removing all under Delete",
      deleting,
      (site) => remove(site, ...everything),
      [
        "delete api; closes port 6443",
        "delete inner",
        "delete member x2",
        `delete wall; closes ${sshRule}`,
        "delete web-1",
      ],
    ],
    [
      "a balancer that still has targets",
      deleting,
      (site) => remove(site, "HostLoadBalancer/api"),
      ["held delete api; closes port 6443"],
    ],
    ["a pause", {}, (site) => site.firewall({ rules: [], paused: true }), ["blocked wall"]],
    ["scaling to nothing", {}, (site) => site.writePool({ replicas: 0 }), ["delete member x2", "delete web-1"]],
    ["a roll", {}, (site) => site.writePool({}, "second"), ["replace member x2"]],
    [
      "spread.hosts turned on",
      { pool: { spread: undefined } },
      (site) => site.writePool({ spread: { hosts: true } }),
      ["create web-1", "replace member x2"],
    ],
    [
      "spread.hosts turned off",
      {},
      (site) => site.writePool({ spread: undefined }),
      // Hetzner leaves a server in a group that its Host does not name, which a stand-in does not know.
      type === "openstack" ? ["delete web-1", "replace member x2"] : [],
      ["delete web-1", "replace member x2"],
    ],
  ])("%s", async (_name, choices, edit, expected, overstated = expected) => {
    const site = await built(type, choices);
    const base = inventoryOf(site);
    edit(site);
    const { live, offline } = await bothPlans(site, base);
    expect(brief(live)).toEqual(expected);
    expect(brief(offline)).toEqual(overstated);

    // The sync then makes and deletes just the objects that the plan named.
    const before = site.ids().flat();
    await site.world.sync(6 * hour);
    const after = site.ids().flat();
    const planned = (action) => live.items.filter((item) => item.action === action && !item.held && !item.pool);
    expect(before.filter((id) => !after.includes(id)).sort()).toEqual(
      planned("delete")
        .map(({ id }) => id)
        .sort(),
    );
    expect(after.filter((id) => !before.includes(id))).toHaveLength(planned("create").length);
  });

  test("a deleted balancer's address is named in every format", async () => {
    const site = await built(type, deleting);
    const [{ address }] = site.status("HostLoadBalancer", "api").addresses;
    remove(site, ...everything);
    const plan = await planOf(site.world);
    expect(plan.items.find(({ name }) => name === "api").addresses).toContain(address);
    for (const text of [asText(plan, (_style, words) => words), asMarkdown(plan)]) {
      expect(text).toMatch(/^- delete HostLoadBalancer api\n.*its address is lost for good\n {4}closes port 6443$/m);
      expect(text).toContain(`    loses ${address}`);
    }
  });

  test("a firewall that a roll frees is a delete, though it is in use now", async () => {
    const site = await built(type, deleting);
    const base = inventoryOf(site);
    remove(site, "HostFirewall/wall");
    site.world.writePool(
      site.account,
      "web",
      { replicas: 2, spread: { hosts: true } },
      { image: "second", template: { [type]: site.objects.naming("HostNetwork", "inner") } },
    );
    for (const plan of Object.values(await bothPlans(site, base)))
      expect(brief(plan)).toContain(`delete wall; closes ${sshRule}`);
    await converge(site.world, 6 * hour);
    expect(site.status("HostFirewall", "wall")).toBeUndefined();
  });

  test("what was done by hand: a rule is closed again, and a vanished balancer is held", async () => {
    const site = await built(type);
    await site.world.stop(site.world.processes[0]);
    const rule = { direction: "in", protocol: "tcp", port: "23", cidr: "0.0.0.0/0" };
    site.objects.openRule(site.status("HostFirewall", "wall").id, rule);
    site.objects.vanish("HostLoadBalancer", site.status("HostLoadBalancer", "api").id);
    await site.world.clock.advance(hour);
    expect(brief(await planOf(site.world))).toEqual([
      "held create api",
      "update wall; closes in tcp 23 from 0.0.0.0/0",
    ]);
  });

  test("an adoption lists the rules that it opens, and a namesake is blocked", async () => {
    const site = project(type);
    const base = inventoryOf(site);
    site.firewall({ adopt: { id: site.objects.addStranger("HostFirewall", "old") } });
    for (const plan of Object.values(await bothPlans(site, base)))
      expect(brief(plan)).toEqual([`adopt wall; opens ${sshRule}`]);
    site.objects.addStranger("HostNetwork", "inner");
    site.network();
    expect(brief(await planOf(site.world))).toContain("blocked inner");
  });

  test("offline, an adoption that may be a rename shows what that would open", async () => {
    const site = await built(type);
    site.firewall({ rules: [ssh, dns] });
    await converge(site.world);
    const base = inventoryOf(site);
    const { id } = site.status("HostFirewall", "wall");
    remove(site, "HostFirewall/wall");
    site.world.write("HostFirewall", "fence", { provider: site.account.name, adopt: { id }, rules: [ssh] });
    for (const plan of Object.values(await bothPlans(site, base)))
      expect(brief(plan).join("\n")).toMatch(/fence; closes out udp 53 to 0.0.0.0\/0; opens all outgoing traffic/);
  });

  test("offline, the end of a pause shows the rules that it may have kept back", async () => {
    const site = await built(type);
    const rules = [{ ...ssh, cidrs: ["0.0.0.0/0"] }];
    site.firewall({ rules, paused: true });
    await site.world.sync(hour);
    const base = inventoryOf(site);
    site.firewall({ rules });
    for (const plan of Object.values(await bothPlans(site, base)))
      expect(brief(plan)).toEqual([expect.stringMatching(/^update wall;.* opens in tcp 22 from 0.0.0.0\/0/)]);
  });

  test("offline, a paused object that is removed is called by its name", async () => {
    const site = await built(type, deleting);
    site.balancer({ deletionPolicy: "Delete", paused: true });
    await site.world.sync(hour);
    const base = inventoryOf(site);
    remove(site, "HostLoadBalancer/api");
    const { offline } = await bothPlans(site, base);
    expect(offline.items).toMatchObject([{ action: "blocked", reason: expect.stringContaining("balancer api.") }]);
  });

  test("with the state lost, the marks tell that nothing is to do, and a base that a removal deletes", async () => {
    const site = await built(type, deleting);
    const base = inventoryOf(site);
    await loseState(site.world);
    expect(brief(await planOf(site.world, { stateless: true }))).toEqual([]);
    remove(site, ...everything);
    expect(brief(await planOf(site.world, { stateless: true, base }))).toContain("delete inner");
  });

  test("a kind that cannot be listed is an error, and never no change", async () => {
    const site = await built(type);
    const when = ({ url }) => /firewalls|security-groups/.test(url);
    site.world.network.inject({ kind: "fail" }, { when, times: Infinity });
    expect((await planOf(site.world)).errors).toEqual([
      expect.stringMatching(/^Nothing is known of HostFirewall wall/),
    ]);
  });

  test("an exhausted address pool is blocked", async () => {
    const site = project(type);
    const base = inventoryOf(site);
    site.world.write("HostAddressPool", "storage", { ranges: ["10.20.0.10-10.20.0.10"], prefix: 24 });
    site.world.writePool(site.account, "web", { replicas: 2 }, { template: { addressPools: ["storage"] } });
    for (const plan of Object.values(await bothPlans(site, base)))
      expect(brief(plan)).toEqual(["blocked storage", "create member x2"]);
  });
});

describe("drift that lasts only while the object is in use", () => {
  const hidden = { hetznerCloud: { public: false } };
  const isPublic = (site) => site.simulator.console.list("load_balancers")[0].public_net.enabled;

  test("a balancer that gives up its targets and its public address in one commit", async () => {
    const site = await built("hetznerCloud");
    site.balancer(hidden);
    const plan = await planOf(site.world);
    expect(brief(plan)).toEqual(["update api", "update api; removes 2 targets of pool web"]);
    expect(plan.items.flatMap(({ changes }) => changes)).toEqual([{ field: "public", from: true, to: false }]);
    await converge(site.world);
    expect(isPublic(site)).toBe(false);
  });

  test("a balancer keeps its public address while its pool is away", async () => {
    const site = await built("hetznerCloud");
    balancer(site, hidden);
    await converge(site.world);
    site.writePool({ replicas: 0 });
    expect(brief(await planOf(site.world))).toContain("drift api");
    await converge(site.world, 6 * hour);
    expect([site.targets(), isPublic(site)]).toEqual([[], true]);
  });

  test("a subnet goes with the network's last servers", async () => {
    const site = project("hetznerCloud");
    const subnets = ["10.7.1.0/24", "10.7.2.0/24"];
    const writePool = (replicas) => site.world.writePool(site.account, "web", { replicas }, { template: site.inside });
    site.network({ hetznerCloud: { subnets } });
    site.firewall();
    writePool(1);
    await converge(site.world);
    site.network({ hetznerCloud: { subnets: subnets.slice(0, 1) } });
    expect((await planOf(site.world)).items).toMatchObject([
      { action: "drift", reason: "it is left as it is for as long as it is in use" },
    ]);
    writePool(0);
    expect(brief(await planOf(site.world))).toEqual(["delete member", "update inner"]);
    await converge(site.world);
    // A manager that runs on keeps the users that it last read, so it is the next one that sees none.
    await site.world.stop(site.world.processes.at(-1));
    await converge(site.world);
    expect(site.simulator.console.list("networks")[0].subnets).toHaveLength(1);
  });
});
