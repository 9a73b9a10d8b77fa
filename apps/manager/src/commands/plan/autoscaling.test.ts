import { byType } from "@hostwright/core";
import { expect, test } from "vitest";
import { autoscaled } from "../../../../../packages/simulation/test/autoscaling/support.ts";
import { converge } from "../../../../../packages/simulation/test/system/support.ts";
import { cloudSite, resource } from "../../../test/cloud-site.ts";
import { hostwright } from "../../../test/command.ts";
import { brief, planOf } from "../../../test/planning.ts";
import { builtInProviders } from "../../providers.ts";
import { planOffline } from "./offline.ts";

const cluster = resource("HostCluster", "main", {});
const account = resource("HostProvider", "cloud", {
  type: "hetznerCloud",
  fleet: "prod",
  secretRef: { name: "cloud" },
});
const between = (min, max) => ({ autoscaling: { min, max } });
const policy = /^record .*a policy changes/;
const node = { cluster: "main" };

function revision(spec, image = "debian-12") {
  const hetznerCloud = { serverType: "cx23", image, location: "fsn1" };
  const template = { spec: { provider: "cloud", node, hetznerCloud } };
  return [account, cluster, resource("HostPool", "workers", { ...spec, template })];
}

test.each([
  ["a new image", between(0, 9), revision(between(0, 9), "debian-13"), [/^replace .*every member/]],
  ["a lower max", between(0, 9), revision(between(0, 4)), [/^delete .*may destroy, if it has more than 4/, policy]],
  ["a higher min", between(0, 9), revision(between(3, 9)), [/^create 3 may create/, policy]],
  ["a higher max", between(0, 9), revision(between(0, 20)), [policy]],
  ["replicas in its place", between(0, 9), revision({ replicas: 2 }), [/^delete .*more than 2/, /^create 2/, policy]],
  ["autoscaling in place of replicas", { replicas: 3 }, revision(between(0, 9)), [policy]],
  ["a min above replicas", { replicas: 3 }, revision(between(5, 9)), [/^create 2/, policy]],
  ["a min for a pool without replicas", {}, revision(between(5, 9)), [/^delete .*more than 9/, /^create 4/, policy]],
  ["a max below replicas", { replicas: 3 }, revision(between(0, 1)), [/^delete 2/, policy]],
])("the offline plan of an autoscaled pool shows %s", async (_name, before, after, expected) => {
  const { items, errors } = await planOffline(revision(before), after, byType(builtInProviders()), Date.UTC(2027, 0));
  expect([...errors, ...items.map(({ action, count, reason }) => `${action} ${count} ${reason}`)]).toEqual(
    expected.map((pattern) => expect.stringMatching(pattern)),
  );
});

test("the live plan keeps the autoscaler's size, and shows what it chose and what new bounds take", async () => {
  const { world, write, grow, remove } = await autoscaled("hetznerCloud");
  await grow(5);
  await converge(world);
  expect([brief(await planOf(world)), brief(await planOf(world, { stateless: true }))]).toEqual([[], []]);

  await converge(world);
  const chosen = world.cluster.nodes().slice(2, 4);
  for (const { name } of chosen) world.cluster.block(name);
  await remove(chosen);
  const { items } = await planOf(world);
  expect(items.map(({ action, name, reason, held }) => [action, name, reason.split(";")[0], held]).sort()).toEqual(
    chosen.map(({ name }) => ["delete", name, "cluster-autoscaler chose it for removal", undefined]).sort(),
  );

  write(between(0, 1));
  const lowered = brief(await planOf(world)).map((line) => line.replace(/ workers.*/, ""));
  expect(lowered).toEqual(["held delete", "held delete", "delete", "delete", "record"]);
});

test.each([
  [{ ...between(0, 3), replicas: 2 }, { node }, "spec.replicas: cluster-autoscaler sets the size"],
  [between(4, 3), { node }, "spec.autoscaling: min is more than max"],
  [{ autoscaling: { min: 1 } }, { node }, "spec.autoscaling.max: this field is required"],
  [between(0, 3), {}, "only a pool of Nodes can autoscale"],
  [between(0, 3), { node: { ...node, role: "ControlPlane" } }, "ControlPlane cannot autoscale"],
])("validate refuses %j with %j", async (spec, template, words) => {
  const site = await cloudSite();
  site.write(cluster, site.pool("workers", spec, template));
  const { status, stdout, stderr } = await hostwright(["validate", site.inventory]);
  expect([status, stdout + stderr]).toEqual([1, expect.stringContaining(words)]);
});

test("the autoscaler's port does not open without mutual TLS", async () => {
  const site = await cloudSite();
  site.write();
  const run = (...flags) =>
    site.run(
      "run",
      site.inventory,
      "--metrics-address",
      "0",
      "--web-address",
      "off",
      "--autoscaler-address",
      "0",
      ...flags,
    );
  expect(await run()).toMatchObject({ status: 1, stderr: expect.stringContaining("needs --autoscaler-secret") });
  expect(await run("--autoscaler-secret", "cloud")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("it lacks tls.crt and tls.key and ca.crt"),
  });
});
