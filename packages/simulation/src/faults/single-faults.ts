import { second } from "@hostwright/core";
import { type Simulator, VirtualClock } from "@hostwright/testkit";
import type { Boundary, Mishap } from "../process.ts";
import { type VendorType, vendors } from "../vendors.ts";
import { type Step, takeStep } from "./histories.ts";
import { Play } from "./play.ts";
import { plainSetting, type Setting } from "./setting.ts";
import { mishaps } from "./verbs/managers.ts";

const host = { hosts: 1, updatePolicy: "Replace", deletionPolicy: "Delete" } as const;
const around = { objects: "balanced", objectPolicy: "Delete", deletionPolicy: "Delete", spread: true } as const;
/** A create whose answer is lost can be repeated wrongly only while no listing shows its server. */
const lagging = { lagMs: 50 * second } as const;
const first = { among: "hosts", which: 0 };

/** Each story is a fleet at rest, and the step whose work is spoilt. */
const stories: Readonly<Record<string, readonly [Partial<Setting>, Step["verb"], Step["args"]]>> = {
  create: [lagging, "add hosts", { count: 1 }],
  replace: [host, "image", { ...first, image: "second" }],
  reboot: [host, "reboot", first],
  release: [host, "state", { ...first, state: "Available" }],
  delete: [host, "remove", first],
  roll: [{ ...lagging, members: 1, spares: 1 }, "image", { ...first, image: "second" }],
  build: [{ ...around, empty: true }, "add everything", {}],
  "roll-behind-balancer": [{ ...around, members: 1 }, "image", { ...first, image: "second" }],
  "tear-down": [{ ...around, members: 1 }, "remove everything", {}],
};

/** Those that a provider of this type can play. */
export function storiesFor(type: VendorType): string[] {
  const { objects }: Simulator = vendors[type]({ clock: new VirtualClock() }).simulator;
  return Object.entries(stories).flatMap(([name, [setting]]) => (setting.objects && !objects ? [] : name));
}

export interface SingleFault {
  /** The number of the boundary, counted from the story's step. */
  readonly at: number;
  readonly mishap: Mishap;
  readonly label: string;
}

/** Plays a story with one mishap, or with none. */
export async function playStory(
  type: VendorType,
  story: string,
  fault?: SingleFault,
): Promise<{ readonly play: Play; readonly boundaries: readonly Boundary[] }> {
  const told = stories[story];
  if (!told) throw new Error(`there is no story "${story}": choose from ${Object.keys(stories).join(", ")}`);
  const [setting, verb, args] = told;
  const play = new Play({ ...plainSetting, type, atomicApply: false, nodes: true, ...setting }, 1);
  const { world, judge } = play;
  await play.settle();
  const boundaries: Boundary[] = [];
  world.mishapAt = (boundary) => {
    judge.check(boundary.request);
    return boundaries.push(boundary) - 1 === fault?.at ? fault.mishap : undefined;
  };
  await takeStep(play, { verb, args, sequel: "settle" });
  await play.finish();
  for (const report of fault ? [] : world.reports) {
    const warning = report.kind === "event" && report.event.type === "Warning" && report.event;
    if (warning && !play.diary.some(({ text }) => text.startsWith("approve"))) {
      judge.find("status", `an expected wait is reported as a fault: ${warning.message}`);
    }
  }
  return { play, boundaries };
}

function isRead(boundary: Boundary | undefined): boolean {
  const { kind, label = "" } = boundary ?? {};
  return (kind === "provider" && label.startsWith("GET")) || label === "survey" || label === "knock";
}

function applies(mishap: Mishap, boundary: Boundary): boolean {
  // A read changes nothing, so it does not matter whether it arrived.
  if (isRead(boundary) && (mishap === "crash after" || mishap === "lose reply")) return false;
  return mishap !== "answer stale" || boundary.kind === "store" || (boundary.kind === "provider" && isRead(boundary));
}

/** Every mishap at every call and write of a story. Of a run of identical polls only the first and the last are kept. */
export function faultsOf(boundaries: readonly Boundary[]): SingleFault[] {
  return boundaries.flatMap((boundary, at) => {
    const repeats = (step: number): boolean => {
      for (let index = at + step; isRead(boundaries[index]); index += step) {
        if (boundaries[index]?.label === boundary.label) return true;
      }
      return false;
    };
    if (isRead(boundary) && repeats(-1) && repeats(1)) return [];
    return mishaps
      .filter((mishap) => applies(mishap, boundary))
      .map((mishap) => ({ at, mishap, label: boundary.label }));
  });
}
