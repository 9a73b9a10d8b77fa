import { expect } from "vitest";
import { joiningUserData } from "../../src/kubelets.ts";
import { World } from "../../src/world.ts";

export const clouds = ["hetznerCloud", "equinix", "openstack"];
export const physicals = ["ironic", "hetznerRobot"];
export const types = [...clouds, ...physicals];

/** A machine that nothing vouches for is overwritten only where its Host says so. */
export const usable = (account) => (account.provider.kind === "physical" ? { overwriteUntil: "2030-01-01" } : {});

export const names = (count, prefix = "web") => Array.from({ length: count }, (_, index) => `${prefix}-${index + 1}`);

export const deeds = (account, ...kinds) => account.simulator.deeds.filter(({ kind }) => kinds.includes(kind));
export const destructions = (account) =>
  deeds(account, "delete", "wipe", "install").filter(({ server }) => server.disks === "system");
export const running = (account) => account.simulator.servers().filter(({ disks }) => disks === "system");

/** Says what every object that is not Ready is waiting for. */
export function story(world) {
  const lines = world.store.snapshot().entries.flatMap(({ resource: { kind, metadata, status } }) => {
    const ready = status?.conditions?.[0];
    return ready?.status === "True"
      ? []
      : [`${kind}/${metadata.name} ${status?.phase} ${ready?.reason}: ${ready?.message}`];
  });
  const defects = world.reports.filter(({ kind }) => kind === "defect").map(({ error }) => error.stack);
  return [...new Set(defects), ...lines].slice(0, 8).join("\n");
}

export async function converge(world, withinMs) {
  const progress = await world.sync(withinMs);
  const defect = world.reports.some(({ kind }) => kind === "defect");
  if (progress !== "converged" || defect) throw new Error(`${progress}:\n${story(world)}`);
}

/** A world in which `count` named hosts are running. */
export async function fleet(type, count = 1, { host = {}, provider = {}, cluster, ...options } = {}) {
  const world = new World(options);
  const account = world.addAccount(type, provider);
  if (cluster) world.addCluster(cluster);
  for (const name of names(count)) world.writeHost(account, name, { ...usable(account), ...host });
  await converge(world, 12 * 3_600_000);
  return { world, account, simulator: account.simulator };
}

export async function loseState(world, backup) {
  for (const process of world.processes) process.kill();
  world.store.restore(backup);
}

/** Empties the inventory of all but its providers, whose removal would keep every server. */
export function eraseHosts(world) {
  for (const [key, { kind }] of world.inventory) if (kind !== "HostProvider") world.inventory.delete(key);
}

/** A Robot server's mark cannot confirm its deletionPolicy, so a person does. */
export async function confirmRemovals(world, account) {
  if (!account.provider.marksByName) return;
  await world.until(() => false, 2 * 60_000);
  await world.sync();
  expect(await approveAll(world)).toBeGreaterThan(0);
}

export async function approveAll(world) {
  const held = world.store.snapshot().entries.filter(({ resource }) => resource.status?.hold);
  for (const { resource } of held)
    await world.request(resource.kind, resource.metadata.name, "approve", resource.status.hold.id);
  return held.length;
}

export const asNode = { node: { cluster: "main" }, userData: { inline: joiningUserData } };

/** A world in which the pool `workers` is running. Physical pools get `spare` more hosts than they need. */
export async function pooled(
  type,
  replicas,
  { pool = {}, template = {}, provider = {}, spare = 0, nodes = true, ...options } = {},
) {
  const world = new World(options);
  const account = world.addAccount(type, provider);
  if (nodes) world.addCluster();
  if (account.provider.kind === "physical") {
    for (const [index, name] of names(replicas + spare, "metal").entries()) {
      // Ironic knows no address of a machine.
      const addressed = type === "ironic" && pool.readiness && { addresses: [`127.0.1.${index + 1}`] };
      world.writeHost(
        account,
        name,
        { state: "Available", ...usable(account), ...addressed },
        { labels: { rack: `r${index % 2}` } },
      );
    }
  }
  const write = (changes = {}, image = "first", templateChanges = {}) =>
    world.writePool(
      account,
      "workers",
      { replicas, ...pool, ...changes },
      { image, template: { ...(nodes && asNode), ...template, ...templateChanges } },
    );
  write();
  await converge(world, 24 * 3_600_000);
  const members = () => world.hosts().filter(({ status }) => status?.pool);
  return { world, account, simulator: account.simulator, write, members };
}

export const serving = (world) => world.cluster.nodes().filter(({ ready, cordonedByUs }) => ready && !cordonedByUs);
