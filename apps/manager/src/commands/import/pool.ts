import {
  canonical,
  type Host,
  type HostPool,
  matchesSelector,
  type PhysicalProvider,
  type Resource,
} from "@hostwright/core";
import { type Adoptee, poolsOf, type Setting, someOf } from "./adoption.ts";
import { resourceOf } from "./documents.ts";
import type { Harvest } from "./harvest.ts";

type Block = Readonly<Record<string, unknown>>;

const mostKindsShown = 8;

function only(block: object, keep: (field: string) => boolean): Block {
  return Object.fromEntries(Object.entries(block).filter(([field]) => keep(field)));
}

/** The fields that all have in common. It throws, and shows the groups, if they differ. */
function sharedBlock(adoptees: readonly Adoptee[], inTemplate: (field: string) => boolean): Block {
  const groups = new Map<string, { block: Block; labels: string[] }>();
  for (const adoptee of adoptees) {
    const block = only(adoptee.block, inTemplate);
    const group = groups.get(canonical(block)) ?? { block, labels: [] };
    groups.set(canonical(block), group);
    group.labels.push(adoptee.label);
  }
  const blocks = [...groups.values()].map(({ block }) => block);
  if (blocks.length <= 1) return blocks[0] ?? {};
  const differing = [...new Set(blocks.flatMap(Object.keys))].filter(
    (field) => new Set(blocks.map((block) => JSON.stringify(block[field]))).size > 1,
  );
  const lines = [...groups.values()].slice(0, mostKindsShown).map(({ block, labels }) => {
    return `  ${JSON.stringify(only(block, (field) => differing.includes(field)))}: ${someOf(labels)}`;
  });
  const headline = `these servers cannot share a template. They are of ${groups.size} kinds, which differ in ${differing.join(", ")}:`;
  throw new Error([headline, ...lines, "Choose one kind for each pool with --match, by name or by id."].join("\n"));
}

function cloudPool(name: string, adoptees: readonly Adoptee[], { provider, hostProvider }: Setting): HostPool {
  return resourceOf(
    "HostPool",
    { name },
    {
      replicas: adoptees.length,
      template: { spec: { provider: hostProvider.metadata.name, [provider.type]: sharedBlock(adoptees, () => true) } },
      adopt: adoptees.map(({ host, server }) => ({ name: host.metadata.name, serverId: server.id })),
    },
  );
}

function physicalPool(
  name: string,
  adoptees: readonly Adoptee[],
  setting: Setting & { readonly provider: PhysicalProvider },
  { notes }: Harvest,
): Resource[] {
  const { provider, hostProvider } = setting;
  const labels = { pool: name };
  const rival = poolsOf(setting).find(
    ({ spec }) =>
      spec.template.spec.provider === hostProvider.metadata.name &&
      spec.hostSelector &&
      matchesSelector(spec.hostSelector, labels),
  );
  if (rival)
    throw new Error(`the hostSelector of pool ${rival.metadata.name} would take these hosts too. Narrow it first.`);

  const inTemplate = (field: string): boolean => provider.poolFields.includes(field);
  const shared = sharedBlock(adoptees, inTemplate);
  const guessed = Object.keys(shared).length === 0;
  const block = guessed ? only(provider.example, inTemplate) : shared;
  if (guessed) {
    notes.push(
      `${provider.title} does not tell what these machines run, so the template's ${Object.keys(block).join(" and ")} is only an example. Put yours there. With \`strategy: OnDelete\`, that reinstalls no member until you ask.`,
    );
  }
  const pool = resourceOf(
    "HostPool",
    { name },
    {
      replicas: adoptees.length,
      strategy: guessed ? "OnDelete" : undefined,
      hostSelector: { matchLabels: labels },
      template: { spec: { provider: hostProvider.metadata.name, [provider.type]: block } },
    },
  );
  const hosts = adoptees.map(({ host, block: own }): Host => {
    const spec = { ...host.spec, [provider.type]: only(own, (field) => !inTemplate(field)) };
    return resourceOf("Host", { ...host.metadata, labels }, { state: "Available", ...spec });
  });
  return [pool, ...hosts];
}

/** A new pool whose current members are these servers, with the Hosts that a physical one needs. */
export function poolOf(name: string, adoptees: readonly Adoptee[], setting: Setting, harvest: Harvest): Resource[] {
  const running = adoptees.filter(({ server, label }) => {
    if (server.power === "off")
      harvest.failures.push(`${label}: it is off, and a pool's members are to run. Import it without --pool.`);
    return server.power !== "off";
  });
  if (running.length === 0) return [];
  harvest.notes.push(
    "New members get only what the template says. Add `userData` and `node` before the first sync: a later change makes every member outdated.",
  );
  const { provider } = setting;
  return provider.kind === "cloud"
    ? [cloudPool(name, running, setting)]
    : physicalPool(name, running, { ...setting, provider }, harvest);
}
