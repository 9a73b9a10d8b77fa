import {
  blockOf,
  type Host,
  type HostPool,
  type HostProvider,
  hostnameOf,
  identitiesOf,
  isHostname,
  isOurs,
  type Listing,
  type Provider,
  type References,
  type Resource,
  type Server,
} from "@hostwright/core";
import { plural } from "../../cli/style.ts";
import type { Described } from "./account.ts";
import { resourceOf } from "./documents.ts";
import type { Candidate, Harvest } from "./harvest.ts";
import { Names } from "./names.ts";

/** An account, and the inventory that its servers are to join. */
export interface Setting {
  readonly provider: Provider;
  readonly hostProvider: HostProvider;
  readonly around: References;
  readonly inventory: readonly Resource[];
}

export type Adoptee = Candidate & Described;

const mostNamed = 10;

type Named = Pick<Server, "id" | "name">;

function labelOf({ id, name }: Named): string {
  return name ? `${name} (${id})` : `server ${id}`;
}

export function someOf(labels: readonly string[]): string {
  const more = labels.length > mostNamed ? ` and ${labels.length - mostNamed} more` : "";
  return labels.slice(0, mostNamed).join(", ") + more;
}

export function poolsOf({ inventory }: Setting): HostPool[] {
  return inventory.filter((resource) => resource.kind === "HostPool");
}

function hostsOf({ inventory, hostProvider }: Setting): Host[] {
  return inventory
    .filter((resource) => resource.kind === "Host")
    .filter(({ spec }) => spec.provider === hostProvider.metadata.name);
}

function hostnameIn({ metadata, spec }: Host, provider: Provider): string {
  const hostname = hostnameOf(metadata.name, spec, provider);
  return hostname.kind === "text" ? hostname.text : metadata.name;
}

function claimedIds(setting: Setting): Set<string> {
  const { provider, hostProvider } = setting;
  const byHosts = hostsOf(setting).flatMap(({ spec }) => [
    spec.adopt?.serverId,
    provider.kind === "physical" ? provider.locate?.(blockOf(spec, provider)) : undefined,
  ]);
  const byPools = poolsOf(setting)
    .filter(({ spec }) => spec.template.spec.provider === hostProvider.metadata.name)
    .flatMap(({ spec }) => spec.adopt?.map(({ serverId }) => serverId) ?? []);
  return new Set([...byHosts, ...byPools].flatMap((id) => id?.toString() ?? []));
}

function matcher(pattern: string): (server: Named) => boolean {
  const literals = pattern.split(/\*+/).map((text) => text.replace(/\W/g, "\\$&"));
  const shape = new RegExp(`^${literals.join(".*")}$`);
  return ({ id, name }) => id === pattern || shape.test(name);
}

function matching({ servers, unreadable = [] }: Listing, patterns: readonly string[]): Listing {
  const matchers = patterns.map(matcher);
  const unused = patterns.find((_, index) => ![...servers, ...unreadable].some((server) => matchers[index]?.(server)));
  if (unused !== undefined)
    throw new Error(`no server's name or id matches "${unused}". Leave --match out to see them all.`);
  const isWanted = (server: Named): boolean => patterns.length === 0 || matchers.some((matches) => matches(server));
  return { servers: servers.filter(isWanted), unreadable: unreadable.filter(isWanted) };
}

/** Why a Host could not leave this server as it is. */
function obstacle({ state, status, power }: Server, { provider, hostProvider }: Setting): string | undefined {
  if (state !== "settled") return `it is ${status}. Import it once it is at rest.`;
  if (power !== "unknown") return undefined;
  const common = { provider: hostProvider.metadata.name, powered: false };
  const switchesPower = !provider.check?.(provider.example, { installs: false, common }).length;
  return switchesPower ? "its power state is not known, so a sync might switch it." : undefined;
}

function noteLeftOut({ notes }: Harvest, labels: readonly string[], why: string): void {
  if (labels.length > 0) notes.push(`Left out ${plural(labels.length, "server")} ${why}: ${someOf(labels)}.`);
}

