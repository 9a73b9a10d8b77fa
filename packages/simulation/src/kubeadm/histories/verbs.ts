import { minorOf, minute, type RequestName } from "@hostwright/core";
import type { StoreSnapshot } from "@hostwright/testkit";
import type { Choices, Chosen } from "../../faults/choices.ts";
import { chosen } from "../../faults/repository.ts";
import { mishaps } from "../../faults/verbs/managers.ts";
import { spans } from "../../faults/verbs/verb.ts";
import { readBootScript } from "../boot-script.ts";
import type { Member } from "../etcd.ts";
import { type Entry, withMembers } from "./inventory.ts";
import type { ClusterPlay } from "./play.ts";

/** Something that people, machines or managers do. Where it does not apply, it does nothing. */
export interface Verb<C extends Choices = Choices> {
  readonly choices: C;
  act(play: ClusterPlay, args: Chosen<C>): unknown;
}

function verb<const C extends Choices>(choices: C, act: (play: ClusterPlay, args: Chosen<C>) => unknown): Verb<C> {
  return { choices, act };
}

/** By age. -1 is the newest, which may still be joining. */
const which = [0, 0, 1, 2, -1, -1, "all"] as const;
type Target = { readonly which: (typeof which)[number] };

function membersOf({ kubeadm: { etcd } }: ClusterPlay, target: Target): Member[] {
  return target.which === -1 ? etcd.members.slice(-1) : chosen(etcd.members, target.which);
}

async function request(play: ClusterPlay, target: Target, what: RequestName, word?: string): Promise<void> {
  for (const host of membersOf(play, target).flatMap((member) => play.hostOf(member) ?? []))
    await play.request(host.metadata.name, what, word);
}

/** Changes the pool, or else the first named member. */
function editEntry(play: ClusterPlay, change: (entry: Entry) => Partial<Entry>): Promise<void> {
  const { pool, named } = play.wishes;
  if (pool) return play.commit({ pool: { ...pool, ...change(pool) } });
  return play.commit({ named: named.map((entry, at) => (at === 0 ? { ...entry, ...change(entry) } : entry)) });
}

/** A cluster of which neither a record nor a server is left cannot be told from one that never was. */
async function replaceState(play: ClusterPlay, backup: StoreSnapshot | undefined): Promise<void> {
  const { world, kubeadm } = play;
  if (kubeadm.founders.length > 0 && !kubeadm.etcd.members.some(({ userData }) => kubeadm.machines.find(userData)))
    return;
  for (const process of world.processes) process.kill();
  play.stateLostAt = kubeadm.now;
  // Nothing tells a backup from a restart, so a joiner that it does not know has to be in a listing when a manager starts.
  const deeds = [...world.accounts.values()].flatMap(({ simulator }) => simulator.deeds);
  const create = deeds.findLast(({ kind, server }) => kind === "create" && !readBootScript(server.userData)?.init);
  if (backup) play.closedUntil = (create?.at ?? 0) + play.setting.lagMs;
  world.store.restore(backup);
  await play.commit();
}

const edits = {
  version: verb({ by: [1, 1, 1, 0, 2, -1] }, (play, { by }) => {
    const { version } = play.wishes;
    const patch = Number(version.split(".")[2]) + 1;
    return play.commit({ version: `v1.${minorOf(version) + by}.${patch}` });
  }),
  configure: verb({}, (play) => play.commit({ verbosity: play.wishes.verbosity + 1 })),
  image: verb({}, (play) => play.commit({ image: play.wishes.image === "first" ? "second" : "first" })),
  scale: verb({ members: [1, 3, 5, 2] }, (play, { members }) =>
    play.commit(withMembers(play.wishes, play.setting, members)),
  ),
  workers: verb({ count: [2, 0, 1] }, (play, { count }) =>
    play.commit({ workers: play.setting.workers === "none" ? 0 : count }),
  ),
  pause: verb({}, (play) => editEntry(play, () => ({ paused: true }))),
  // A name reaches the marks only through a manager, and a rename that nothing remembers is a removal.
  rename: verb({}, async (play) => {
    await play.settle();
    await editEntry(play, ({ renames = 0 }) => ({ renames: renames + 1 }));
    play.revisions.splice(0, play.revisions.length - 1);
    await play.settle();
    play.backup = undefined;
  }),
  remove: verb({}, (play) => play.commit({ pool: undefined, named: [] })),
  revert: verb({}, (play) => {
    const earlier = play.revisions.at(-2);
    return earlier && play.commit({ pool: undefined, ...earlier, machines: play.wishes.machines });
  }),
};

