import {
  allPorts,
  type CloudObject,
  type CloudProvider,
  canonicalAddress,
  describeDifference,
  type FirewallRule,
  groupRules,
  type HostLoadBalancer,
  nounOf,
  type ObjectKind,
  type ObjectResource,
  parseCidr,
  type Resource,
  type Rule,
  type SeenTarget,
  type Server,
  type Use,
} from "@hostwright/core";
import type { Session } from "@hostwright/engine";
import { describeFault, retryPolicies } from "@hostwright/errors";
import { plural } from "../../cli/style.ts";
import { byName } from "../../view/names.ts";
import { type Described, unwrap } from "./account.ts";
import { type Adoptee, type Setting, someOf } from "./adoption.ts";
import { resourceOf } from "./documents.ts";
import { type Harvest, problemsIn } from "./harvest.ts";
import { ObjectNames, translated } from "./object-names.ts";

/** A placement group is only ever a pool's own. */
const importedKinds = ["HostNetwork", "HostFirewall", "HostLoadBalancer"] as const;
const protocols: readonly string[] = ["tcp", "udp", "icmp", "esp", "gre"] satisfies FirewallRule["protocol"][];

export interface ImportedObject {
  readonly resource: ObjectResource;
  readonly object: CloudObject;
}

export interface ObjectImport {
  readonly objects: readonly ImportedObject[];
  /** The servers, whose blocks now name those objects as the inventory will. */
  readonly described: readonly Described[];
}

interface Work {
  readonly session: Session;
  readonly setting: Setting;
  readonly provider: CloudProvider;
  readonly names: Map<ObjectKind, ObjectNames>;
  readonly harvest: Harvest;
}

function labelOf(kind: ObjectKind, { name, id }: CloudObject): string {
  return `the ${nounOf({ kind })} ${name} (${id})`;
}

function isTarget({ serverId, address = "" }: SeenTarget, server: Server): boolean {
  if (serverId !== undefined) return serverId === server.id;
  return server.addresses.some((it) => canonicalAddress(it.address) === canonicalAddress(address));
}

function writable(rules: readonly Rule[]): FirewallRule[] {
  const fitting = rules.filter(
    ({ protocol, cidr }) => protocols.includes(protocol) && typeof parseCidr(cidr) !== "string",
  );
  return groupRules(
    fitting.map(({ direction, protocol, port, cidr, description }) => ({
      direction,
      protocol,
      port: port === allPorts || (protocol !== "tcp" && protocol !== "udp") ? undefined : port,
      cidr,
      description: description?.slice(0, 200) || undefined,
    })),
  );
}

/** With only some of its `out` rules, a spec would say that less goes out than does. */
function rulesFor({ rules = [] }: CloudObject): FirewallRule[] {
  const whole = rules.every((rule) => rule.direction === "in" || writable([rule]).length > 0);
  return writable(rules.filter(({ direction }) => whole || direction === "in"));
}

async function listKind({ session, harvest }: Work, kind: ObjectKind): Promise<readonly CloudObject[]> {
  const listed = "objects" in session ? await session.objects?.[kind]?.list() : undefined;
  if (!listed) return [];
  // A cloud may have no load balancers, or keep them from this login.
  if (listed.ok || retryPolicies[listed.fault.class].passes) return unwrap(listed);
  harvest.notes.push(`Left out every ${nounOf({ kind })}, as they cannot be listed: ${describeFault(listed.fault)}`);
  return [];
}

/** Gives the reason if adopting it would change more than its mark, or cannot be done. */
async function adopt(work: Work, kind: ObjectKind, id: string): Promise<ImportedObject | string> {
  const { session, setting, provider, names, harvest } = work;
  const { hostProvider, around } = setting;
  const calls = "objects" in session ? session.objects?.[kind] : undefined;
  const [kindProvider, ofKind] = [provider.objects?.[kind], names.get(kind)];
  if (!calls?.describe || !kindProvider || !ofKind) return `${provider.title} cannot describe it`;
  const object = unwrap(await calls.read(id));
  if (object?.state !== "settled") return `it is ${object?.state ?? "gone"}`;
  if (object.ownedBy) return `it belongs to ${object.ownedBy}`;
  if (ofKind.hasNamesake(object)) return `${kind} ${object.name} has its name. Give that \`adopt: {id: "${id}"}\``;

  const described = unwrap(await calls.describe(object));
  const block = translated(described.block ?? {}, kindProvider.uses?.(described.block ?? {}) ?? [], names);
  const name = ofKind.propose(object);
  const resource = resourceOf(
    kind,
    { name },
    {
      provider: hostProvider.metadata.name,
      adopt: { id },
      ...described.spec,
      rules: kind === "HostFirewall" ? rulesFor(object) : undefined,
      [provider.type]: Object.keys(block).length > 0 ? block : undefined,
    },
  );
  const [problem] = (await problemsIn(around.providers, [hostProvider, resource])).values();
  if (problem) return `its ${kind} would not be valid: ${problem}`;
  const ids = Object.fromEntries([...names].map(([each, it]) => [each, it.ids()]));
  const subject = { name, fleet: hostProvider.spec.fleet, spec: resource.spec, block, ids, adopted: true };
  const changes = kindProvider.diff(subject, object);
  if (changes.length > 0)
    return `a ${kind} cannot describe it as it is (${changes.map(describeDifference).join("; ")})`;

  ofKind.bind(object, name);
  const written = resource.kind === "HostFirewall" ? resource.spec.rules.flatMap(({ cidrs }) => cidrs).length : 0;
  const unwritten = (object.rules?.length ?? 0) - written;
  if (unwritten > 0)
    harvest.notes.push(
      `${kind} ${name} lacks ${plural(unwritten, "rule")} that it cannot express, which a sync leaves alone.`,
    );
  return { resource, object };
}

