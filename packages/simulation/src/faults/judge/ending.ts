import { conditionOf, type Host, minute } from "@hostwright/core";
import type { Case } from "./case.ts";
import { keptMembers } from "./consent.ts";
import { hidesFirmware } from "./firmware.ts";
import type { Objects } from "./objects.ts";
import { objectLeaks, objectShortfalls } from "./surroundings.ts";
import { specOf } from "./systems.ts";

function untruthsOfRunning(c: Case, { metadata, spec, status }: Host): (string | false | undefined)[] {
  const { world, wishes, systems } = c;
  const system = systems.on(status?.serverId ?? "");
  // It looks just like a machine after a power cut, which has to be adopted where its Host or its record says so.
  if (c.tracelessWipes.has(status?.serverId ?? "")) return [];
  if (!system || system.vanished || system.server?.disks !== "system") return ["runs nothing"];
  const wanted = specOf(system, wishes.current);
  const powered = spec.powered ?? !system.adoptedOff;
  const node = system.node ?? status?.hostname ?? metadata.name;
  const joins = wanted?.node && spec.state !== "Absent" && powered && system.node !== undefined;
  const comparable = wanted && !system.found && system.describedAs.size === 0 && system.sites.length === 1;
  const pooled = !system.pool || wishes.current.pools.get(system.pool)?.removed === false;
  const drifted = ![undefined, "NotServiced"].includes(conditionOf(status, "Drifted")?.reason);
  return [
    system.asideAt !== undefined && "is put aside at the vendor",
    system.maintained && "hides its maintenance",
    wishes.of(system.host ?? "").forgotten !== undefined && !system.markLost && "is managed, though it is forgotten",
    system.broken && "is broken",
    pooled && system.server.powered !== powered && "has the wrong power",
    comparable &&
      pooled &&
      (systems.isOutdated(system, wanted) || systems.hasOtherSize(system, wanted)) !== drifted &&
      `is wrong about drift (${drifted})`,
    joins && pooled && !world.cluster.node(node)?.ready && "has no Node that is Ready",
    joins && pooled && world.cluster.node(node)?.cordonedByUs && "is cordoned",
  ];
}

function untruthsOf(c: Case, host: Host): (string | false | undefined)[] {
  const { phase, serverId } = host.status ?? {};
  const name = c.wishes.firstName(host.metadata.name);
  if ((phase === "Provisioned" || phase === "Available") && hidesFirmware(c, host))
    return ["lacks its firmware or settings"];
  if (phase === "Provisioned") return untruthsOfRunning(c, host);
  const server = c.account.simulator.servers().find(({ id }) => id === serverId);
  if (phase === "Available") return [server?.disks !== "clean" && "is Available and not clean"];
  const own = c.systems.all.find((system) => system.host === name && !system.vanished && !system.markLost);
  return [phase === "Absent" && own && "is Absent and has a server"];
}

/** The hosts that say Ready and are not. It is for a time when nothing has gone wrong for a while. */
export function untruths(c: Case): string[] {
  return c.world
    .hosts()
    .filter(({ status }) => conditionOf(status, "Ready")?.status === "True")
    .flatMap((host) =>
      untruthsOf(c, host).flatMap((text) => (text ? `${host.metadata.name} is Ready and ${text}` : [])),
    );
}

/** What a fleet that says it has converged still lacks. */
export function shortfalls(c: Case & { readonly objects: Objects }): string[] {
  const { world, wishes } = c;
  const unready = [...world.inventory.values()].flatMap(({ kind, metadata: { name } }) => {
    const ready = kind === "HostCluster" || world.condition(kind, name)?.status === "True";
    return ready ? [] : `${kind} ${name} is as wanted and does not say Ready`;
  });
  const wrongSize = [...wishes.current.pools].flatMap(([name, { spec, removed }]) => {
    const running = keptMembers(c, name).flatMap(({ host, vanished }) => (vanished ? [] : [host]));
    // A member whose maintenance began between two systems keeps its place with neither.
    const maintained = world.hosts().flatMap(({ metadata, status }) => {
      const host = wishes.firstName(metadata.name);
      const kept = status?.phase === "Maintenance" && wishes.of(host).maintenance !== undefined;
      return kept && wishes.firstName(status.pool ?? "") === name ? [host] : [];
    });
    const { size } = new Set([...running, ...maintained]);
    return removed || size === spec.replicas ? [] : `pool ${name} has ${size} members, not ${spec.replicas}`;
  });
  return [...unready, ...wrongSize, ...objectShortfalls(c, c.objects)];
}

/** What Hostwright made, and no Host or list of orphans accounts for. */
export function leaks(c: Case & { readonly objects: Objects }, ownNodes: ReadonlySet<string>): string[] {
  const { world, account, systems } = c;
  const provider = world.store.get("HostProvider", account.name);
  if (!provider) return [];
  const orphans = provider.status?.orphans ?? [];
  const known = new Set([...world.hosts().map(({ status }) => status?.serverId), ...orphans.map((o) => o.serverId)]);
  // A name cannot show a listing that a server is an orphan.
  const listed = account.type === "hetznerRobot" ? [] : account.simulator.servers();
  const hosts = [...world.hosts()].filter(({ status }) => status?.phase === "Provisioned");
  const alive = new Set([...systems.all.map(({ node }) => node), ...hosts.map(({ status }) => status?.hostname)]);
  return [
    ...listed.flatMap(({ id, mark }) => (mark && !known.has(id) ? `server ${id} of ${mark.host}` : [])),
    ...account.simulator.leftovers(),
    ...objectLeaks(c, c.objects),
    ...world.cluster.nodes().flatMap(({ name }) => (alive.has(name) || !ownNodes.has(name) ? [] : `Node ${name}`)),
  ];
}

export async function judgeQuiet(c: Case): Promise<void> {
  const { world, account, find } = c;
  const writes = (): string =>
    `${world.store.writes} to the store, ${account.simulator.deeds.length} at the vendor, ${world.cluster.calls.length} to Nodes`;
  const count = (): number => account.simulator.servers().length;
  const servers = count();
  await world.pass(minute);
  const before = writes();
  await world.pass(6 * minute);
  // An orphan whose install fails may leave the account by itself, which is news.
  if (count() < servers) return judgeQuiet(c);
  if (writes() !== before) find("rest", `writes go on at rest: ${before}, then ${writes()}`);
}
