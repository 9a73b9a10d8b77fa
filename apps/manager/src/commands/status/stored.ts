import { type Kind, kinds, type Resource, type SourceStatus } from "@hostwright/core";
import { suggestion } from "@hostwright/inventory";
import type { StateFlags } from "../../cli/flags.ts";
import { printable } from "../../cli/style.ts";
import type { State } from "../../runtime/state.ts";
import { byName } from "../../view/names.ts";

/** What a store holds at one moment. */
export interface Stored {
  readonly resources: readonly Resource[];
  readonly source?: SourceStatus;
}

export type Of<K extends Kind> = Extract<Resource, { kind: K }>;

export function sorted(resources: Iterable<Resource>): Resource[] {
  return [...resources].sort(
    (a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || byName(a.metadata.name, b.metadata.name),
  );
}

export async function readStored({ store }: State): Promise<Stored> {
  const [resources, source] = await Promise.all([store.list(), store.readSource()]);
  return { resources: sorted(resources), source };
}

export function ofKind<K extends Kind>(resources: readonly Resource[], ...wanted: K[]): Of<K>[] {
  return resources.filter((resource): resource is Of<K> => wanted.includes(resource.kind as K));
}

/** The first object of this name. It throws with the nearest name if there is none. */
export function named<R extends Resource>(candidates: readonly R[], name: string, noun: string): R {
  const found = candidates.find(({ metadata }) => metadata.name === name);
  if (found) return found;
  const names = candidates.map(({ metadata }) => metadata.name);
  throw new Error(`there is no ${noun} named "${printable(name)}"${suggestion(name, names)}`);
}

export function noState({ state }: StateFlags): string {
  return `there is no state in ${state} yet. Run \`hostwright sync\`, or name the state with --state or --kubernetes.`;
}