function unmanagedOf({ names, harvest }: Work, kind: ObjectKind, listed: readonly CloudObject[]): CloudObject[] {
  const unknown = listed.filter((object) => !names.get(kind)?.has(object));
  const others = unknown.filter(({ mark, ownedBy }) => mark || ownedBy);
  const labels = others.map(({ name, id, ownedBy }) => `${name} (${id}, ${ownedBy ? `of ${ownedBy}` : "marked"})`);
  if (others.length > 0)
    harvest.notes.push(`Left out ${plural(others.length, nounOf({ kind }))} with an owner: ${someOf(labels)}.`);
  return unknown.filter((object) => !others.includes(object)).sort((a, b) => byName(a.name, b.name));
}

/**
 * The networks, firewalls and load balancers that nobody manages.
 * @param onlyTheirs Leaves out those that these servers neither use nor are targets of.
 */
export async function importObjects(
  session: Session,
  described: readonly Described[],
  { setting, harvest, onlyTheirs }: Pick<Work, "setting" | "harvest"> & { readonly onlyTheirs: boolean },
): Promise<ObjectImport> {
  const { provider } = setting;
  if (provider.kind !== "cloud") return { objects: [], described };
  const work: Work = { session, setting, provider, harvest, names: new Map() };
  const usesIn = ({ block }: Described): Use[] => provider.uses?.(block) ?? [];
  const objects: ImportedObject[] = [];
  for (const kind of importedKinds) {
    const listed = await listKind(work, kind);
    const names = new ObjectNames(kind, listed, setting);
    work.names.set(kind, names);
    const used = new Set(described.flatMap(usesIn).map((use) => use.kind === kind && names.find(use.name)?.id));
    const isTheirs = async ({ id }: CloudObject): Promise<boolean> => {
      if (kind !== "HostLoadBalancer" || !("objects" in session)) return used.has(id);
      // A listing may leave a stranger's targets out.
      const read = await session.objects?.[kind]?.read(id);
      const targets = (read && unwrap(read)?.targets) ?? [];
      return described.some(({ server }) => targets.some((target) => isTarget(target, server)));
    };
    for (const object of unmanagedOf(work, kind, listed)) {
      if (onlyTheirs && !(await isTheirs(object))) continue;
      const adopted = await adopt(work, kind, object.id);
      if (typeof adopted === "string") harvest.notes.push(`Left out ${labelOf(kind, object)}: ${adopted}.`);
      else objects.push(adopted);
    }
  }
  return {
    objects,
    described: described.map((one) => ({ ...one, block: translated(one.block, usesIn(one), work.names) })),
  };
}

/**
 * Names as a balancer's targets only what a sync leaves as it is: a host that is off would be taken out, and a pool's
 * other members would be added.
 */
export function withTargets(
  { resource, object }: ImportedObject,
  adoptees: readonly Adoptee[],
  pool: string | undefined,
  { notes }: Harvest,
): Resource {
  if (resource.kind !== "HostLoadBalancer") return resource;
  const { targets: seen = [] } = object;
  const running = adoptees.filter(({ server }) => server.power !== "off");
  const serving = running.filter(({ server }) => seen.some((target) => !target.incomplete && isTarget(target, server)));
  const named = pool === undefined || serving.length === running.length ? serving : [];
  const rest = seen.filter((target) => !named.some(({ server }) => isTarget(target, server)));
  if (rest.length > 0)
    notes.push(
      `HostLoadBalancer ${resource.metadata.name} does not name ${rest.length} of its targets. A sync leaves them alone, and they are not taken out before they go down.`,
    );
  if (named.length === 0) return resource;
  const targets = pool === undefined ? { hosts: named.map(({ host }) => host.metadata.name) } : { pools: [pool] };
  return { ...resource, spec: { ...resource.spec, targets } } satisfies HostLoadBalancer;
}
