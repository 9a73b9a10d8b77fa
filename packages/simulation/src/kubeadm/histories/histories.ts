import { minute, second } from "@hostwright/core";
import { seededRandom } from "@hostwright/testkit";
import type { Choices } from "../../faults/choices.ts";
import type { Grammar } from "../../faults/shrink.ts";
import { ClusterPlay } from "./play.ts";
import { type Setting, settingChoices } from "./setting.ts";
import { type VerbName, verbGroups, verbs } from "./verbs.ts";

/** For the moments at which a next step hurts most, how often each has come. */
const moments = {
  "until a request": ({ world }: ClusterPlay): number =>
    [...world.accounts.values()].reduce((sum, { simulator }) => sum + simulator.deeds.length, 0),
  "until a join": ({ kubeadm: { etcd } }: ClusterPlay): number => etcd.added,
  "until a removal": ({ kubeadm: { etcd } }: ClusterPlay): number => etcd.added - etcd.members.length,
};

/** What follows a step. With `settle`, a person follows the messages until the cluster has converged. */
const sequels = [
  "settle",
  "until a request",
  "until a request",
  "until a join",
  "until a join",
  "until a removal",
  "until a removal",
  0,
  second,
  20 * second,
  2 * minute,
  15 * minute,
] as const;

export interface Step {
  readonly verb: VerbName;
  readonly args: Readonly<Record<string, unknown>>;
  readonly sequel: (typeof sequels)[number];
}

export interface History {
  readonly setting: Setting;
  readonly steps: readonly Step[];
}

export const grammar: Grammar = { setting: settingChoices, verbs, plainSequel: "settle" };

/** Work is set going, and then something gets in its way. */
const starters: readonly VerbName[] = ["version", "version", "scale", "replace", "reboot", "image", "crash"];

export function historyOf(seed: number): History {
  const random = seededRandom(seed);
  const any = <T>(values: readonly T[]): T => values[Math.floor(random() * values.length)] as T;
  const fill = (choices: Choices): Record<string, unknown> =>
    Object.fromEntries(Object.entries(choices).map(([field, values]) => [field, any(values)]));
  const setting = fill(settingChoices) as Setting;
  const steps = Array.from({ length: any([3, 4, 6, 8]) }, (_, at): Step => {
    const menu = at === 0 && !setting.founding ? starters : (Object.keys(any(Object.values(verbGroups))) as VerbName[]);
    const verb = any(menu);
    return { verb, args: fill(verbs[verb].choices), sequel: any(sequels) };
  });
  return { setting, steps };
}

async function follow(play: ClusterPlay, sequel: Step["sequel"]): Promise<void> {
  if (sequel === "settle") await play.settle();
  else if (typeof sequel === "number") await play.pass(sequel);
  else {
    const before = moments[sequel](play);
    await play.pass(15 * minute, () => moments[sequel](play) !== before);
  }
}

export async function takeStep(play: ClusterPlay, { verb, args, sequel }: Step): Promise<void> {
  play.note(`${verb} ${JSON.stringify(args)}`);
  await verbs[verb].act(play, args);
  play.kubeadm.look();
  await follow(play, sequel);
}

/** Every cluster begins with much the same founding, so that has none of the vendors' delays. */
export async function foundAtOnce(play: ClusterPlay): Promise<void> {
  const simulators = [...play.world.accounts.values()].map(({ simulator }) => simulator);
  for (const simulator of simulators) simulator.setInstant?.(true);
  await play.commit();
  await play.settle();
  for (const simulator of simulators) simulator.setInstant?.(false);
  play.kubeadm.story.length = 0;
}

export async function playHistory({ setting, steps }: History, seed: number): Promise<ClusterPlay> {
  const play = new ClusterPlay(setting, seed);
  try {
    await (setting.founding ? play.commit() : foundAtOnce(play));
    play.backup = play.world.store.snapshot();
    if (setting.founding) await follow(play, "until a request");
    for (const step of steps) if (!play.failed) await takeStep(play, step);
    await play.finish();
  } catch (error) {
    play.judge.find("defect", `${(error as Error).stack}`);
  }
  return play;
}
