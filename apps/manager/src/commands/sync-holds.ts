import { canonical, digest, keyOf, type Store } from "@hostwright/core";
import type { Overview } from "@hostwright/engine";
import { approvalOf, send } from "./requests/desk.ts";
import { type Held, holdsOf } from "./status/holds.ts";

export function presentHolds(overview: Pick<Overview, "hosts" | "others">): Held[] {
  const resources = [...overview.hosts().map(({ host }) => host), ...overview.others().map(({ resource }) => resource)];
  return holdsOf(resources).filter(({ hold }) => hold.reason !== "FirstBuild");
}

/** A member that has no server yet gets another name in every run that keeps no state. */
function subjectOf({ resource }: Held): unknown {
  if (resource.kind === "HostProvider") return resource.metadata.name;
  if (resource.kind !== "Host") return [keyOf(resource), resource.spec, resource.status?.id];
  const { metadata, spec, status } = resource;
  const name = status?.serverId === undefined ? (status?.pool ?? metadata.name) : metadata.name;
  return [name, spec, status?.serverId];
}

/** Names what is held by what would happen, so that a run with an empty store comes to the same digest. */
export function digestOfHolds(holds: readonly Held[]): string {
  const lines = holds.map((held) => canonical([subjectOf(held), held.hold.reason, held.hold.message]));
  return digest("holds", lines.sort()).slice(0, 12);
}

export async function approveAll(store: Store, holds: readonly Held[], actor: string): Promise<void> {
  await send(store, holds.map(approvalOf), actor);
}