/** The servers of a listing that nobody manages, in the order of their names. */
export function unmanaged(listing: Listing, patterns: readonly string[], setting: Setting, harvest: Harvest): Server[] {
  const { provider, hostProvider } = setting;
  const claimed = claimedIds(setting);
  const bound = new Set(
    listing.servers.flatMap(({ mark }) => (isOurs(mark, hostProvider.spec.fleet) ? mark.host : [])),
  );
  // Such a Host is in Conflict with the server. A second Host for it would end that, and the first would make another.
  const serverless = new Map(
    hostsOf(setting)
      .filter(
        ({ metadata, spec }) =>
          provider.kind === "cloud" && !spec.adopt && spec.state !== "Absent" && !bound.has(metadata.name),
      )
      .map((host) => [hostnameIn(host, provider), host.metadata.name]),
  );
  const { servers, unreadable = [] } = matching(listing, patterns);
  for (const server of unreadable)
    harvest.failures.push(`${labelOf(server)}: the provider's record of it cannot be read: ${server.problem}.`);
  const unmarked = servers.filter(({ mark }) => !mark);
  noteLeftOut(harvest, servers.filter(({ mark }) => mark).map(labelOf), "with a fleet's mark");
  noteLeftOut(harvest, unmarked.filter(({ id }) => claimed.has(id)).map(labelOf), "that the inventory has");
  const collator = new Intl.Collator("en", { numeric: true });
  return unmarked
    .filter(({ id }) => !claimed.has(id))
    .sort((a, b) => collator.compare(a.name, b.name) || collator.compare(a.id, b.id))
    .filter((server) => {
      const namesake = serverless.get(server.name);
      const why = namesake
        ? `Host ${namesake} has its name. Give that Host \`adopt: {serverId: "${server.id}"}\`.`
        : obstacle(server, setting);
      if (why) harvest.failures.push(`${labelOf(server)}: ${why}`);
      return !why;
    });
}

/** A server outlives the image that it was made from, and an install-time field says nothing until the next install. */
export function withStandIns({ server, block }: Described, provider: Provider, { notes }: Harvest): Described {
  const effects: Readonly<Record<string, string>> = provider.fields;
  const gone = (provider.schema.required ?? []).filter(
    (field) => !(field in block) && (effects[field] === "rebuild" || effects[field] === "replace"),
  );
  for (const field of gone)
    notes.push(`${labelOf(server)}: its ${field} is gone, so it says "unknown". Name another before a \`replace\`.`);
  return { server, block: { ...block, ...Object.fromEntries(gone.map((field) => [field, "unknown"])) } };
}

/** A Host for each server. What is on a machine's disks is not known, so each is taken to be in service. */
export function adopteesOf(described: readonly Described[], setting: Setting, harvest: Harvest): Adoptee[] {
  const { provider, hostProvider, inventory, around } = setting;
  const hosts = inventory.filter((resource) => resource.kind === "Host");
  const members = poolsOf(setting).flatMap(({ spec }) => spec.adopt?.map(({ name }) => name) ?? []);
  const hostnames = new Set([...hostsOf(setting).map((host) => hostnameIn(host, provider)), ...members]);
  const names = new Names([
    ...hosts.flatMap(({ metadata, spec }) => [metadata.name, spec.previousName ?? ""]),
    ...hostnames,
  ]);
  const known = new Set(hosts.flatMap((host) => identitiesOf(host, around).map(({ value }) => value)));

  // A server whose name will do keeps it, whatever the others' names turn into.
  const firstOfName = new Map(described.toReversed().map((one) => [one.server.name, one]));
  const keepsName = (one: Described): boolean =>
    isHostname(one.server.name) && firstOfName.get(one.server.name) === one && !names.has(one.server.name);
  const ordered = [...described.filter(keepsName), ...described.filter((one) => !keepsName(one))];
  const adoptees = ordered.map(({ server, block }): Adoptee => {
    const name = names.take(server.name, `server-${server.id}`);
    const hostname = isHostname(server.name) && !hostnames.has(server.name) ? server.name : name;
    hostnames.add(hostname);
    const spec = {
      provider: hostProvider.metadata.name,
      hostname: hostname === name ? undefined : hostname,
      adopt: { serverId: server.id },
      powered: server.power === "off" ? false : undefined,
      [provider.type]: block,
    };
    return { server, block, label: labelOf(server), host: resourceOf("Host", { name }, spec) };
  });
  const isKnown = ({ host }: Adoptee): boolean => identitiesOf(host, around).some(({ value }) => known.has(value));
  noteLeftOut(
    harvest,
    adoptees.filter(isKnown).map(({ label }) => label),
    "whose hardware or address the inventory has",
  );
  return adoptees.filter((adoptee) => !isKnown(adoptee));
}

export function noteNewNames(adoptees: readonly Adoptee[], { notes }: Harvest): void {
  for (const { label, server, host } of adoptees) {
    const hostname = host.spec.hostname ?? host.metadata.name;
    if (hostname === server.name) continue;
    notes.push(
      `${label} is called ${hostname}, as its own name is taken or is no host name. The provider may show the new name after a sync.`,
    );
  }
}
