import { minute, second } from "@hostwright/core";
import { chooserOf, type Dice, diceOf, draw, pick } from "./choices.ts";
import { dialects } from "./dialects.ts";
import { type Planner, Play } from "./play.ts";
import type { Release } from "./release.ts";
import { allChoices, plainSetting, releasedFleets, type Setting, settingChoices, upgradeChoices } from "./setting.ts";
import type { Grammar } from "./shrink.ts";
import { autoscalerThemes, surroundingThemes, themes } from "./themes.ts";
import { autoscalerVerbs } from "./verbs/autoscaler.ts";
import { firmwareVerbs } from "./verbs/firmware.ts";
import { inventoryVerbs } from "./verbs/inventory.ts";
import { managerVerbs } from "./verbs/managers.ts";
import { objectVerbs } from "./verbs/objects.ts";
import { nodeVerbs, requestVerbs } from "./verbs/operations.ts";
import { rollingVerbs } from "./verbs/rolls.ts";
import { vendorVerbs } from "./verbs/vendor.ts";
import type { Verb } from "./verbs/verb.ts";

const allVerbs = {
  ...inventoryVerbs,
  ...requestVerbs,
  ...nodeVerbs,
  ...vendorVerbs,
  ...managerVerbs,
  ...objectVerbs,
  ...rollingVerbs,
  ...autoscalerVerbs,
  ...firmwareVerbs,
};
export type VerbName = keyof typeof allVerbs;
const verbs: Readonly<Record<VerbName, Verb>> = allVerbs;

/**
 * What follows a step. `settle`: a person follows the messages until the fleet has converged. `look on`: they wait,
 * and approve nothing. `review`: the commit is planned first. `together`: the next edit joins the same commit.
 */
const sequels = [
  "look on",
  "look on",
  "settle",
  "settle",
  "review",
  "together",
  "together",
  0,
  30,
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

/** No fleet is empty, and machines take many more steps than cloud servers, so their fleets are smaller. */
function sized(setting: Setting): Setting {
  const { type, hosts, members } = setting;
  if (hosts + members === 0) return { ...setting, hosts: 1 };
  if (!dialects[type].machineField) return setting;
  return { ...setting, hosts: Math.min(hosts, 2), members: Math.min(members, 2) } as Setting;
}

/** The fleet is a recorded one, with a pool if the setting has one. */
function upgraded(setting: Setting, dice: Dice): Setting {
  const upgradeFrom = releasedFleets[setting.members > 0 ? "members" : "hosts"];
  return { ...setting, ...draw({ ...upgradeChoices, upgradeFrom }, dice) };
}

const anyTheme = chooserOf(themes);
const surroundingTheme = chooserOf(surroundingThemes);
const autoscalerTheme = chooserOf(autoscalerThemes);

export function historyOf(seed: number): History {
  const dice = diceOf(seed);
  // Every fifth history is about what is around the servers, and every thirteenth of the rest about an autoscaler.
  const apart = seed % 5 === 0 ? surroundingTheme : seed % 13 === 7 && autoscalerTheme;
  const chosen = apart
    ? [apart(dice)]
    : Array.from({ length: pick([1, 1, 2, 2, 3], dice("themes")) }, (_, at) =>
        anyTheme((name) => dice(`${at} ${name}`)),
      );
  const drawn = draw(Object.assign({}, settingChoices, ...chosen.map(({ needs }) => needs)), dice) as Setting;
  const fresh = sized({ ...plainSetting, ...drawn });
  // Every twentieth begins with a store and marks of format 1.
  const setting = !apart && seed % 20 === 18 ? upgraded(fresh, dice) : fresh;
  const menu = chosen.flatMap((theme) => theme.verbs);
  const steps = Array.from({ length: pick([4, 6, 8, 12], dice("steps")) }, (_, at): Step => {
    const verb = pick(menu, dice(`${at} verb`));
    const args = draw(verbs[verb].choices, (field) => dice(`${at} ${field}`));
    return { verb, args, sequel: pick(sequels, dice(`${at} sequel`)) };
  });
  return { setting, steps };
}

export async function takeStep(play: Play, { verb, args, sequel }: Step): Promise<void> {
  if (!verbs[verb].edits) await play.commit();
  play.note(`${verb} ${JSON.stringify(args)}`);
  play.judge.look();
  await verbs[verb].act(play, args);
  play.judge.look();
  play.atRest &&= verbs[verb].edits === true || verb === "back up";
  if (sequel === "together") return;
  await (sequel === "review" ? play.commitReviewed() : play.commit());
  if (sequel === "settle") await play.settle();
  else if (typeof sequel === "number") await play.pass(sequel);
  else await play.lookOn();
}

async function build(play: Play, seed: number): Promise<void> {
  // Every history begins with much the same first build, so three in four have it without the vendor's delays.
  play.account.simulator.setInstant?.(seed % 4 !== 0);
  await play.settle();
  play.account.simulator.setInstant?.(false);
  play.backup = play.world.store.snapshot();
}

export async function playHistory(
  { setting, steps }: History,
  seed: number,
  planner: Planner,
  release: Release,
): Promise<Play> {
  const { type, upgradeFrom, upgradeAt, upgradeMs, atomicApply } = setting;
  const left = upgradeFrom === "nothing" ? undefined : await release(type, upgradeFrom, upgradeAt, { atomicApply });
  const play = new Play(setting, seed, planner, left);
  try {
    await (left ? play.pass(upgradeMs) : build(play, seed));
    for (const step of steps) if (!play.failed) await takeStep(play, step);
    await play.finish();
  } catch (error) {
    play.judge.find("defect", `${(error as Error).stack}`);
  }
  return play;
}

export const grammar: Grammar = { setting: { ...allChoices, type: [] }, verbs, plainSequel: "look on" };
