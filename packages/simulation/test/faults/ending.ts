import { conditionOf, hour, minute } from "@hostwright/core";
import { story } from "../system/support.ts";
import { runs } from "./invariants.ts";

/** Lets the fleet come to rest, doing what the statuses ask a person to do if `person` is given. */
export async function comeToRest(world, person) {
  for (let round = 0; round < 12; round++) {
    await world.pass(2 * minute);
    const progress = await world.sync(2 * hour);
    if (progress === "converged") return [];
    await person?.();
  }
  return [`the fleet does not converge:\n${story(world)}`];
}

function untruths({ metadata: { name }, spec, status }, servers, world, type) {
  const server = servers.find(({ id }) => id === status.serverId);
  if (conditionOf(status, "Ready").status !== "True") return [`${name} is as wanted and does not say Ready`];
  const template = status.pool && world.inventory.get(`HostPool/${status.pool}`)?.spec.template.spec;
  if (status.phase === "Absent")
    return servers.some(({ mark }) => mark?.host === name) ? [`${name} is Absent and has a server`] : [];
  if (status.phase === "Available") return server?.disks === "clean" ? [] : [`${name} is Available and not clean`];
  if (server?.disks !== "system") return [`${name} is Ready and runs nothing`];
  if (status.pool && !template) return [];
  const wanted = template ?? spec;
  const drifted = conditionOf(status, "Drifted") !== undefined;
  const powered = spec.powered ?? true;
  // Robot has no labels, and its disks are not read at rest, so a backup's hash stands until it would destroy.
  const comparable = type !== "hetznerRobot" || !world.stateWasLost;
  return [
    server.powered !== powered && `${name} is Ready and its power is wrong`,
    comparable && runs(server, wanted[type]) === drifted && `${name} runs ${server.image}, and Drifted is ${drifted}`,
    wanted.node && powered && !world.cluster.node(status.hostname)?.ready && `${name} is Ready and its Node is not`,
    wanted.node && powered && world.cluster.node(status.hostname)?.cordonedByUs && `${name} is Ready and cordoned`,
  ].filter(Boolean);
}

/** Once faults have stopped: every condition is true to the facts, nothing is leaked, and writes stop. */
export async function checkEnding(world, account, { retained = false } = {}) {
  const { simulator, type } = account;
  const servers = simulator.servers();
  const hosts = world.hosts();
  const problems = hosts.flatMap((host) => untruths(host, servers, world, type));

  const pool = world.inventory.get("HostPool/workers");
  const members = hosts.filter(({ status }) => status.pool === "workers").length;
  if (pool && members !== pool.spec.replicas) problems.push(`the pool has ${members} members`);
  const orphans = world.store.get("HostProvider", account.name).status.orphans ?? [];
  const known = new Set([...hosts.map(({ status }) => status.serverId), ...orphans.map(({ serverId }) => serverId)]);
  // A Robot server's mark is only its name, so a listing cannot show it to be an orphan.
  const unseen = type === "hetznerRobot" && retained;
  problems.push(
    ...servers.filter(({ id, mark }) => mark && !known.has(id) && !unseen).map(({ id }) => `server ${id} is leaked`),
  );
  if (!retained) {
    problems.push(
      ...orphans.map(({ host }) => `${host} is an orphan`),
      ...simulator.leftovers().map((what) => `${what} is leaked`),
    );
    const names = new Set(
      hosts.filter(({ status }) => status.phase === "Provisioned").map(({ status }) => status.hostname),
    );
    problems.push(...world.cluster.nodes().flatMap(({ name }) => (names.has(name) ? [] : `Node ${name} is leaked`)));
    // A host that was switched off before it joined may still need its token.
    const used = [...world.cluster.tokens].filter(([, { host }]) => world.host(host)?.spec.powered !== false);
    problems.push(...used.map(([id]) => `token ${id} is leaked`));
  }

  const writes = () =>
    `${world.store.writes} to the store, ${simulator.deeds.length} at the vendor, ${world.cluster.calls.length} to Nodes`;
  await world.pass(15_000);
  const before = writes();
  await world.pass(5 * minute);
  if (writes() !== before) problems.push(`writes go on at rest: ${before}, then ${writes()}`);
  return problems;
}
