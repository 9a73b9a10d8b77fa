import { World } from "../../src/world.ts";
import { types } from "../system/support.ts";

/** Each of these providers under a store that takes whole revisions, and under one that Flux or Argo CD writes to. */
export const underBothStores = (someTypes = types) =>
  someTypes.flatMap((type) => [true, false].map((atomicApply) => ({ type, atomicApply })));

/** Gives a function that lists what requests have done to the account's servers from now on, marks aside. */
export function watch({ simulator }) {
  const before = simulator.deeds.length;
  return (...kinds) =>
    simulator.deeds
      .slice(before)
      .filter(({ kind }) => (kinds.length > 0 ? kinds.includes(kind) : kind !== "edit"))
      .map(({ kind, server }) => `${kind} ${server.name}`);
}

/** The deeds that end a system's life. */
export const fatal = ["delete", "wipe", "install"];
/** Those, and the deeds that interrupt it. */
export const harmful = [...fatal, "reset", "power"];

export const holdReasons = (world) => world.hosts().flatMap(({ status }) => status?.hold?.reason ?? []);
export const serverIds = ({ simulator }) =>
  simulator
    .servers()
    .map(({ id }) => id)
    .sort();

export async function approve(world, name) {
  await world.request("Host", name, "approve", world.host(name).status.hold.id);
}

/** Time passes with no manager running. */
export async function lapse(world, ms) {
  await world.stop();
  await world.pass(ms);
}

/** Commits, and lets this much time pass whether or not the manager has work left. */
export async function run(world, ms) {
  await world.commit();
  await world.until(() => false, ms);
}

export function emptyWorld(type, { provider, ...options } = {}) {
  const world = new World(options);
  const account = world.addAccount(type, provider);
  return { world, account, simulator: account.simulator };
}

/** Changes fields of a Host's provider block. */
export function editBlock(world, { type }, name, changes, common = {}) {
  const { spec } = world.inventory.get(`Host/${name}`);
  world.edit("Host", name, { ...common, [type]: { ...spec[type], ...changes } });
}