const requests = {
  reboot: verb({ which }, (play, args) => request(play, args, "reboot")),
  replace: verb({ which }, (play, args) => request(play, args, "replace")),
  maintain: verb({ which, word: ["on", "off"] }, (play, args) =>
    request(play, args, "maintain", play.setting.type === "hetznerRobot" ? "on" : args.word),
  ),
  forget: verb({ which: [0, 1, -1] }, (play, args) => request(play, args, "forget", "keep")),
};

const harms = {
  crash: verb({ which, ms: [Infinity, ...spans] }, (play, args) => {
    const { crashed } = play.kubeadm.etcd;
    for (const { id } of membersOf(play, args)) {
      crashed.add(id);
      if (args.ms === Infinity) play.beyondRepair.add(id);
      else play.lasting(args.ms, () => play.beyondRepair.has(id) || crashed.delete(id));
    }
  }),
  "power off": verb({ which }, (play, args) => {
    for (const member of play.setting.type === "hetznerRobot" ? [] : membersOf(play, args))
      play.atVendor(member, (simulator, id) => simulator.powerByHand(id, false));
  }),
  vanish: verb({ which }, (play, args) => {
    // A manager that starts with no state has to have seen the servers.
    if (play.kubeadm.now < play.stateLostAt + 5 * minute) return;
    for (const member of membersOf(play, args)) {
      const account = play.world.accounts.get(play.hostOf(member)?.spec.provider ?? "");
      if (account?.provider.kind === "cloud") play.atVendor(member, (simulator, id) => simulator.vanish(id));
    }
  }),
  "kubelet stops": verb({ which, ms: spans }, (play, args) => {
    const { unwell } = play.world.kubelets;
    for (const { name } of membersOf(play, args)) {
      unwell.add(name);
      play.lasting(args.ms, () => unwell.delete(name));
    }
  }),
  "kubeadm fails": verb({ how: ["early", "nameless", "learner"] }, ({ kubeadm }, { how }) => kubeadm.slips.push(how)),
  alarm: verb({}, ({ kubeadm }) => kubeadm.answers && kubeadm.etcd.alarms.add("NOSPACE")),
  "cut off": verb({ ms: spans }, (play, { ms }) => {
    play.kubeadm.cutOff(true);
    play.lasting(ms, () => play.kubeadm.cutOff(false));
  }),
  flaky: verb({ share: [0.05, 0.3], ms: [4 * minute, 20 * minute] }, (play, { share, ms }) => {
    play.kubeadm.flakiness = share;
    play.lasting(ms, () => Object.assign(play.kubeadm, { flakiness: 0 }));
  }),
};

const managers = {
  kill: verb({}, ({ world }) => {
    for (const process of world.processes) process.kill();
  }),
  freeze: verb({ ms: spans }, (play, { ms }) => {
    const frozen = play.world.processes.findLast(({ state }) => state === "running");
    frozen?.freeze();
    play.lasting(ms, () => frozen?.thaw());
    // Its successor has the post by then.
    play.lasting(ms + minute, () => frozen?.kill());
  }),
  mishap: verb({ mishap: mishaps, after: [0, 1, 2, 3, 5, 8, 13, 21] }, ({ world }, { mishap, after }) => {
    let left: number = after;
    world.mishapAt = ({ label }) => (!isQuestion(label) && left-- === 0 ? mishap : undefined);
  }),
  "back up": verb({}, (play) => Object.assign(play, { backup: play.world.store.snapshot() })),
  restore: verb({}, (play) => replaceState(play, play.backup)),
  "lose state": verb({}, (play) => replaceState(play, undefined)),
};

export function isQuestion(label: string): boolean {
  return /^(ask|readSettings|GET |survey|knock)/.test(label);
}

export const verbGroups = { edits, requests, harms, managers };
const allVerbs = { ...edits, ...requests, ...harms, ...managers };
export type VerbName = keyof typeof allVerbs;
export const verbs: Readonly<Record<VerbName, Verb>> = allVerbs;
