import { type Host, minute, second } from "@hostwright/core";
import type { Choices, Chosen } from "../choices.ts";
import type { System } from "../judge/systems.ts";
import type { Play } from "../play.ts";
import { chosen, type Which } from "../repository.ts";

/** Something that people or vendors do. Where it does not apply, it does nothing. */
export interface Verb<C extends Choices = Choices> {
  readonly choices: C;
  /** Whether it only edits the inventory, which a commit then puts in force. */
  readonly edits?: boolean;
  act(play: Play, args: Chosen<C>): unknown;
}

export function verb<const C extends Choices>(choices: C, act: (play: Play, args: Chosen<C>) => unknown): Verb<C> {
  return { choices, act };
}

export function edit<const C extends Choices>(choices: C, act: (play: Play, args: Chosen<C>) => unknown): Verb<C> {
  return { choices, act, edits: true };
}

/** Most steps are about one host, so that they meet. */
export const which: readonly Which[] = [0, 0, 0, 0, 1, "all", "all"];
export const among = ["hosts", "members"] as const;
export const spans = [5 * second, 45 * second, 4 * minute, 20 * minute] as const;

export interface Target {
  readonly which: Which;
  readonly among: (typeof among)[number];
}

/** The stored Hosts that a step is about. Where there are none of the kind that it asks for, the others. */
export function hostsOf({ world }: Play, target: Target): Host[] {
  const all = world.hosts().sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
  const members = all.filter(({ status }) => status?.pool);
  const named = all.filter(({ status, metadata }) => !status?.pool && !metadata.labels?.role);
  const [asked, others] = target.among === "members" ? [members, named] : [named, members];
  return chosen(asked.length > 0 ? asked : others, target.which);
}

/** The installed systems of those Hosts. */
export function systemsOf(play: Play, target: Target): (System & { readonly server: object })[] {
  const names = hostsOf(play, target).map(({ metadata }) => play.judge.wishes.firstName(metadata.name));
  const present = new Set(play.account.simulator.servers().map(({ id }) => id));
  return play.judge.systems.all.filter(
    (system): system is System & { readonly server: object } =>
      names.includes(system.host ?? "") && system.server?.disks === "system" && present.has(system.server.id),
  );
}
