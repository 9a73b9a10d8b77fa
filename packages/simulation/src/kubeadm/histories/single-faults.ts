import { minute, second } from "@hostwright/core";
import { mishaps } from "../../faults/verbs/managers.ts";
import type { Boundary, Mishap } from "../../process.ts";
import { foundAtOnce, type Step, takeStep } from "./histories.ts";
import { firstVersion } from "./inventory.ts";
import { ClusterPlay } from "./play.ts";
import { plainSetting, type Setting } from "./setting.ts";
import { isQuestion, verbs } from "./verbs.ts";

const twoManagers = { layout: "named", second: "equinix", managers: 2 } as const;

type Move = readonly [Step["verb"], Step["args"]];

/** Each story is a cluster at rest and the steps whose work is spoilt, or with no step its founding. */
const stories: Readonly<Record<string, readonly [Partial<Setting>, ...Move[]]>> = {
  found: [{ members: 1, lagMs: 50_000 }],
  "found-metal": [{ type: "ironic", layout: "named", members: 1 }],
  "found-apart": [twoManagers],
  "found-anew": [{ members: 1 }, ["vanish", { which: 0 }]],
  upgrade: [{ members: 1, workers: "named" }, ["version", { by: 1 }]],
  "upgrade-and-grow": [{ members: 1, workers: "pool" }, ["version", { by: 1 }], ["workers", { count: 2 }]],
  replace: [{}, ["replace", { which: 0 }]],
  "replace-metal": [{ type: "ironic", layout: "named" }, ["replace", { which: 0 }]],
  repair: [{ pool: "repair" }, ["crash", { which: 0, ms: Infinity }]],
  vanish: [{}, ["vanish", { which: 0 }]],
  reboot: [twoManagers, ["reboot", { which: "all" }]],
  "reboot-beside-dead": [{ layout: "named" }, ["crash", { which: 0, ms: 4 * minute }], ["reboot", { which: 1 }]],
  shrink: [{}, ["scale", { members: 1 }]],
};

export const storyNames = Object.keys(stories);

export interface SingleFault {
  /** The number of the boundary, counted from the story's step. */
  readonly at: number;
  readonly mishap: Mishap | "lose state";
  readonly label: string;
}

/** Plays a story with one mishap, or with none. */
export async function playStory(
  story: string,
  fault?: SingleFault,
): Promise<{ readonly play: ClusterPlay; readonly boundaries: readonly Boundary[] }> {
  const told = stories[story];
  if (!told) throw new Error(`there is no story "${story}": choose from ${storyNames.join(", ")}`);
  const [setting, ...moves] = told;
  const play = new ClusterPlay({ ...plainSetting, atomicApply: false, ...setting }, 1);
  await (moves.length > 0 ? foundAtOnce(play) : play.commit());
  const boundaries: Boundary[] = [];
  play.world.mishapAt = (boundary) => {
    if (boundaries.push(boundary) - 1 !== fault?.at) return undefined;
    if (fault.mishap !== "lose state") return fault.mishap;
    play.world.clock.after(second, () => verbs["lose state"].act(play, {}));
    return "crash after";
  };
  for (const [verb, args] of moves) await takeStep(play, { verb, args, sequel: 10 * second });
  await play.settle();
  const workBoundaries = [...boundaries];
  await play.finish();
  if (story === "upgrade" && play.kubeadm.story.includes(`join worker ${firstVersion}`))
    play.judge.find("order", "a worker is replaced before its control plane");
  return { play, boundaries: workBoundaries };
}

/** Every mishap at every write of a story, and the loss of the state after each that leaves the manager. */
export function faultsOf(boundaries: readonly Boundary[]): SingleFault[] {
  const asked = new Set<string>();
  return boundaries.flatMap(({ kind, label }, at): SingleFault[] => {
    if (isQuestion(label)) {
      // Of the same questions between two writes, the first fails.
      return asked.size < asked.add(label).size && kind === "cluster" ? [{ at, mishap: "fail", label }] : [];
    }
    asked.clear();
    const kinds =
      kind === "store" ? mishaps : [...mishaps.filter((it) => it !== "answer stale"), "lose state" as const];
    return kinds.map((mishap) => ({ at, mishap, label }));
  });
}
