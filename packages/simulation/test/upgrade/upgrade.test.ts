import { describe, expect, test } from "vitest";
import { story, types } from "../system/support.ts";
import { outcomeOf } from "./outcome.ts";
import { recordingsOf, restore } from "./recording.ts";

/** The kinds of deed that were done more often than the release would have done them. */
const excess = (deeds, allowed) => Object.keys(deeds).filter((kind) => deeds[kind] > allowed[kind]);

/** Where today's manager rightly asks a person, and the release did not. */
function newHolds(type, scenario) {
  if (scenario === "a first install on a machine that is off") return ["UnknownMachine"];
  return type === "hetznerRobot" && scenario.endsWith("with Delete") ? ["Retained"] : [];
}

describe.each(types)("%s: a manager takes over from commit 2855e2b at every moment of", (type) => {
  const recordings = recordingsOf(type);

  test.each(Object.keys(recordings))("%s", async (scenario) => {
    for (const [index, recording] of recordings[scenario].entries()) {
      const { world, account } = await restore(type, recording);
      const { alone, helped } = await outcomeOf(world, account);
      const { released } = recording;
      const moment = `moment ${index}\n${story(world)}\n`;

      const waits = alone.holds.filter((reason) => !newHolds(type, scenario).includes(reason));
      expect(excess(alone.deeds, released.alone.deeds), `done unasked at ${moment}`).toEqual([]);
      expect(waits, `holds at ${moment}`).toEqual(released.alone.holds);
      expect(excess(helped.deeds, released.helped.deeds), `done in all at ${moment}`).toEqual([]);
      expect({ ...helped, deeds: {} }, `the end of ${moment}`).toEqual({ ...released.helped, deeds: {} });
      expect(world.reports.filter(({ kind }) => kind === "defect")).toEqual([]);
    }
  });
});
