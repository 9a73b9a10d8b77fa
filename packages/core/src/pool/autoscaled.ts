// What the planner keeps in the status of a pool with `autoscaling`, so that any manager can answer from the store.
import { describeFault, sentence } from "@hostwright/errors";
import { nodeTemplateOf, smallestOf } from "../autoscaling/template.ts";
import type { Summary } from "../conditions.ts";
import type { CloudProvider, Provider } from "../contract/provider.ts";
import type { MachineSize } from "../contract/server.ts";
import type { AutoscalingStatus, Shortage } from "../status.ts";
import type { PoolInput } from "./input.ts";
import { isRecallable, type Member } from "./members.ts";
import { isSoonFree } from "./physical-roster.ts";
import { isChosen, targetOf } from "./replicas.ts";
import type { Census } from "./resize.ts";
import { awaitsServer, isSoldOut, placementsIn } from "./spill.ts";

/** The autoscaler repeats a request within minutes or never, and by default removes ten Nodes at a time. */
const removalsRemembered = 100;

function unlessEmpty<T>(items: readonly T[]): readonly T[] | undefined {
  return items.length > 0 ? items : undefined;
}

/** An entry stays until its member is gone, since another manager may not have seen the order yet. */
function removals({ pool }: PoolInput, { active, leaving }: Census): Pick<AutoscalingStatus, "removing" | "removed"> {
  const { removing = [], removed = [] } = pool.status?.autoscaling ?? {};
  const members = new Map([...active, ...leaving].map((member) => [member.host.metadata.uid, member]));
  const pending = new Set(
    removing.filter((entry) => {
      const member = members.get(entry.uid);
      return member && (member.leaving || isChosen(member, entry));
    }),
  );
  const done = removing.filter((entry) => !pending.has(entry)).map(({ id }) => id);
  return {
    removing: unlessEmpty([...pending]),
    removed: unlessEmpty([...new Set([...removed, ...done])].slice(-removalsRemembered)),
  };
}

/** Lack of stock counts only once no location and no fallback is left to try. */
function cloudShortages(input: PoolInput, provider: CloudProvider, { active }: Census): Shortage[] {
  const spread = input.pool.spec.spread?.locations;
  const locations = spread?.length ? spread : [undefined];
  const soldOut = locations.every((location) => isSoldOut(input, provider, location));
  const placements = new Set(locations.flatMap((location) => placementsIn(input, provider, location)));
  const noStock = { reason: "Capacity", message: `There is no stock of ${[...placements].join(" or ")}.` } as const;
  const shortages = new Map<string, Shortage & { readonly members: string[] }>();
  for (const { name, record } of active.filter(awaitsServer).sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const fault = record.failure?.fault.class === "Capacity" ? undefined : record.failure?.fault;
    const why = fault ? { reason: fault.class, message: sentence(describeFault(fault)) } : soldOut && noStock;
    if (why && !shortages.get(why.reason)?.members.push(name)) shortages.set(why.reason, { ...why, members: [name] });
  }
  return [...shortages.values()];
}

function physicalShortages({ replicas, active, leaving }: Census, candidates: readonly Member[]): Shortage[] {
  const coming = candidates.filter(isSoonFree).length + leaving.filter(({ selected }) => selected).length;
  const seats = replicas - active.length - coming;
  return seats > 0 ? [{ reason: "NoFreeHost", message: "No Available host matches the hostSelector.", seats }] : [];
}

/** A size that cannot be read for the moment is still the last that was read. */
function sizeOfType({ pool, typeSize }: PoolInput): MachineSize | undefined {
  if (typeSize?.ok) return typeSize.value;
  return typeSize?.fault.class === "InvalidSpec" ? undefined : pool.status?.autoscaling?.machine;
}

/** For a pool whose roster is complete. */
export function autoscalingStatus(
  input: PoolInput,
  provider: Provider,
  census: Census,
  candidates: readonly Member[],
): AutoscalingStatus {
  const { active, leaving, replicas } = census;
  // A `max` that was lowered by mistake can be raised again for as long as the members beyond it are there.
  const beyondMax = leaving.filter((member) => member.leave?.cause === "ScaleDown" && isRecallable(member));
  const asked = Math.min(targetOf(input.pool, active), Math.max(replicas, active.length + beyondMax.length));
  // Likewise a `min` that was raised by mistake leaves only the servers that were made for it.
  const made = Math.min(replicas, active.filter(({ system }) => system).length);
  const inspected = [...active, ...leaving, ...candidates].flatMap(
    ({ host, selected }) => (selected && host.status?.hardware) || [],
  );
  const cloud = provider.kind === "cloud";
  return {
    target: Math.max(asked, made),
    ...removals(input, census),
    machine: cloud ? sizeOfType(input) : smallestOf(inspected),
    shortages: unlessEmpty(cloud ? cloudShortages(input, provider, census) : physicalShortages(census, candidates)),
  };
}

/** Adds what a person would otherwise wonder about. */
export function withBounds(summary: Summary, { pool, typeSize }: PoolInput, { machine }: AutoscalingStatus): Summary {
  const { autoscaling, replicas, hostSelector } = pool.spec;
  const sentences = [summary.message, `It autoscales from ${autoscaling?.min} to ${autoscaling?.max}.`];
  if (replicas !== undefined) sentences.push("Its `replicas` is ignored.");
  if ((typeSize || hostSelector) && !nodeTemplateOf(pool, machine)) {
    const unknown = machine ? "its members' CPUs or memory are not known" : "none of its hosts has been inspected";
    const why = typeSize?.ok === false ? describeFault(typeSize.fault) : unknown;
    sentences.push(`It cannot grow from zero until autoscaling.resources gives cpu and memory. ${sentence(why)}`);
  }
  return { ...summary, message: sentences.join(" ") };
}
